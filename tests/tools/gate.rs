//! What every call meets: the schema, the jail and the grants; and how tools are offered.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn no_tool_leaves_the_workspace() {
    let world = World::new();
    let outside = world.root.join("outside");
    world.given(outside.join("private.txt"), "private words").given("mine", "mine");
    symlink(&outside, world.path("link")).unwrap();
    symlink(outside.join("private.txt"), world.path("alias")).unwrap();
    let root = format!("every path is taken from its root, {}", world.workspace.display());
    let results = expect(
        &world,
        WRITE,
        [
            ("read_file", json!({"path": outside.join("private.txt")}), &root),
            ("read_file", json!({"path": "../outside/private.txt"}), "contains `..`"),
            ("read_file", json!({"path": "link/private.txt"}), "link is a symbolic link"),
            ("read_file", json!({"path": "alias"}), "alias is a symbolic link"),
            ("list_dir", json!({"path": "link"}), "symbolic link"),
            ("grep_regex", json!({"expr": "words"}), "No line matches"),
            ("glob_paths", json!({"patterns": ["../*"]}), "contains `..`"),
            ("write_file", json!({"path": "link/new", "content": ""}), "symbolic link"),
            ("write_file", json!({"path": "alias", "content": ""}), "symbolic link"),
            ("move_file", json!({"from": "mine", "to": "link/mine"}), "symbolic link"),
            ("read_file", json!({"path": world.path("mine")}), "]\nmine"),
        ],
    );
    assert_lacks(results.concat(), "private words");
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
    assert_eq!(world.read(outside.join("private.txt")), "private words");
}

#[test]
fn state_folders_can_be_read_and_not_changed() {
    let world = World::new();
    world.given("mine", "mine").git_init().given(".jeden/note", "state");
    let advice = "write the work where the request asks for it";
    expect(
        &world,
        WRITE,
        [
            ("read_file", json!({"path": ".jeden/note"}), "state"),
            ("write_file", json!({"path": ".jeden/note", "content": ""}), advice),
            ("delete_file", json!({"path": ".jeden/note"}), advice),
            ("move_file", json!({"from": "mine", "to": ".jeden/mine"}), advice),
            ("write_archive", json!({"path": ".jeden/a.zip", "entry": "a", "content": ""}), advice),
            ("write_file", json!({"path": ".git/hooks/pre-commit", "content": ""}), advice),
        ],
    );
    assert_eq!(world.read(".jeden/note"), "state");
    assert!([".jeden/mine", ".jeden/a.zip", ".git/hooks/pre-commit"].iter().all(|path| !world.exists(path)));
}

#[test]
fn a_session_root_inside_the_workspace_is_out_of_every_tools_sight() {
    let world = World::new();
    world.set("JEDEN_SESSION_ROOT", world.path("records")).given("records/marker.txt", "on record").git_init();
    let results = expect(
        &world,
        &[],
        [
            ("read_file", json!({"path": "records/marker.txt"}), "closed to tools"),
            ("list_dir", json!({"depth": 4}), "is empty"),
            ("glob_paths", json!({"patterns": ["**"]}), "No path matches"),
            ("search_files", json!({"query": "on record"}), "No line matches"),
            ("git_show", json!({"ref": "HEAD:records/marker.txt"}), "closed to tools"),
            ("git_show", json!({}), "Start"),
        ],
    );
    assert_lacks(results.concat(), "on record");
}

#[test]
fn every_tool_that_writes_or_runs_names_the_flag_that_it_lacks() {
    let world = World::new();
    let listed = world.jeden(&["tools", "--json"]).assert_ok().json();
    let input = json!({
        "path": "a", "from": "a", "to": "b", "content": "", "patch": "", "replacements": [], "ops": [], "entry": "a",
        "table": "t", "action": "delete", "command": "touch a", "code": "", "script": "a", "host": "localhost",
    });
    let flag = |tool: &Value| match tool["effect"].as_str() {
        Some("write") => Some("--allow-write"),
        Some("run") => Some("--allow-command"),
        _ => None,
    };
    let tools = listed["tools"].as_array().unwrap().iter();
    let guarded: Vec<_> = tools.filter_map(|tool| Some((tool["name"].as_str()?, flag(tool)?))).collect();
    assert_eq!(guarded.len(), 16);
    let batch = calls(guarded.iter().map(|(name, _)| (*name, input.clone())));
    world.script(&question("the answer is given"), [batch]).pursue(&[]).assert_complete();
    for ((name, flag), result) in guarded.iter().zip(world.endpoint.last("execution").tool_results()) {
        assert_contains(result, &format!("Refused: {name} needs {flag}"));
    }
    assert!(!world.exists("a"));
}

#[test]
fn bad_input_is_answered_with_the_right_form() {
    let world = World::new();
    expect(
        &world,
        WRITE,
        [
            ("write_file", json!({"path": "a"}), "`content` is missing. Call write_file(path, content)"),
            ("list_dir", json!({"depth": "deep"}), "`depth` must be a whole number"),
            ("todo", json!({"op": "erase"}), "op: list|add|done"),
            ("bash", json!({}), "there is no tool `bash` here. Use one of: list_dir"),
            ("write_file", json!({"file_path": "b", "contents": "mended"}), "Created b"),
        ],
    );
    assert!(!world.exists("a"));
}

