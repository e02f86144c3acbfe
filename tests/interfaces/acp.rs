//! `jeden acp`, through the protocol's official client.

use super::*;

/// What an editor saw, whose user answers each permission request so.
fn edit(world: &World, choice: &str) -> Value {
    edit_with(world, choice, &json!({}), [])
}

/// `extras` may hold another `text` and more `blocks` for the prompt, `later` prompts, `mcpServers`, `laterServers` to
/// load the open session with, and the agent's `flags`. The model takes the `first` steps before it greets.
fn edit_with(world: &World, choice: &str, extras: &Value, first: impl IntoIterator<Item = Step>) -> Value {
    install_node_modules();
    world.script(&greeting(), first.into_iter().chain([greet(), reported("Greeted.")]));
    let mut editor = world.command("node");
    editor.arg(fixture("editor.mjs")).arg(binary("jeden")).arg(choice).arg(extras.to_string());
    world.run(editor).assert_ok().json()
}

fn updates(seen: &Value, kind: &str) -> Vec<Value> {
    seen["updates"].as_array().unwrap().iter().filter(|update| update["sessionUpdate"] == kind).cloned().collect()
}

fn message(seen: &Value) -> String {
    updates(seen, "agent_message_chunk").iter().map(|chunk| chunk["content"]["text"].as_str().unwrap()).collect()
}

#[test]
fn criteria_are_the_plan_and_a_loaded_session_is_retold() {
    let world = World::new();
    let Value::Object(seen) = edit(&world, "allow_once") else { panic!() };
    let (turn, loaded) = (&seen["turn"], &seen["loaded"]);

    assert_eq!(world.read("greeting.txt"), "good morning\n");
    assert_eq!(turn["stopReason"], "end_turn");
    assert!(message(turn).starts_with("Greeted.\n\n**Complete**"), "{turn}");
    let accepted = json!([{"content": CRITERION, "priority": "high", "status": "completed"}]);
    assert_eq!(updates(turn, "plan").last().unwrap()["entries"], accepted);
    assert_eq!(updates(loaded, "user_message_chunk")[0]["content"]["text"], "Greet");
    assert_eq!(updates(loaded, "plan")[0]["entries"], accepted);
    assert_contains(message(loaded), "**Complete**");
}

#[test]
fn a_rejected_write_leaves_the_plan_open_whatever_the_model_claims() {
    let world = World::new();
    let turn = &edit(&world, "reject_once")["turn"];

    assert!(!world.exists("greeting.txt"));
    assert_contains(message(turn), "**Not complete**");
    assert_eq!(turn["_meta"]["completion"]["complete"], false);
    assert_ne!(updates(turn, "plan").last().unwrap()["entries"][0]["status"], "completed");
}

#[test]
fn a_turn_is_cancelled_while_it_waits_for_permission() {
    let world = World::new();
    assert_eq!(edit(&world, "cancel")["turn"]["stopReason"], "cancelled");
    assert!(!world.exists("greeting.txt"));
}

#[test]
fn an_image_reaches_the_model() {
    let pixel = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==";
    let image = json!({"type": "image", "mimeType": "image/gif", "data": pixel});
    let world = World::new();
    let turn = &edit_with(&world, "allow_once", &json!({"blocks": [image]}), [])["turn"];

    assert_contains(&world.endpoint.last("execution").raw, &format!("data:image/gif;base64,{pixel}"));
    assert_eq!(turn["_meta"]["completion"]["complete"], true);
}

#[test]
fn the_editors_latest_servers_are_used_unless_the_user_disables_them() {
    for moment in ["mcpServers", "laterServers"] {
        let world = World::new();
        let script = world.home.join("mcp_server.py");
        world.given(&script, fs::read(project_root().join("tests/tools/fixtures/mcp_server.py")).unwrap());
        world.given(world.home.join(".jeden/mcp.json"), json!({"mcpServers": {"old": {"disabled": true}}}).to_string());
        let env = json!([{"name": "GREETING", "value": "hello ${HOME}"}]);
        let server = |name| json!({"name": name, "command": "python3", "args": [script, "noisy"], "env": env});
        let mut extras = json!({"mcpServers": [server("withdrawn")]});
        extras[moment] = json!([server("notes"), server("old")]);
        let ask = call("mcp__notes__env", json!({"name": "GREETING"}));
        let seen = edit_with(&world, "allow_once", &extras, [ask, call("mcp_list_tools", json!({"server": "old"}))]);

        let results = world.endpoint.last("execution").tool_results();
        assert_contains(&results[0], "it is hello ${HOME}");
        assert!(results[1].ends_with("there is no MCP server `old`. Use one of: notes"), "{}", results[1]);
        assert_eq!(seen["turn"]["_meta"]["completion"]["complete"], true);
        assert!(!is_alive(script.to_str().unwrap()));
    }
}

