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
