//! Endpoints as they really behave: their streams, their refusals, their outages and the way to them.

mod budgets;
mod choice;
mod formats;
mod gateway;
mod messages;
mod network;
mod outages;
mod parameters;
mod prices;
mod reasoning;
mod responses;
mod retries;
mod routers;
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
    assert_eq!(world.endpoint.faults(), [""; 0]);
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

/// The same as [`after`], in a format.
fn speaking(format: Format, steps: impl IntoIterator<Item = Step>) -> World {
    let world = after(steps);
    world.set("JEDEN_API", format.name());
    world
}

/// The pursuit completes, and only one request had to be refused.
#[track_caller]
fn adapts_once(world: &World, is_refused: fn(&Request) -> bool, refusal: Step) {
    refusing(world, is_refused, &refusal);
    completes(world);
    assert_eq!(count(world, is_refused), 1);
}

fn has(request: &Request, key: &str) -> bool {
    request.body().get(key).is_some()
}

/// The output budget, under whichever name.
fn budget(request: &Request) -> u64 {
    let names = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
    names.iter().find_map(|name| request.body()[name].as_u64()).unwrap()
}

/// Calls that all differ, and change nothing.
fn looking(count: usize) -> impl Iterator<Item = Step> {
    (0..count).map(|number| call("glob_paths", json!({"patterns": [format!("*.{number}")]})))
}

/// What `.jeden/usage.json` says of each call.
fn usage_events(world: &World) -> Vec<Value> {
    world.read_json(".jeden/usage.json")["events"].as_array().unwrap().clone()
}

const A_DOT: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
