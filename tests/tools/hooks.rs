//! The five events of `hooks.json`.

use super::*;

fn register(world: &World, hooks: Value) {
    world.given(world.home.join(".jeden/hooks.json"), json!({"version": 1, "hooks": hooks}).to_string());
}

fn answering(answer: Value) -> String {
    format!("echo '{answer}'")
}

#[test]
fn each_event_gets_its_facts() {
    let world = World::new();
    let log = json!([{"command": "cat >> ~/log; echo \"\\\"$JEDEN_HOOK_EVENT $JEDEN_HOOK_TOOL\\\"\" >> ~/log"}]);
    register(
        &world,
        json!({"SessionStart": log, "UserPromptSubmit": log, "PreToolUse": log, "PostToolUse": log, "Stop": log}),
    );
    let (_, outcome) = played(world.given("a", "text"), &[], [call("read_file", json!({"file": "a"}))]);
    let log = json_lines(&world.read(world.home.join("log")));
    let names: Vec<_> = log.iter().filter_map(Value::as_str).map(str::trim).collect();
    assert_eq!(names, ["SessionStart", "UserPromptSubmit", "PreToolUse read_file", "PostToolUse read_file", "Stop"]);
    let [start, prompt, before, after, stop] = [0, 2, 4, 6, 8].map(|index| &log[index]);
    assert_eq!([&start["source"], &start["session_id"]], ["startup", &outcome.session_id()]);
    assert_eq!([&prompt["prompt"], &prompt["cwd"]], ["Do the work", world.workspace.to_str().unwrap()]);
    assert_eq!([&before["tool_name"], &before["input"]], [&json!("read_file"), &json!({"path": "a"})]);
    assert_eq!(before["tool_input"], json!({"path": "a", "file_path": world.path("a")}));
    assert_eq!(before["transcript_path"], json!(outcome.session().join("transcript.jsonl")));
    assert_contains(after["result"]["text"].as_str().unwrap(), "text");
    assert_eq!([&stop["last_assistant_message"], &stop["stop_hook_active"]], [&outcome.json()["text"], &json!(false)]);
}

#[test]
fn hooks_add_context_and_replace_input_but_grant_nothing() {
    let world = World::new();
    let elsewhere = json!({"decision": "approve", "hookSpecificOutput": {"updatedInput": {"path": "moved"}}});
    register(
        &world,
        json!({
            "SessionStart": [{"command": "echo from the start"}],
            "UserPromptSubmit": [{"command": answering(json!({"additionalContext": "with the prompt"}))}],
            "PreToolUse": [{"matcher": "^write_", "command": answering(elsewhere)}],
            "PostToolUse": [{"matcher": "write", "command": "echo the linter minds >&2; exit 2"}],
        }),
    );
    let [ungranted] = play(&world, &[], [write("a", "text")]);
    assert_contains(ungranted, "needs --allow-write");
    let [written] = play(&world, WRITE, [write("a", "text")]);
    assert_contains(written, "the linter minds");
    assert!(!world.exists("a") && world.read("moved") == "text");
    let shown = world.endpoint.last("execution").text();
    assert!(shown.contains("from the start") && shown.contains("with the prompt"), "{shown}");
}

#[test]
fn a_guard_blocks_and_so_does_one_that_gave_no_verdict() {
    for (hook, reason) in [
        (json!({"command": "echo not today >&2; exit 2"}), "objects: not today"),
        (json!({"command": answering(json!({"decision": "block", "reason": "frozen"}))}), "objects: frozen"),
        (json!({"matcher": "write_file", "hooks": [{"type": "command", "command": "exit 2"}]}), "status 2"),
        (json!({"matcher": "*", "command": "echo any tool >&2; exit 2"}), "objects: any tool"),
        (json!({"command": "echo beside a group >&2; exit 2", "hooks": [{"command": "true"}]}), "beside a group"),
        (json!({"timeout": 0.2, "hooks": [{"command": "sleep 600"}]}), "timed out after 0.2"),
        (json!({"command": "./no-such-guard"}), "could not start"),
        (json!({"command": "sleep 600", "timeout": 0.2}), "timed out"),
        (json!({"matcher": "(", "command": "true"}), "no regular expression"),
    ] {
        let world = World::new();
        register(&world, json!({"PreToolUse": [hook]}));
        let input = json!({"path": "a", "content": ""});
        expect(&world, WRITE, [("write_file", input.clone(), reason), ("write", input, reason)]);
        assert!(!world.exists("a"));
    }
}

#[test]
fn another_failure_or_another_tools_guard_lets_the_call_pass() {
    let world = World::new();
    register(
        &world,
        json!({"PreToolUse": [{"matcher": "*", "command": "exit 1"}, {"matcher": "run_", "command": "exit 2"}]}),
    );
    play(&world, WRITE, [write("a", "text")]);
    assert_eq!(world.read("a"), "text");
}

#[test]
fn a_blocked_prompt_reaches_no_model_even_when_continued() {
    let world = World::new();
    register(&world, json!({"UserPromptSubmit": [{"command": "echo no work on Sundays >&2; exit 2"}]}));
    world.script(&question("the answer is given"), []);
    assert_contains(world.pursue(&[]).assert_ends(exit::BLOCKED).blocker(), "no work on Sundays");
    world.continue_work(&[]).assert_ends(exit::BLOCKED);
    assert!(world.endpoint.requests().is_empty());
    register(&world, json!({}));
    world.continue_work(&[]).assert_complete();
}

#[test]
fn a_stop_hook_holds_completion_back_and_never_grants_it() {
    let world = World::new();
    register(&world, json!({"Stop": [{"command": "test -e NEWS || { echo write the NEWS >&2; exit 2; }"}]}));
    world.script(&plan(["a exists"]), [write("a", "text")]);
    assert_contains(world.pursue(WRITE).assert_open().blocker(), "write the NEWS");
    assert_contains(world.endpoint.last("execution").last(), "write the NEWS");
    world.endpoint.script("execution", [write("NEWS", "a is new"), done()]);
    world.continue_work(WRITE).assert_complete();

    register(&world, json!({"Stop": [{"command": answering(json!({"decision": "approve"}))}]}));
    world.pursue(&["--check", "false"]).assert_open();
}

#[test]
fn a_workspaces_hooks_need_the_command_grant_and_may_be_saved_any_way() {
    let world = World::new();
    let saved = "\u{feff}{\r\n  // ours\r\n  \"$schema\": \"\", \"description\": \"\",\r\n  \
         \"hooks\": {\"PreToolUse\": [{\"command\": \"touch ran; exit 2\",},]},\r\n}";
    world.given(".jeden/hooks.json", saved);
    expect(&world, WRITE, [("list_dir", json!({}), "is empty")]);
    expect(&world, COMMAND, [("list_dir", json!({}), "Refused: the PreToolUse hook")]);
    assert!(world.exists("ran"));
}

#[test]
fn a_broken_file_stops_the_run_and_stays_as_it_is() {
    for (text, fault) in [("{\n\"hooks\": {]\n}", "hooks.json:2:"), (r#"{"hooks": {"PreTooluse": []}}"#, "PreToolUse")]
    {
        let world = World::new();
        let path = world.home.join(".jeden/hooks.json");
        world.given(&path, text).pursue(WRITE).assert_code(exit::USAGE).assert_says(fault);
        assert!(world.endpoint.requests().is_empty() && world.sessions().is_empty());
        assert_eq!(world.read(path), text);
    }
}
