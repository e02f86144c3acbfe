use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

/// An executor that goes on for ever.
fn forever(turn: impl Fn(usize) -> Step + Send + Sync + 'static) -> World {
    let world = after([]);
    let number = AtomicUsize::new(0);
    world.given("a", "1").given("b", "2").given("c", "3");
    world.endpoint.script("execution", [step(move |_| turn(number.fetch_add(1, Ordering::Relaxed)))]);
    world
}

#[track_caller]
fn stops_by_itself(world: &World) {
    let outcome = world.pursue(&[BOTH, &["--max-steps", "100"]].concat()).assert_ends(exit::BLOCKED);
    assert_contains(outcome.blocker(), "no progress");
    assert!(world.endpoint.requests().len() < 60);
}

#[test]
fn cycles_of_calls_are_stopped_whatever_their_length() {
    for length in 1..=3 {
        stops_by_itself(&forever(move |number| read(["a", "b", "c"][number % length])));
    }
}

#[test]
fn a_call_respelled_each_time_is_the_same_call() {
    stops_by_itself(&forever(|number| {
        let arguments = format!("{{{}\"path\":\"a\"}}", " ".repeat(number));
        let entry = json!({"index": 0, "function": {"name": "read_file", "arguments": arguments}});
        stream([delta(json!({"content": format!("Try {number}."), "tool_calls": [entry]})), ending("tool_calls")])
    }));
}

#[test]
fn the_same_failing_edit_is_stopped_with_every_grant_given() {
    let edit = json!({"path": "a", "replacements": [{"old": "not there", "new": "x"}]});
    stops_by_itself(&forever(move |number| if number == 0 { read("a") } else { call("apply_patch", edit.clone()) }));
}

#[test]
fn a_repeated_command_is_stopped_although_its_output_holds_a_clock() {
    stops_by_itself(&forever(|_| shell("echo failed at $(date +%s.%N); exit 1")));
}

#[test]
fn undoing_and_redoing_an_edit_is_a_cycle() {
    stops_by_itself(&forever(|number| write("flip", ["on", "off"][number % 2])));
}

#[test]
fn reworded_messages_without_a_call_are_stopped() {
    stops_by_itself(&forever(|number| {
        say(json!({"action": "message", "text": format!("I need approval ({number}).")}))
    }));
}

#[test]
fn reworded_claims_on_the_same_tree_are_stopped() {
    let world = forever(|number| finish(&format!("Really done now ({number}).")));
    let checked = json!({"text": "the notes exist", "check": {"file": "notes.txt"}});
    world.endpoint.script("intake", [say(plan([checked]))]);
    stops_by_itself(&world);
}

#[test]
fn an_inspection_that_loops_is_stopped() {
    for stage in ["intake", "review"] {
        let world = after([]);
        world.given("a", "1").endpoint.script(stage, [read("a")]);
        world.pursue(WRITE).assert_ends(exit::BLOCKED);
        assert!(world.endpoint.seen(stage).len() < 100);
    }
}

#[test]
fn distinct_calls_are_exploration() {
    after(exploring(70)).pursue(WRITE).assert_complete();
}

#[test]
fn running_the_same_test_after_each_new_edit_is_work() {
    let world = after((0..12).flat_map(|number| [write("draft", &number.to_string()), shell("test -e notes.txt")]));
    world.pursue(BOTH).assert_complete();
}
