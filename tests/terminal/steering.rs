//! A line that is typed during a turn.

use super::*;

const LINE: &str = "Skip the greeting, and say it in Polish";

/// Takes `then` once the test has made the file `proceed` in the home folder.
fn held(world: &World, then: Step) -> Step {
    let sign = world.home.join("proceed");
    step(move |_| {
        wait_until("the test lets the model answer", || sign.exists());
        then.clone()
    })
}

/// Sends the line while the model is busy with that stage, and lets it answer.
fn interject(world: &World, terminal: &Terminal, stage: &str) {
    terminal.enter("Greet");
    world.endpoint.wait_for(stage, 1);
    terminal.press(LINE).expect("Enter tells the executor").press("\r").expect("for its next step");
    world.given(world.home.join("proceed"), "");
}

#[test]
fn it_reaches_the_executor_at_its_next_step_and_changes_no_criterion() {
    let world = World::new();
    script_turn(&world, 1, [held(&world, greet())]);
    let terminal = Terminal::start(&world, &["--allow-write"], 100);
    interject(&world, &terminal, "execution");
    terminal.expect("passed on").expect("complete");
    terminal.leave();

    let second = &world.endpoint.seen("execution")[1];
    assert_contains(second.last(), LINE);
    second.assert_paired();
    assert_eq!(world.endpoint.stages(), ["intake", "execution", "execution", "review"]);
    assert_lacks(&world.endpoint.last("review").raw, "Polish");
    let work = retained(&world);
    assert_lacks(work.to_string(), "Polish");
    world.jeden(&["recall_conversation", work["session"].as_str().unwrap()]).assert_says(LINE);
}

#[test]
fn it_holds_back_an_answer_that_was_written_without_it_and_lifts_no_check() {
    let world = World::new();
    script_turn(&world, 1, [held(&world, reported("Too early."))]);
    let terminal = Terminal::start(&world, &["--check", "test -f greeting.txt", "--max-rounds", "1"], 100);
    interject(&world, &terminal, "execution");
    terminal.expect("stopped at --max-rounds 1");
    terminal.leave();

    assert_contains(world.endpoint.seen("execution")[1].last(), LINE);
    let work = retained(&world);
    assert_eq!((&work["complete"], &work["text"]), (&json!(false), &json!("Greeted.")));
}

#[test]
fn it_returns_to_the_prompt_if_no_step_is_left() {
    let world = World::new();
    script_turn(&world, 1, [greet()]);
    world.endpoint.script("review", [held(&world, rubber_stamp(&plan(["greeting.txt says good morning"])))]);
    let terminal = Terminal::start(&world, &["--allow-write"], 100);
    interject(&world, &terminal, "review");
    terminal.expect("it is at the prompt").expect(&format!("› {LINE}")).press("\x03");
    terminal.leave();

    assert_eq!(world.endpoint.stages(), ["intake", "execution", "execution", "review"]);
    assert_eq!(retained(&world)["status"], "complete");
}

#[test]
fn an_outside_executor_is_run_again_with_it() {
    let world = World::new();
    script_turn(&world, 1, []);
    let executor = "cat > brief.txt; until [ -e ~/proceed ]; do sleep 0.05; done; echo good morning > greeting.txt";
    let terminal = Terminal::start(&world, &["--executor", executor], 100);
    terminal.enter("Greet");
    world.wait_for_file("brief.txt");
    terminal.press(LINE).press("\r").expect("for its next step");
    world.given(world.home.join("proceed"), "");
    terminal.expect("passed on").ready();
    assert_contains(world.read("brief.txt"), LINE);
}

#[test]
fn a_command_waits_for_the_prompt() {
    let world = World::new();
    script_turn(&world, 1, [held(&world, greet())]);
    let terminal = Terminal::start(&world, &["--allow-write"], 100);
    terminal.enter("Greet");
    world.endpoint.wait_for("execution", 1);
    terminal.press("/undo\r").expect("this waits for the prompt: /undo").press("Be brief\r");
    terminal.expect("for its next step: Be brief");
    world.given(world.home.join("proceed"), "");
    terminal.expect("complete").expect("Put back all that this session changed");

    assert_lacks(&world.endpoint.last("execution").raw, "/undo");
    assert!(world.exists("greeting.txt"));
}
