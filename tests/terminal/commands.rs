//! `/diff`, `/undo`, `/prove`, `/plan`, `/model` and `/compact`, at a terminal and through `jeden run`.

use super::*;

fn run(world: &World, line: &str) -> Outcome {
    world.jeden(&["run", line, "--json"])
}

/// Those that were asked, in order, with each unbroken run of calls as one.
fn models(world: &World) -> Vec<String> {
    let mut models: Vec<_> = world.endpoint.requests().iter().map(|it| it.body()["model"].to_string()).collect();
    models.dedup();
    models.iter().map(|model| model.trim_matches('"').to_owned()).collect()
}

#[test]
fn work_is_planned_done_shown_and_undone_at_the_terminal() {
    let world = greeting_world([greet(), reported("Greeted.")]);
    let terminal = Terminal::start(&world, &["--allow-write"], 100);
    terminal.enter("/undo").expect("Nothing has been done in this session yet");
    assert!(world.sessions().is_empty());
    terminal.enter("/plan Greet").expect("· greeting.txt says good morning").expect("/todo continue").ready();
    assert_eq!(world.endpoint.stages(), ["intake"]);

    terminal.enter("/todo continue").expect("complete").enter("/diff").expect("+++ b/greeting.txt");
    terminal.enter("/undo").expect("deleted greeting.txt").expect("now counts as cancelled").ready();
    assert!(!world.exists("greeting.txt"));
    terminal.enter("/diff").expect("these changes are undone");
    terminal.enter("/undo redo").expect("added greeting.txt");
    terminal.leave();
    assert_eq!(world.read("greeting.txt"), "good morning\n");
    assert_eq!(retained(&world)["status"], "cancelled");
}

#[test]
fn a_plan_through_run_prints_its_contract() {
    let world = greeting_world([greet(), reported("Greeted.")]);
    let contract = run(&world, "/plan Greet").assert_ok().json();
    assert_contains(contract["tasks"].to_string(), "greeting.txt says good morning");
    assert_eq!(run(&world, "/plan").assert_ok().json()["status"], "paused");
    world.jeden(&["run", "/todo continue", "--allow-write", "--json"]).assert_complete();
}

#[test]
fn a_diff_holds_no_secret_and_an_undo_that_leaves_a_file_fails() {
    let world = greeting_world([greet(), shell("cp .env copy.txt")]);
    run(&world, "/diff").assert_code(exit::USAGE);
    assert!(world.sessions().is_empty());
    world.given(".env", "API_TOKEN=made-up-token-0123456789\n");
    world.pursue(&["--allow-write", "--allow-command"]).assert_complete();

    let diff = run(&world, "/diff").assert_ok();
    assert_contains(diff.json()["diff"].as_str().unwrap(), "+good morning");
    assert_lacks(&diff.stdout, "made-up-token");
    assert_eq!(world.jeden(&["run", "/diff files"]).stdout, "added copy.txt\nadded greeting.txt\n");

    world.given("greeting.txt", "my own words\n");
    let undone = run(&world, "/undo").assert_code(exit::FAILED).json();
    assert_eq!([&undone["restored"][0]["path"], &undone["refused"][0]["path"]], ["copy.txt", "greeting.txt"]);
    assert_eq!(world.read("greeting.txt"), "my own words\n");
}

#[test]
fn the_tree_is_proved_with_no_model_and_no_effect_on_the_session() {
    let world = World::new();
    world.given("greeting.txt", "hello\n").git_init();
    let check = "/prove --check 'grep -q morning greeting.txt'";
    run(&world, check).assert_code(exit::USAGE).assert_says("nothing has changed");
    run(&world, "/prove --base").assert_code(exit::USAGE).assert_says("usage: /prove");
    run(world.given("greeting.txt", "good evening\n"), check).assert_ends(exit::BLOCKED);
    assert_eq!(run(world.given("greeting.txt", "good morning\n"), check).assert_complete().json()["grade"], "checked");

    let terminal = Terminal::start(&world, &["--check", "grep -q morning greeting.txt"], 100);
    terminal.enter("/prove").expect("receipt").enter("/todo").expect("No retained tasks");
    terminal.leave();
    assert!(world.endpoint.requests().is_empty());

    script_turn(&world, 1, [blocked("I will not.")]);
    world.endpoint.script("review", [say("No.")]);
    piped(&world, &[], &format!("Greet\n{check}\n")).assert_code(exit::BLOCKED).assert_says("receipt");
}