#[test]
fn other_tools_are_named_up_front_and_described_on_request() {
    let world = World::new();
    world.given("package.json", r#"{"scripts": {"lint": "true"}}"#);
    expect(
        &world,
        &[],
        [
            ("more_tools", json!({"name": "read_sqlite", "input": null}), r#"Input: {"type":"object""#),
            ("more_tools", json!({"name": "list_package_scripts", "input": "{}"}), "lint: true"),
            ("more_tools", json!({"name": "run_process", "input": {"command": "true"}}), "needs --allow-command"),
        ],
    );
    let requests = world.endpoint.seen("execution");
    assert!(requests.iter().all(|request| request.body()["tools"] == requests[0].body()["tools"]));
    assert_eq!(requests[0].tool_names().len(), 13);
    let listed = world.jeden(&["tools", "--json"]).json();
    listed["tools"]
        .as_array()
        .unwrap()
        .iter()
        .for_each(|tool| assert_contains(&requests[0].raw, tool["name"].as_str().unwrap()));
    world.jeden(&["tools", "--cwd", "."]).assert_ok().assert_says("read_archive");
}

#[test]
fn a_reviewer_has_no_tool_but_those_that_read() {
    let world = World::new();
    world.script(&question("the answer is given"), []);
    let through = call("more_tools", json!({"name": "write", "input": {"path": "a", "content": ""}}));
    world
        .endpoint
        .first("review", [through, call("memory", json!({"op": "list"})), call("todo", json!({"op": "list"}))]);
    world.pursue(&["--allow-write", "--allow-command"]).assert_complete();
    let results = world.endpoint.last("review").tool_results();
    assert_eq!(results.iter().filter(|result| result.contains("this stage can only read")).count(), 3);
    assert!(!world.exists("a"));
}

#[test]
fn a_long_result_becomes_an_artifact_that_can_be_read_in_parts() {
    let world = World::new();
    let part = |selector: Value| {
        step(move |request| {
            let name = word_after(&request.tool_results()[1], "read_artifact with name ");
            call("read_artifact", json!({"name": name, "selector": selector}))
        })
    };
    let ([short, long, line, page], outcome) =
        played(&world, COMMAND, [shell("seq 3000"), shell("seq 50000"), part(json!("25001")), part(json!(null))]);
    assert_contains(short, "\n1500\n");
    assert!(long.len() < 4000 && long.contains("]\n1\n2\n") && long.ends_with("50000\n"), "{long}");
    assert_eq!(line, "25001:25000\n");
    assert_contains(page, "go on with offset");
    let name = word_after(&long, "read_artifact with name ");
    assert_eq!(world.read(outcome.session().join("artifacts").join(name)).lines().count(), 50001);
}

#[test]
fn json_tool_calls_reach_the_other_tools_too() {
    let world = World::new();
    world.configure(&json!({"context": {"maxTokens": 100_000}}));
    world.set("JEDEN_TOOL_CALLS", "json").given("package.json", r#"{"scripts": {"lint": "true"}}"#);
    let through = json_call("more_tools", json!({"name": "list_package_scripts", "input": {}}));
    world.script(&question("the answer is given"), [through]).pursue(&[]).assert_complete();
    let request = world.endpoint.last("execution");
    assert_contains(request.system(), "read_archive");
    assert_contains(request.last(), "lint: true");
}

#[test]
fn at_a_terminal_the_operator_sees_the_diff_approves_declines_and_answers() {
    let world = World::new();
    let ask = call("ask_user", json!({"question": "Which port?", "options": ["80", "8080"]}));
    world.script(&question("the answer is given"), [write("a", "shown first\n"), shell("touch b"), ask]);
    let mut terminal = world.command("python3");
    terminal.arg(project_root().join("tests/tools/fixtures/at_terminal.py"));
    terminal
        .args(["[y/N]", "y", "[y/N]", "", "2. 8080", "2", "--"])
        .arg(binary("jeden"))
        .args(["pursue", "Do the work"]);
    let screen = world.run(terminal).assert_ok().stdout;
    assert!(screen.find("+shown first").unwrap() < screen.find("Allow write_file?").unwrap(), "{screen}");
    assert!(world.exists("a") && !world.exists("b"));
    let results = world.endpoint.last("execution").tool_results();
    assert_contains(&results[1], "the operator declined");
    assert_eq!(results[2], "The operator answers: 8080");
    assert_contains(world.endpoint.last("review").text(), "8080");
}

#[test]
fn an_input_that_would_change_what_a_call_does_is_never_dropped() {
    let world = World::new();
    world.given("log", "1\n2\n3\n").given("build/log", "built");
    let (counted, ranged) =
        (json!({"op": "delete", "start": 1, "count": 2}), json!({"op": "delete", "start_line": 1, "end_line": 2}));
    expect(
        &world,
        &["--allow-write", "--allow-command"],
        [
            ("read_file", json!({"path": "log"}), "3 lines"),
            ("write_file", json!({"path": "log", "content": "4\n", "append": true}), "no input `append`"),
            ("run_command", json!({"command": "rm log", "cwd": "build"}), "no input `cwd`"),
            ("delete_file", json!({"path": "log", "dry_run": true}), "no input `dry_run`"),
            ("edit_file", json!({"path": "log", "ops": [counted]}), "no input `count`"),
            ("edit_file", json!({"path": "log", "ops": [ranged]}), "Changed log"),
            ("write_file", json!({"path": "new", "content": "", "append": false, "why": "asked"}), "Created new"),
            ("run_command", json!({"command": "cat build/log", "cwd": "."}), "built"),
        ],
    );
    assert_eq!(world.read("log"), "3\n");
}
