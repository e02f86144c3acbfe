//! `jeden run`

use super::*;

#[test]
fn a_report_is_corrected_while_steps_remain() {
    let world = World::new();
    let partial = say(json!({"action": "final", "text": "x", "report": {"cli": {"status": "done"}}}));
    world.script(&greeting(), [greet(), done(), partial, done(), reported("Greeted.")]);
    let outcome = world.jeden(&["run", "Greet", "--allow-write", "--json"]).assert_complete();

    assert_eq!(outcome.json()["report"]["gui"]["status"], "not_applicable");
    assert_eq!(records(&outcome, "contract_violation").len(), 3);
    assert_contains(world.endpoint.last("execution").system(), "reusable");
}

#[test]
fn running_out_of_steps_on_a_report_fails_with_the_work_retained() {
    let world = World::new();
    world.script(&greeting(), [greet(), done(), done(), reported("Greeted.")]);
    let outcome =
        world.jeden(&["run", "Greet", "--allow-write", "--json", "--max-steps", "3"]).assert_ends(exit::FAILED);
    assert_contains(outcome.blocker(), "delivery report");
    assert_eq!(world.continue_work(&[]).assert_complete().json()["text"], "Greeted.");
}

#[test]
fn a_report_that_never_comes_ends_without_a_limit() {
    let world = World::new();
    world.script(&greeting(), []);
    world.jeden(&["run", "Greet", "--json"]).assert_ends(exit::FAILED);
}

#[test]
fn a_report_is_no_evidence() {
    let world = World::new();
    world.script(&greeting(), [reported("Greeted.")]);
    world.jeden(&["run", "Greet", "--allow-write", "--json"]).assert_ends(exit::BLOCKED);
}
