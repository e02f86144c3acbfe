//! Nobody is there to start a run again, so an endpoint that is down is waited for.

use super::*;

fn overloaded() -> Step {
    refusal(529, "overloaded_error", "Overloaded")
}

/// Its executor meets this fault for ever.
fn down_with(fault: Step) -> World {
    let world = after([]);
    world.endpoint.script("execution", [fault]);
    world
}

#[test]
fn an_outage_outlasts_the_usual_attempts() {
    for fault in [overloaded(), refusal(429, "rate_limit_exceeded", "slow down"), stream([""]).then(Ending::Reset)] {
        completes(&after(vec![fault; 9])).assert_says("and for 14m");
    }
}

#[test]
fn the_wait_has_an_end() {
    let world = down_with(overloaded());
    let message = failure(world.set("JEDEN_MODEL_ROUTING_RETRY_OUTAGE_MS", "3000"));
    assert_contains(message, "Overloaded");
    assert!(world.endpoint.seen("execution").len() > 7);
}

#[test]
fn the_time_limit_ends_it_sooner_and_the_work_can_go_on() {
    let world = down_with(overloaded());
    assert_contains(
        world.pursue(&["--allow-write", "--timeout", "2s"]).assert_ends(exit::PAUSED).blocker(),
        "--timeout",
    );
    world.endpoint.script("execution", [write("notes.txt", "hello"), done()]);
    world.continue_work(&["--allow-write"]).assert_complete();
}

#[test]
fn a_set_number_of_attempts_wins() {
    let world = down_with(overloaded());
    failure(world.set("JEDEN_MODEL_ROUTING_RETRY_MAX_ATTEMPTS", "3"));
    assert_eq!(world.endpoint.seen("execution").len(), 3);
}

#[test]
fn answers_that_are_paid_for_and_then_break_are_no_outage() {
    let world = down_with(stream([delta(json!({"content": "Let me"}))]).then(Ending::Reset));
    failure(&world);
    assert_eq!(world.endpoint.seen("execution").len(), 7);
}

#[test]
fn a_fallback_is_tried_before_the_long_wait_and_during_it() {
    let world = after(vec![overloaded(); 15]);
    completes(world.set("JEDEN_MODEL_ROUTING_FALLBACKS", "spare"));
    let is_spare: Vec<_> =
        world.endpoint.seen("execution").iter().map(|sent| sent.body()["model"] == "spare").collect();
    assert_eq!(is_spare[..16], [&[false; 7][..], &[true; 7], &[false, true]].concat());
}

#[test]
fn the_doctor_does_not_wait() {
    let world = down_with(overloaded());
    world.jeden(&["doctor"]).assert_code(exit::FAILED).assert_says("Overloaded");
    assert_eq!(world.endpoint.requests().len(), 1);
}
