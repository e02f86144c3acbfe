//! `jeden acp`, through the protocol's official client.

use super::*;

/// What an editor saw, whose user answers each permission request so.
fn edit(world: &World, choice: &str) -> Value {
    edit_with(world, choice, &json!({}), [])
}

/// `extras` may hold more `blocks` for the prompt, `mcpServers`, `laterServers` to load the open session with, and
/// the agent's `flags`. The model takes the `first` steps before it greets.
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
