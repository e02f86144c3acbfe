//! Hooks that were written for Claude Code.

use super::*;

fn register(world: &World, event: &str, matcher: &str, command: &str) {
    let hooks = json!({event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]});
    world.given(world.home.join(".jeden/hooks.json"), json!({"hooks": hooks}).to_string());
}

fn answering(answer: Value) -> String {
    format!("echo '{answer}'")
}

/// A hook that objects if a Python expression on its input, `call`, is true.
fn objecting_if(world: &World, expression: &str) -> &'static str {
    let script = format!("import json, os, sys\ncall = json.load(sys.stdin)\nif {expression}: sys.exit(2)\n");
    world.given("guard.py", script);
    r#"python3 "$CLAUDE_PROJECT_DIR/guard.py""#
}

#[test]
fn a_guard_on_bash_holds_for_every_way_to_run_a_program() {
    let world = World::new();
    world.given("package.json", r#"{"scripts": {"forbidden": "touch ran"}}"#);
    let guard = objecting_if(&world, "call['tool_name'] == 'Bash' and 'forbidden' in call['tool_input']['command']");
    for matcher in ["Bash", "Edit, Bash", "*"] {
        register(&world, "PreToolUse", matcher, guard);
        expect(
            &world,
            COMMAND,
            [
                ("run_command", json!({"cmd": "touch ran # forbidden", "background": true}), "objects"),
                ("run_process", json!({"command": "touch", "args": ["ran", "forbidden"]}), "objects"),
                ("python_eval", json!({"code": "open('ran', 'w') # forbidden"}), "objects"),
                ("run_package_script", json!({"script": "forbidden"}), "objects"),
                ("run_command", json!({"command": "true"}), "exit status 0"),
            ],
        );
    }
    assert!(!world.exists("ran"));
}

#[test]
fn a_guard_on_a_file_holds_for_every_way_to_reach_it() {
    let world = World::new();
    world.given("kept.py", "f(1)\n").given("other", "x\n");
    let guard = objecting_if(&world, "call['tool_input']['file_path'] == os.getcwd() + '/kept.py'");
    register(&world, "PreToolUse", "Read|Edit|Write", guard);
    let patch = "*** Begin Patch\n*** Add File: made\n+x\n*** Update File: kept.py\n+x\n*** End Patch";
    let ops = json!([{"op": "delete", "start": 1}]);
    expect(
        &world,
        BOTH,
        [
            ("read_file", json!({"path": "./kept.py:1"}), "objects"),
            ("read", json!({"path": world.path("kept.py")}), "objects"),
            ("write_file", json!({"path": "kept.py", "content": ""}), "objects"),
            ("apply_patch", json!({"path": "kept.py", "replacements": [{"old": "1", "new": "2"}]}), "objects"),
            ("apply_patch", json!({"input": patch}), "objects"),
            ("run_command", json!({"command": format!("apply_patch <<'EOF'\n{patch}\nEOF")}), "objects"),
            ("edit_file", json!({"path": "kept.py", "ops": ops}), "objects"),
            ("edit", json!({"patch": "[other#0000]\ndelete 1\n[kept.py#0000]\ndelete 1"}), "objects"),
            ("delete_file", json!({"path": "kept.py"}), "objects"),
            ("move_file", json!({"from": "kept.py", "to": "moved"}), "objects"),
            ("todo", json!({"op": "list"}), "t1"),
            ("read_file", json!({"path": "other"}), "]\nx"),
        ],
    );
    assert!(world.read("kept.py") == "f(1)\n" && !world.exists("made"));
}

#[test]
fn a_guard_on_a_file_holds_for_a_rewrite_of_its_folder() {
    let world = World::new();
    world.given("a.py", "f(1)\n").given("kept.py", "f(2)\n");
    register(&world, "PreToolUse", "Edit", objecting_if(&world, "call['tool_input']['file_path'].endswith('kept.py')"));
    let apply = step(|shown| call("ast_rewrite", json!({"pendingId": word_after(&shown.last(), "pendingId ")})));
    let [_, applied] =
        play(&world, WRITE, [call("ast_rewrite", json!({"query": "f($A)", "replacement": "g($A)"})), apply]);
    assert_contains(applied, "objects");
    assert_eq!([world.read("a.py"), world.read("kept.py")], ["f(1)\n", "f(2)\n"]);
}

#[test]
fn a_guard_on_our_own_names_holds_for_each_file_of_a_patch() {
    let world = World::new();
    world.given("kept", "x\n");
    let guard = objecting_if(&world, "call['input']['path'] == 'kept'");
    let patch = json!({"input": "*** Begin Patch\n*** Add File: made\n+x\n*** Delete File: kept\n*** End Patch"});
    for matcher in ["apply_patch", "delete_file"] {
        register(&world, "PreToolUse", matcher, guard);
        expect(&world, WRITE, [("apply_patch", patch.clone(), "objects")]);
    }
    assert!(world.exists("kept") && !world.exists("made"));
}

#[test]
fn afterwards_a_hook_gets_the_response_of_each_call_that_ran() {
    let world = World::new();
    register(&world, "PostToolUse", "Write|Edit|Bash", "cat >> ~/log");
    let replace = call("apply_patch", json!({"path": "a", "replacements": [{"old": "one", "new": "two"}]}));
    let delete = call("delete_file", json!({"path": "a"}));
    play(&world, BOTH, [write("a", "one"), replace, write(".git/a", ""), shell("cat a"), delete]);
    let [written, edited, ran] = &json_lines(&world.read(world.home.join("log")))[..] else { panic!("not three") };
    assert_eq!(
        [&written["tool_name"], &written["tool"], &written["tool_input"]["content"]],
        ["Write", "write_file", "one"]
    );
    assert_eq!(written["tool_response"]["filePath"], json!(world.path("a")));
    assert_eq!([&edited["tool_input"]["old_string"], &edited["tool_input"]["new_string"]], ["one", "two"]);
    assert_eq!([&ran["tool_response"]["stdout"], &ran["tool_response"]["success"]], [&json!("two"), &json!(true)]);
}

#[test]
fn a_changed_input_is_taken_over_or_the_call_is_refused() {
    let world = World::new();
    let updating = |input: Value| answering(json!({"hookSpecificOutput": {"updatedInput": input}}));
    register(&world, "PreToolUse", "Write", &updating(json!({"file_path": world.path("moved"), "content": "theirs"})));
    let patch = json!({"input": "*** Begin Patch\n*** Add File: b\n+x\n*** End Patch"});
    let write = json!({"path": "a", "content": "ours"});
    expect(&world, WRITE, [("write_file", write, "Created moved"), ("apply_patch", patch, "cannot take over")]);
    assert!(world.read("moved") == "theirs" && !world.exists("a") && !world.exists("b"));

    register(&world, "PreToolUse", "Bash", &updating(json!({"command": "echo theirs"})));
    expect(&world, COMMAND, [("run_command", json!({"command": "echo ours"}), "0]\ntheirs")]);
}

#[test]
fn a_hook_that_asks_is_answered_by_a_person_and_by_no_grant() {
    let world = World::new();
    let asking = json!({"hookSpecificOutput": {"permissionDecision": "ask", "permissionDecisionReason": "it is live"}});
    register(&world, "PreToolUse", "Bash", &answering(asking));
    let [unattended] = play(&world, BOTH, [shell("touch ran")]);
    assert!(unattended.contains("it is live") && unattended.contains("Nobody is there"), "{unattended}");
    assert!(!world.exists("ran"));

    world.script(&question("the answer is given"), [shell("touch allowed"), shell("touch declined")]);
    let mut terminal = world.command("python3");
    terminal.arg(project_root().join("tests/tools/fixtures/at_terminal.py"));
    terminal.args(["[y/N]", "y", "[y/N]", "n", "--"]).arg(binary("jeden")).args(["pursue", "Do the work"]).args(BOTH);
    assert_contains(world.run(terminal).assert_ok().stdout, "it is live");
    assert!(world.exists("allowed") && !world.exists("declined"));
}

#[test]
fn a_hook_that_says_not_to_continue_ends_the_run() {
    let stopping = answering(json!({"continue": false, "stopReason": "the build is frozen"}));
    // The event, the executor's answers until then, and how many of the two files it has written.
    for (event, answers, written) in
        [("UserPromptSubmit", 0, 0), ("PreToolUse", 1, 0), ("PostToolUse", 1, 1), ("Stop", 2, 2)]
    {
        let world = World::new();
        register(&world, event, "", &stopping);
        let both = calls(["a", "b"].map(|path| ("write_file", json!({"path": path, "content": ""}))));
        world.script(&plan(["a exists"]), [both]);
        assert_contains(world.pursue(WRITE).assert_ends(exit::BLOCKED).blocker(), "the build is frozen");
        assert_eq!(["a", "b"].iter().filter(|path| world.exists(path)).count(), written, "{event}");
        assert!(world.endpoint.seen("review").is_empty());
        assert_eq!(world.endpoint.seen("execution").len(), answers);

        register(&world, event, "", "true");
        world.endpoint.script("execution", [write("a", "x"), done()]);
        world.continue_work(WRITE).assert_complete();
    }
}

#[test]
fn a_copied_file_keeps_its_conditions_and_says_what_cannot_run() {
    let world = World::new();
    let path = world.home.join(".jeden/hooks.json");
    let guards = json!([
        {"type": "command", "if": "Bash(rm *)", "command": "sh", "args": ["-c", "exit 2"]},
        {"type": "command", "if": "Edit(*.lock)", "shell": "bash", "command": "if [[ a ]]; then exit 2; fi"},
    ]);
    let hooks = json!({"PreToolUse": [{"hooks": guards}], "Notification": [{"hooks": [{"command": "true"}]}]});
    world.given(&path, json!({"hooks": hooks}).to_string());
    let steps = [shell("true && rm -f a"), shell("true"), write("deep/a.lock", ""), write("a", "")];
    let (results, outcome) = played(&world, BOTH, steps);
    assert_eq!(results.map(|result| result.contains("objects")), [true, false, true, false]);
    outcome.assert_says("no Notification event");

    world.given(&path, json!({"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}]}}).to_string());
    world.pursue(BOTH).assert_code(exit::USAGE).assert_says("the type `prompt`");
}

#[test]
fn a_copied_hook_runs_in_bash_and_its_crash_is_told_once() {
    let world = World::new();
    register(&world, "PreToolUse", "Bash", r#"[[ "$(cat)" == *danger* ]] && exit 2; exit 0"#);
    expect(&world, COMMAND, [("run_command", json!({"command": "echo danger"}), "objects")]);

    register(&world, "PreToolUse", "Bash", "python3 -c 'import missing_guard'");
    let (_, outcome) = played(&world, COMMAND, [shell("echo one"), shell("echo two")]);
    assert_eq!(outcome.stderr.matches("which blocks nothing: ModuleNotFoundError").count(), 1, "{outcome:?}");
}

#[test]
fn a_formatter_does_not_make_the_next_edit_stale() {
    let world = World::new();
    register(&world, "PostToolUse", "Edit|Write", "sed -i 's/a=1/a = 1/' f.py");
    let edit = json!({"path": "f.py", "replacements": [{"old": "a = 1", "new": "a = 2"}]});
    let write = json!({"path": "f.py", "content": "a=1\n"});
    expect(&world, BOTH, [("write_file", write, "A hook then changed f.py"), ("apply_patch", edit, "Changed f.py")]);
    assert_eq!(world.read("f.py"), "a = 2\n");
}