#[test]
fn a_chosen_model_outranks_the_flag_and_stays_with_its_session() {
    let world = World::new();
    world.endpoint.catalog(&json!({"data": [{"id": "large"}, {"id": "small"}]})).script("ask", [say("So.")]);
    let terminal = Terminal::start(&world, &["--model", "large"], 100);
    terminal.enter("/model").expect("The model is large").press("small\r").expect("› /model small").press("\r");
    terminal.expect("goes on with small").enter("/ask Why?").expect("unverified");
    terminal.enter("/new").enter("/model").expect("The model is large").press("\x1b");
    terminal.leave();
    assert_eq!(models(&world), ["small"]);

    let session = world.sessions()[0].file_name().unwrap().to_str().unwrap().to_owned();
    let in_session = |words: &[&str]| world.jeden(&[words, &["--session", &session]].concat()).assert_ok();
    script_turn(&world, 1, [greet()]);
    in_session(&["run", "Greet", "--allow-write"]);
    assert_eq!(models(&world), ["small"]);
    assert_eq!(run(&world, "/model").assert_ok().json()["model"], "small");
    in_session(&["ask", "Why?", "--model", "large"]);
    in_session(&["run", "/model smal"]).assert_says("does not list smal");
    in_session(&["run", "/model reset"]);
    in_session(&["ask", "Why?"]);
    assert_eq!(models(&world), ["small", "large", "scripted/model"]);
}

#[test]
fn a_compaction_shortens_the_conversation_and_keeps_the_open_work() {
    let world = greeting_world([read("long.txt"), silence()]);
    world.given("long.txt", "a line of filler\n".repeat(200));
    world.jeden(&["run", "Greet", "--max-steps", "1"]).assert_code(exit::PAUSED);
    let before = retained(&world);
    world.endpoint.script("compaction", [say("Read the long file.")]);

    world.jeden(&["run", "/compact the file names"]).assert_ok().assert_says("The conversation went from");
    assert_contains(world.endpoint.last("compaction").text(), "keep: the file names");
    assert_eq!([&retained(&world)["revision"], &retained(&world)["status"]], [&before["revision"], &before["status"]]);
    world.jeden(&["run", "/compact"]).assert_ok().assert_says("stays as it is");

    script_turn(&world, 1, [greet()]);
    world.continue_work(&["--allow-write"]).assert_complete();
    let shown = world.endpoint.last("execution").text();
    ["Read the long file.", "greeting.txt says good morning"].iter().for_each(|text| assert_contains(&shown, text));
    assert_lacks(&shown, "a line of filler");
}

#[test]
fn an_mcp_server_lasts_as_long_as_the_conversation() {
    let world = World::new();
    let script = world.home.join("mcp_server.py");
    world.given(&script, std::fs::read(project_root().join("tests/tools/fixtures/mcp_server.py")).unwrap());
    let server = json!({"command": "sh", "args": ["-c", "echo >> ~/starts; exec python3 \"$0\" noisy", script]});
    world.given(world.home.join(".jeden/mcp.json"), json!({"mcpServers": {"notes": server}}).to_string());
    let terminal = Terminal::start(&world, &["--allow-write"], 100);
    for (turn, (number, starts)) in [(1, 1), (2, 1), (1, 2)].into_iter().enumerate() {
        if starts == 2 {
            terminal.enter("/new").expect("starts a new session");
        }
        script_turn(&world, number, [call("mcp__notes__env", json!({})), write(&format!("{turn}.txt"), "x")]);
        terminal.enter("Greet").expect(&format!("write_file {turn}.txt")).ready();
        assert_eq!(world.read(world.home.join("starts")).len(), starts);
    }
    terminal.leave();
    assert!(!is_alive(script.to_str().unwrap()));
}
