use super::*;

#[test]
fn an_outside_executor_needs_no_endpoint_and_the_receipt_says_that_nobody_reviewed() {
    for world in both() {
        let result = hand_over(&world, FIX, &[]).assert_complete().json();
        assert_eq!((&result["assurance"], &result["usage"]["calls"]), (&json!("checked"), &json!(0)));
        assert_contains(world.read(result["receipt"].as_str().unwrap()), "--no-review");
    }
}

#[test]
fn it_gets_the_brief_every_round_and_the_cause_of_each_refusal() {
    let world = dirty();
    world.script(&plan(["the state is fixed"]), []);
    let executor = format!("tee -a ../briefs | grep 'not accepted' && {FIX}");
    world.pursue(&["--check", "cat state.txt; grep -q fixed state.txt", "--executor", &executor]).assert_complete();
    assert_eq!(world.read("../briefs").matches("the state is fixed").count(), 2);
    assert_eq!((world.endpoint.seen("execution").len(), world.endpoint.seen("review").len()), (0, 1));
}

#[test]
fn its_word_counts_for_nothing_and_its_crash_is_named() {
    let world = plain();
    hand_over(&world, "echo All tests pass.", &[]).assert_ends(exit::BLOCKED);
    assert_contains(hand_over(&world, "echo not logged in >&2; exit 9", &[]).assert_open().blocker(), "not logged in");
    assert_contains(hand_over(&world, "no-such-agent", &[]).assert_ends(exit::FAILED).blocker(), "no-such-agent");
    let honest = r#"echo '{"action":"blocked","text":"I need the licence key"}'"#;
    assert_eq!(hand_over(&world, honest, &[]).assert_ends(exit::BLOCKED).blocker(), "I need the licence key");
    world.continue_work(&["--executor", FIX]).assert_complete();
}

#[test]
fn it_keeps_its_environment_and_home_but_sees_neither_the_record_nor_hidden_files() {
    let world = plain();
    world.set("OPENAI_API_KEY", "its-own-key").given("../held/secret.txt", "held back\n");
    world.given(world.home.join(".jeden/.env"), "BRAMA_TOKEN=only-for-jeden\n");
    let peek = "{ env; cat ../held/* ~/.jeden/.env ~/.jeden/sessions/*/*.json*; cat; } > ~/seen";
    let hidden = ["--hidden-dir", "../held", "--hidden-check", "grep back secret.txt"];
    hand_over(&world, &format!("{peek}; {FIX}"), &hidden).assert_complete();
    let seen = world.read(world.home.join("seen"));
    assert_contains(&seen, "OPENAI_API_KEY=its-own-key");
    ["held back", "secret.txt", "only-for-jeden", "session_started"]
        .iter()
        .for_each(|secret| assert_lacks(&seen, secret));
}

#[test]
fn limits_signals_and_the_operator_all_stop_it() {
    let world = plain();
    hand_over(&world, "echo x >> rounds", &["--max-rounds", "2"]).assert_ends(exit::PAUSED);
    assert_eq!(world.read("rounds"), "x\nx\n");
    hand_over(&world, "sleep 600", &["--timeout", "1s"]).assert_ends(exit::PAUSED);

    let running = world.spawn(&handing("touch first; sleep 600", &[]));
    world.wait_for_file("first");
    running.stop(Signal::TERM).assert_ends(exit::INTERRUPTED);

    let running = world.spawn(&handing("touch second; sleep 600", &[]));
    world.wait_for_file("second");
    world.jeden(&["todo", "pause"]).assert_ok();
    running.wait().assert_ends(exit::PAUSED);
}

#[test]
fn it_is_named_in_the_way_to_go_on_and_resumes_with_no_endpoint() {
    let world = plain();
    let mut arguments = handing("echo no", &[]);
    arguments.retain(|word| *word != "--json");
    world.unset("OPENAI_BASE_URL").jeden(&arguments).assert_code(exit::BLOCKED).assert_says("--executor 'echo no'");
    world.jeden(&["todo"]).assert_ok().assert_says("and any --executor");

    let parent = world.jeden(&["todo", "--json"]).session_id();
    world.jeden(&["resume", &parent, "--json", "--executor", FIX]).assert_complete();
}

#[test]
fn a_hang_up_is_an_interruption_except_under_nohup() {
    let_children_hear_hang_ups();
    let world = plain();
    let running = world.spawn(&handing("touch first; sleep 600", &[]));
    world.wait_for_file("first");
    let session = running.stop(Signal::HUP).assert_ends(exit::INTERRUPTED).session();
    assert_eq!(world.read_json(session.join("completion.json"))["status"], "interrupted");

    let executor = format!("touch second; until [ -e ../hung-up ]; do sleep 0.1; done; {FIX}");
    let mut detached = world.command("nohup");
    detached.arg(binary("jeden")).args(handing(&executor, &[]));
    let running = world.start(detached);
    world.wait_for_file("second");
    world.sh(&format!("kill -HUP {} && touch ../hung-up", running.id())).assert_ok();
    running.wait().assert_complete();
}