#[test]
fn every_turn_is_held_to_the_checks_that_the_agent_was_started_with() {
    let world = World::new();
    let flags = ["--check", "test -f other.txt", "--max-rounds", "1"];
    let turn = &edit_with(&world, "allow_once", &json!({"flags": flags}), [])["turn"];

    assert!(world.exists("greeting.txt"));
    assert_eq!(turn["_meta"]["completion"]["complete"], false);
    assert_contains(message(turn), "test -f other.txt");
}

#[test]
fn the_commands_that_a_verdict_names_are_announced_and_work() {
    let world = World::new();
    let extras = json!({"later": ["/todo answer In Polish", "/todo continue", "/diff"]});
    let seen = edit_with(&world, "allow_once", &extras, [call("ask_user", json!({"question": "Which language?"}))]);

    for connection in ["turn", "loaded"] {
        let announced = &updates(&seen[connection], "available_commands_update")[0]["availableCommands"];
        let todo = announced.as_array().unwrap().iter().find(|command| command["name"] == "todo").unwrap();
        assert_contains(todo["input"]["hint"].as_str().unwrap(), "answer TEXT");
    }
    assert_contains(message(&seen["turn"]), "`/todo answer TEXT`");
    assert_contains(message(&seen["turn"]), "```diff\n");
    assert_contains(world.endpoint.last("execution").text(), "In Polish");
    assert_eq!(seen["turn"]["_meta"]["completion"]["complete"], true);
}

#[test]
fn an_edit_has_its_texts_and_its_place_when_asked_done_and_loaded() {
    let world = World::new();
    let (old, new) = ("1\n2\n3\n4\n5\n6\n7\n8\n", "1\n2\n3\n4\nfive\n6\n7\n8\n");
    let steps = [read("count.txt"), write("count.txt", new)];
    let seen = edit_with(world.given("count.txt", old), "allow_once", &json!({}), steps);

    let (path, greeting) = (world.path("count.txt"), world.path("greeting.txt"));
    let [live, loaded] = ["turn", "loaded"].map(|connection| updates(&seen[connection], "tool_call_update"));
    for edits in [&seen["turn"]["permissions"].as_array().unwrap()[..], &live[1..], &loaded[1..]] {
        assert_eq!(edits[0]["content"], json!([{"type": "diff", "path": path, "oldText": old, "newText": new}]));
        assert_eq!(edits[0]["locations"], json!([{"path": path, "line": 5}]));
        let created = &edits[1]["content"][0];
        assert_eq!([&created["path"], &created["oldText"]], [&json!(greeting), &Value::Null]);
        assert_eq!(created["newText"], "good morning\n");
    }
    let calls = updates(&seen["loaded"], "tool_call");
    assert_eq!(Vec::from_iter(calls.iter().map(|call| &call["kind"])), ["read", "edit", "edit"]);
    assert_eq!(calls[0]["locations"], json!([{"path": path}]));
    assert!(calls.iter().zip(&loaded).all(|(call, end)| call["toolCallId"] == end["toolCallId"]));
    assert!(loaded.iter().all(|end| end["status"] == "completed"));
}

#[test]
fn no_secret_comes_with_a_whole_file_or_a_load() {
    let world = World::new();
    world.set("API_TOKEN", "made-up-token-0123456789").given("app.cfg", "made-up-token-0123456789\n1\n2\n3\n4\n");
    let remove = call("edit_file", json!({"path": "app.cfg", "ops": [{"op": "delete", "start": 5}]}));
    let seen = edit_with(&world, "allow_once", &json!({}), [read("app.cfg"), remove]);

    assert_lacks(seen.to_string(), "made-up-token");
    let edit = &updates(&seen["loaded"], "tool_call_update")[1]["content"][0];
    assert_eq!([&edit["oldText"], &edit["newText"]], ["2\n3\n4\n", "2\n3\n"]);
}

#[test]
fn a_limit_is_the_reason_why_the_turn_stopped() {
    let limits = [("--max-steps", "1", "max_turn_requests"), ("--max-cost", "0.0003", "max_tokens")];
    for (flag, limit, reason) in limits {
        let world = World::new();
        world.configure(&json!({"prices": {"scripted/model": {"input": 1, "output": 1}}}));
        let turn = &edit_with(&world, "allow_once", &json!({"flags": [flag, limit]}), [])["turn"];
        assert_eq!(turn["stopReason"], reason, "{turn}");
        assert_contains(message(turn), flag);
    }
    let planned = &edit_with(&World::new(), "allow_once", &json!({"text": "/plan Greet"}), [])["turn"];
    assert_eq!([&planned["stopReason"], &planned["_meta"]["completion"]["status"]], ["end_turn", "paused"]);
}

