//! Whose change is it?

use super::*;

/// Does something in the workspace while the model thinks, then answers.
fn meanwhile(world: &World, line: &'static str, answer: impl Fn() -> Step + Send + Sync + 'static) -> Step {
    let workspace = world.workspace.clone();
    step(move |_| {
        assert!(
            std::process::Command::new("sh").args(["-c", line]).current_dir(&workspace).status().unwrap().success()
        );
        answer()
    })
}

#[test]
fn edits_made_while_the_model_thinks_are_left_and_named() {
    let world = project();
    world.given("old.txt", "old\n").given("both.txt", "first\n");
    let mine = "echo mine > notes.txt; echo mine > new.txt; rm old.txt; mkdir empty; echo mine >> both.txt";
    let steps = [shell(FIX), meanwhile(&world, mine, || shell("echo its >> both.txt"))];
    world.script(&plan(["it is fixed"]), steps).pursue(&GRANTS).assert_complete();

    let listed = world.jeden(&["diff", "--files"]).assert_ok().assert_says("new.txt, notes.txt, old.txt");
    assert_eq!(listed.stdout, "modified both.txt\nmodified state.txt\n");
    let undone = world.jeden(&["undo", "--json"]).assert_code(exit::FAILED).json();

    assert_eq!(each(&undone["refused"], "path"), ["both.txt"]);
    assert_eq!(undone["foreign"], json!(["new.txt", "notes.txt", "old.txt"]));
    let texts = ["state.txt", "notes.txt", "new.txt", "both.txt"].map(|path| world.read(path));
    assert_eq!(texts, ["broken\n", "mine\n", "mine\n", "first\nmine\nits\n"]);
    assert!(world.exists("empty") && !world.exists("old.txt"));
}

#[test]
fn edits_made_after_a_kill_are_left_whether_or_not_the_work_goes_on() {
    for goes_on in [false, true] {
        let world = project();
        world.given("gone/file", "old\n");
        stall_after(&world, "echo half > state.txt; echo its > shared.txt; rm -r gone/file").stop(Signal::KILL);
        world.given("notes.txt", "mine\n").given("thesis.txt", "mine\n").given("shared.txt", "its\nmine\n");
        if goes_on {
            world.continue_work(&["--executor", FIX]).assert_complete();
        }

        let undone = world.jeden(&["undo", "--json"]).assert_code(exit::FAILED).assert_says("last seen alive").json();

        assert_eq!(each(&undone["refused"], "path"), ["shared.txt", "thesis.txt", "notes.txt"]);
        let texts = ["state.txt", "gone/file", "notes.txt", "thesis.txt", "shared.txt"].map(|path| world.read(path));
        assert_eq!(texts, ["broken\n", "old\n", "mine\n", "mine\n", "its\nmine\n"]);
    }
}

#[test]
fn edits_after_a_kill_between_steps_are_plainly_not_the_sessions() {
    let world = project();
    world.script(&plan(["it is fixed"]), [shell("echo half > state.txt; rm notes.txt"), silence()]);
    let running = world.spawn_pursuit(&GRANTS);
    world.endpoint.wait_for("execution", 2);
    running.stop(Signal::KILL);
    world.given("thesis.txt", "mine\n");

    world.jeden(&["undo"]).assert_ok().assert_says("thesis.txt");

    assert_eq!(
        ["state.txt", "notes.txt", "thesis.txt"].map(|path| world.read(path)),
        ["broken\n", "first\n", "mine\n"]
    );
}

#[test]
fn force_takes_the_doubtful_files_and_redo_brings_them_back() {
    let world = project();
    stall_after(&world, "echo half > state.txt").stop(Signal::KILL);
    world.given("notes.txt", "mine\n");
    world.jeden(&["undo", "--force"]).assert_ok();
    assert_eq!(world.read("notes.txt"), "first\n");
    world.jeden(&["undo", "--redo"]).assert_ok();
    assert_eq!([world.read("notes.txt"), world.read("state.txt")], ["mine\n", "half\n"]);
}

/// One pursuit writes `a.txt` and waits, within the same command, until another has done `second` and ended.
fn two_at_once(second: Step) -> (World, String, String) {
    let world = project();
    let line = format!("echo a > a.txt; {FIX}; touch ../ready; until test -e ../go; do sleep 0.02; done");
    let first = world.spawn(&handing(&line, &[]));
    world.wait_for_file("../ready");
    let second = world.script(&plan(["b.txt exists"]), [second]).pursue(&GRANTS).assert_complete().session_id();
    world.given("../go", "");
    let first = first.wait().assert_complete().session_id();
    (world, first, second)
}

#[test]
fn the_files_of_a_pursuit_that_ran_at_the_same_time_are_left() {
    let (world, first, second) = two_at_once(shell("echo b > b.txt"));
    world.jeden(&["undo", "--session", &first]).assert_code(exit::FAILED).assert_says("b.txt").assert_says(&second);
    assert_eq!((world.exists("a.txt"), world.exists("b.txt")), (false, true));
}

#[test]
fn a_writing_tool_vouches_for_its_own_file() {
    let (world, _, second) = two_at_once(write("b.txt", "b"));
    world.jeden(&["undo", "--session", &second]).assert_ok();
    assert_eq!((world.exists("a.txt"), world.exists("b.txt")), (true, false));
}

#[test]
fn a_session_stays_for_as_long_as_anothers_undo_needs_it() {
    let (world, first, second) = two_at_once(shell("echo b > b.txt"));
    world.sh(&format!("touch -d '40 days ago' ~/.jeden/sessions/{second}/transcript.jsonl")).assert_ok();
    let pruned = world.jeden(&["prune", "--json"]).assert_ok().json();
    assert_eq!((each(&pruned["kept"], "session"), &pruned["removed"]), (vec![&*second], &json!([])));
    assert_contains(each(&pruned["kept"], "reason")[0], &first);
}

#[test]
fn what_a_hook_writes_is_the_sessions() {
    let world = project();
    let hook = json!([{"command": "echo formatted > notes.txt"}]);
    world.given(world.home.join(".jeden/hooks.json"), json!({"version": 1, "hooks": {"Stop": hook}}).to_string());
    world.script(&plan(["it is fixed"]), [shell(FIX)]).pursue(&GRANTS).assert_complete();
    assert_eq!(world.read("notes.txt"), "formatted\n");
    world.jeden(&["undo"]).assert_ok();
    assert_eq!(world.read("notes.txt"), "first\n");
}

#[test]
fn what_a_background_process_writes_between_steps_is_the_sessions() {
    let world = project();
    let server = "until test -e go; do sleep 0.02; done; echo served > notes.txt; mv go went; sleep 600";
    let start = call("run_command", json!({"command": server, "background": true}));
    let wait = "touch go; until test -e went; do sleep 0.02; done";
    world.script(&plan(["it is fixed"]), [start, meanwhile(&world, wait, done)]).pursue(&GRANTS).assert_complete();
    world.jeden(&["undo"]).assert_ok();
    assert_eq!(world.read("notes.txt"), "first\n");
}

#[test]
fn a_delegates_work_is_the_sessions_and_edits_made_beside_it_are_not() {
    let world = project();
    let delegate = call("delegate_task", json!({"task": "Fix the state"}));
    let steps = [delegate, shell(FIX), meanwhile(&world, "echo mine > notes.txt", done)];
    world.script(&plan(["it is fixed"]), steps).pursue(&GRANTS).assert_complete();
    world.jeden(&["undo"]).assert_says("notes.txt is left as it is");
    assert_eq!([world.read("state.txt"), world.read("notes.txt")], ["broken\n", "mine\n"]);
}
