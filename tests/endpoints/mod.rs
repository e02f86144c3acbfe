//! Endpoints as they really behave: their streams, their refusals, their outages and the way to them.

mod gateway;
mod network;
mod parameters;
mod retries;
mod streams;

use crate::support::*;

/// A world whose executor takes these steps and then writes the notes, and which retries without waiting long.
fn after(steps: impl IntoIterator<Item = Step>) -> World {
    let world = World::new();
    world.script(&plan(["notes.txt says hello"]), steps.into_iter().chain([write("notes.txt", "hello")]));
    world.set("JEDEN_MODEL_ROUTING_RETRY_BASE_DELAY_MS", "1");
    world
}

#[track_caller]
fn completes(world: &World) -> Outcome {
    let outcome = world.pursue(&["--allow-write"]).assert_complete();
    world.endpoint.last("execution").assert_paired();
    outcome
}

/// The reason why a pursuit fails.
#[track_caller]
fn failure(world: &World) -> String {
    world.pursue(&["--allow-write"]).assert_ends(exit::FAILED).blocker()
}

/// Refuses the requests that `is_refused` picks, in every stage, and otherwise plays a pursuit that completes.
fn refusing(world: &World, is_refused: fn(&Request) -> bool, refusal: &Step) {
    let guard = |answer: Step| {
        let refusal = refusal.clone();
        [step(move |request| if is_refused(request) { refusal.clone() } else { answer.clone() })]
    };
    let notes = plan(["notes.txt says hello"]);
    let file = world.path("notes.txt");
    let input = json!({"path": "notes.txt", "content": "hello"});
    let work = step(move |request| match (file.exists(), request.tool_names().is_empty()) {
        (true, _) => done(),
        (false, true) => json_call("write_file", input.clone()),
        (false, false) => call("write_file", input.clone()),
    });
    world.endpoint.script("intake", guard(say(&notes))).script("execution", guard(work));
    world.endpoint.script("review", guard(rubber_stamp(&notes)));
}

fn count(world: &World, matches: impl Fn(&Request) -> bool) -> usize {
    world.endpoint.requests().iter().filter(|request| matches(request)).count()
}