#[test]
fn a_cancel_that_follows_its_prompt_at_once_is_the_reason_too() {
    let world = World::new();
    world.endpoint.script("intake", [silence()]).script("ask", [silence()]);
    let mut agent = world.spawn(&["acp"]);
    let place = json!({"cwd": world.workspace, "mcpServers": []});
    agent.send(&format!("{}\n", json!({"jsonrpc": "2.0", "id": 0, "method": "session/new", "params": place})));
    let session = wait_for_frame(&agent, |frame| frame["id"] == 0)["result"]["sessionId"].clone();
    for (id, text) in [(1, "Greet"), (2, "/ask Why?")] {
        let params = json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
        let prompt = json!({"jsonrpc": "2.0", "id": id, "method": "session/prompt", "params": params});
        let cancel = json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}});
        agent.send(&format!("{prompt}\n{cancel}\n"));
        assert_eq!(wait_for_frame(&agent, |frame| frame["id"] == id)["result"]["stopReason"], "cancelled");
    }
    let first_two = json_lines(&agent.stdout());
    assert_eq!(first_two[1]["params"]["update"]["sessionUpdate"], "available_commands_update");
}

#[test]
fn links_and_blobs_are_read_and_what_cannot_be_used_is_only_left_out() {
    let world = World::new();
    world.given("my notes.txt", "be warm").given("../outside.txt", "not yours");
    let uri = |path: &str| format!("file://{}", world.root.join(path).display()).replace(' ', "%20");
    let link = |path| json!({"type": "resource_link", "name": "a file", "uri": uri(path)});
    let blob = |name, blob| json!({"type": "resource", "resource": {"uri": uri(name), "blob": blob}});
    let blocks = [
        link("the project/my notes.txt#L1:2"),
        link("outside.txt"),
        blob("a.txt", "YmUgYnJpZWY="),
        blob("b.bin", "AJ+S"),
    ];
    let server = json!({"type": "sse", "name": "old", "url": world.endpoint.url(), "headers": []});
    let turn = &edit_with(&world, "allow_once", &json!({"blocks": blocks, "mcpServers": [server]}), [])["turn"];

    let shown = world.endpoint.last("execution").text();
    ["be warm", "be brief"].iter().for_each(|text| assert_contains(&shown, text));
    assert_lacks(&shown, "not yours");
    ["outside.txt", "b.bin", "`old` is left out"].iter().for_each(|text| assert_contains(message(turn), text));
    assert_eq!(turn["_meta"]["completion"]["complete"], true);
}

#[test]
fn a_server_lasts_from_turn_to_turn_and_starts_again_if_it_died() {
    for (tool, starts) in [("env", 1), ("crash", 2)] {
        let world = World::new();
        let script = world.home.join("mcp_server.py");
        world.given(&script, fs::read(project_root().join("tests/tools/fixtures/mcp_server.py")).unwrap());
        let args = json!(["-c", "echo >> ~/starts; exec python3 \"$0\" noisy", script]);
        let server = json!({"name": "notes", "command": "sh", "args": args, "env": []});
        let extras = json!({"mcpServers": [server], "later": ["/todo continue"], "flags": ["--max-steps", "1"]});
        let steps = [tool, "env"].map(|tool| call(&format!("mcp__notes__{tool}"), json!({})));
        let seen = edit_with(&world, "allow_once", &extras, steps);

        assert_contains(updates(&seen["turn"], "tool_call_update")[1].to_string(), "it is unset");
        assert_eq!(world.read(world.home.join("starts")).len(), starts);
        assert!(!is_alive(script.to_str().unwrap()));
    }
}

#[test]
fn an_answer_to_a_question_is_marked_live_and_when_loaded() {
    let world = World::new();
    world.endpoint.script("ask", [say("Because.")]);
    let extras = json!({"text": "/model other", "later": ["/ask Why?"], "flags": ["--model", "first"]});
    let seen = edit_with(&world, "allow_once", &extras, []);

    for connection in ["turn", "loaded"] {
        assert_contains(message(&seen[connection]), "Because.\n\n*unverified");
        assert_eq!(message(&seen[connection]).matches("Because.").count(), 1);
    }
    assert_eq!(seen["turn"]["_meta"]["completion"]["complete"], false);
    assert_eq!(world.endpoint.last("ask").body()["model"], "other");
}

#[test]
fn a_proof_of_the_tree_is_not_taken_for_the_session_s_own_work() {
    let world = World::new();
    world.git_init().given("greeting.txt", "good morning\n");
    let turn = &edit_with(&world, "allow_once", &json!({"text": "/prove --check 'test -f greeting.txt'"}), [])["turn"];

    assert_contains(message(turn), "checked");
    assert!(updates(turn, "plan").is_empty());
    assert_eq!(
        [&turn["_meta"]["completion"]["session"], &turn["_meta"]["completion"]["status"]],
        [&turn["sessionId"], &json!("idle")]
    );
}
