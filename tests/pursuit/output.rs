use super::*;

#[test]
fn progress_goes_to_stderr_and_verdicts_to_stdout() {
    let world = World::new();
    world.script(&greeting(), [greet(), finish("Greeted.\u{1b}[2J")]);
    let outcome = world.jeden(&["pursue", "Greet", "--allow-write", "--check", "test -e greeting.txt"]).assert_ok();

    for piece in ["intake", "execution write_file greeting.txt", "+good morning", "review"] {
        assert_contains(&outcome.stderr, piece);
    }
    for piece in ["Greeted.\n", "✓ 1. greeting.txt says good morning", "obs-2 greeting.txt", "complete checked"] {
        assert_contains(&outcome.stdout, piece);
    }
    assert_lacks(outcome.stdout + &outcome.stderr, "\u{1b}");
}

#[test]
fn open_work_ends_with_the_command_that_continues_it() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    let outcome = world.jeden(&["pursue", "Greet"]).assert_code(exit::BLOCKED).assert_says("not verified");
    assert_contains(&world.endpoint.last("execution").tool_results()[0], "--allow-write");

    world.script(&greeting(), [greet()]);
    let printed: Vec<&str> = outcome.stdout.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(printed[..3], ["jeden", "todo", "continue"]);
    world.jeden(&printed[1..]).assert_ok();
    assert_eq!(world.read("greeting.txt"), "good morning\n");
}

#[test]
fn a_later_listing_says_that_grants_must_be_given_again() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    let outcome = world.jeden(&["pursue", "Greet", "--allow-write", "--max-steps", "1"]).assert_code(exit::PAUSED);
    assert_lacks(&outcome.stdout, "grants again");
    world.jeden(&["todo", "list"]).assert_ok().assert_says("add any grants again");
}

fn continuation(outcome: &Outcome) -> String {
    let mut lines = outcome.stdout.lines().chain(outcome.stderr.lines());
    lines.find(|line| line.starts_with("  jeden todo continue")).unwrap().to_owned()
}

#[test]
fn the_printed_command_keeps_every_restriction_limit_and_report() {
    let world = World::new();
    world.configure(&json!({"prices": {"scripted/model": {"input": 1, "output": 1}}}));
    world.script(&greeting(), [read("a"), read("b"), read("c")]);
    let limits = "--max-tokens 900 --max-steps 1 --max-rounds 2 --max-cost 5.5 --timeout 8h30m --wait-for-quota 1h";
    let first = world.sh(&format!("jeden pursue Greet {limits} --junit ../j.xml --summary ../s.md"));
    let command = continuation(&first.assert_code(exit::PAUSED));
    assert_contains(&command, limits);

    let again = world.sh(&format!("rm ../j.xml ../s.md; cd /; {command}")).assert_code(exit::PAUSED);
    assert_eq!(continuation(&again), command);
    assert!(world.exists("../j.xml") && world.exists("../s.md"));
}

#[test]
fn a_listing_says_what_is_forgotten_even_when_it_names_a_missing_grant() {
    let world = World::new();
    world.script(&greeting(), [greet()]).pursue(&[]).assert_open();
    let listing = world.jeden(&["todo", "list"]).assert_says("--no-network, --require-sandbox and limits");
    assert_contains(continuation(&listing), "--allow-write");
}

#[test]
fn the_command_printed_under_a_plan_can_do_the_work() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    world.sh(&continuation(&world.jeden(&["pursue", "Greet", "--plan"]).assert_ok())).assert_ok();
    assert_eq!(world.read("greeting.txt"), "good morning\n");
}

#[test]
fn a_model_that_the_endpoint_does_not_know_is_not_suggested_again() {
    for answer in [refusal(404, "model_not_found", "model not found"), http(404, "text/plain", "no such page")] {
        let world = World::new();
        world.endpoint.script("intake", [answer]);
        let outcome = world.jeden(&["pursue", "Greet", "--model", "mm"]).assert_code(exit::FAILED);
        assert!(continuation(&outcome).ends_with("--model ANOTHER_MODEL"), "{outcome:?}");
    }
}

#[test]
fn a_failing_check_shows_the_end_of_its_output_unless_it_is_hidden() {
    for (flag, is_shown) in [("--check", true), ("--hidden-check", false)] {
        let world = World::new();
        world.script(&greeting(), []);
        let outcome = world.jeden(&["pursue", "Greet", flag, "seq -f 'said %g.' 40; exit 254"]);
        let outcome = outcome.assert_code(exit::BLOCKED);
        assert_eq!(outcome.stdout.contains("said 40."), is_shown, "{outcome:?}");
        assert_lacks(&outcome.stdout, "said 1.");
    }
}

#[test]
fn the_status_line_says_nothing_twice() {
    let world = World::new();
    world.script(&greeting(), [silence()]);
    let running = world.spawn(&["pursue", "Greet"]);
    world.endpoint.wait_for("execution", 1);
    running.stop(Signal::INT).assert_code(exit::INTERRUPTED).assert_says("\ninterrupted during execution\n");
    world.jeden(&["todo", "pause"]).assert_ok().assert_says("\npaused: the operator paused request r1\n");
}

#[test]
fn an_objective_in_the_place_of_a_command_points_to_pursue() {
    let world = World::new();
    world.jeden(&["Fix add", "--allow-write"]).assert_code(exit::USAGE).assert_says("jeden pursue 'Fix add'");
    assert_lacks(world.jeden(&["dif"]).assert_code(exit::USAGE).stderr, "jeden pursue");
}
