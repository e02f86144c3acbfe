//! Endurance drills. The suite runs each one short, and the benchmarks run it in full.

use std::collections::BTreeSet;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;

use crate::*;

const EFFECTS: usize = 4;
const GRANTS: [&str; 2] = ["--allow-write", "--allow-command"];
pub const INTERRUPTED_CALL: &str = "interrupted, outcome unknown";

/// What one crash drill met.
#[derive(Debug, Default)]
pub struct Crashes {
    /// For each kill, the stage of the last request before it, or `start`.
    pub kills: Vec<String>,
    pub interrupted_calls: usize,
}

/// Kills one pursuit, perhaps several times, and continues it to the end. Panics if anything is lost or repeated.
pub fn crash(seed: u64) -> Crashes {
    let mut rng = Rng::with_seed(seed);
    let world = World::new();
    world.script(&plan(["notes.txt says hello"]), []).endpoint.script("execution", [step(next_effect)]);
    let start = [&GRANTS[..], &["--check", "test -e notes.txt"]].concat();
    let resume = [&["todo", "continue", "--json"], &GRANTS[..]].concat();

    let mut crashes = Crashes::default();
    let mut is_recorded = false;
    let outcome = loop {
        let earlier = world.endpoint.requests().len();
        let mut running = if is_recorded { world.spawn(&resume) } else { world.spawn_pursuit(&start) };
        if !crashes.kills.is_empty() && rng.u8(..3) > 0 {
            break running.wait();
        }
        // An undisturbed pursuit makes a request for intake, each effect, the notes, the answer and the review.
        let wanted = rng.usize(earlier..=earlier.max(EFFECTS + 4));
        while world.endpoint.requests().len() < wanted && !running.has_ended() {
            sleep(Duration::from_micros(100));
        }
        sleep(Duration::from_micros(rng.u64(..200).pow(2)));
        let outcome = running.stop(Signal::KILL);
        if outcome.code >= 0 {
            break outcome;
        }
        let stage = world.endpoint.stages().into_iter().skip(earlier).next_back();
        crashes.kills.push(stage.unwrap_or_else(|| "start".to_owned()));
        is_recorded = assert_records_agree(&world);
    };

    let outcome = outcome.assert_complete();
    assert_eq!(world.read("notes.txt"), "hello");
    assert_eq!(outcome.json()["requests"].as_array().unwrap().len(), 1);
    assert!(assert_records_agree(&world));
    crashes.interrupted_calls = assert_each_effect_once(&world);
    crashes
}

/// An executor with no memory but the conversation, so that it repeats whatever jeden forgets.
fn next_effect(request: &Request) -> Step {
    let shown = request.text();
    let wrote_notes =
        request.tool_results().len() > EFFECTS && !request.tool_results().last().unwrap().contains(INTERRUPTED_CALL);
    match (1..=EFFECTS).map(|n| format!("echo {n} >> effects")).find(|command| !shown.contains(command)) {
        Some(command) => shell(&command),
        None if wrote_notes => done(),
        None => shell("printf hello > notes.txt"),
    }
}

/// Returns whether the request is on record. Until it is, nothing may have been done for it.
fn assert_records_agree(world: &World) -> bool {
    let listed = world.jeden(&["todo", "list", "--json"]);
    if listed.code != 0 || listed.json()["requests"] == json!([]) {
        assert!(world.endpoint.requests().is_empty(), "the request was lost\n{listed:?}");
        return false;
    }
    let stored = world.read_json(listed.session().join("completion.json"));
    for field in ["revision", "complete", "requests", "tasks"] {
        assert_eq!(stored[field], listed.json()[field], "completion.json and the ledger differ in {field}");
    }
    assert_ne!(listed.json()["status"], "running");
    true
}

/// Returns how many calls were cut short.
fn assert_each_effect_once(world: &World) -> usize {
    let last = world.endpoint.last("execution");
    last.assert_paired();
    let exchanges = |request: &Request| -> Vec<Value> {
        let is_exchange = |message: &&Value| message["role"] == "tool" || message["tool_calls"].is_array();
        request.messages().iter().filter(is_exchange).cloned().collect()
    };
    for earlier in world.endpoint.seen("execution") {
        assert!(exchanges(&last).starts_with(&exchanges(&earlier)), "an exchange that the model had seen was lost");
    }
    let effects = fs::read_to_string(world.path("effects")).unwrap_or_default();
    let results = last.tool_results();
    for (number, result) in (1..=EFFECTS).zip(&results) {
        let times = effects.lines().filter(|line| *line == number.to_string()).count();
        assert!(
            times == 1 || (times == 0 && result.contains(INTERRUPTED_CALL)),
            "effect {number} happened {times} times"
        );
    }
    results.iter().filter(|result| result.contains(INTERRUPTED_CALL)).count()
}

/// Runs pursuits side by side in one workspace, and returns how many calls they made. Panics if one went unrecorded.
pub fn crowd(pursuits: usize, steps: usize) -> usize {
    let world = World::new();
    world.script(&question("the answer is given"), []);
    let look = move |request: &Request| match request.tool_results().len() {
        taken if taken < steps => call("glob_paths", json!({"patterns": [format!("*.{taken}")]})),
        _ => done(),
    };
    world.endpoint.script("execution", [step(look)]);
    let running: Vec<_> = (0..pursuits).map(|_| world.spawn_pursuit(&[])).collect();
    let sessions: BTreeSet<_> = running.into_iter().map(|run| run.wait().assert_complete().session_id()).collect();
    assert_eq!(sessions.len(), pursuits);

    let usage = world.read_json(".jeden/usage.json");
    let events = usage["events"].as_array().unwrap();
    let decisions: BTreeSet<_> = events.iter().map(|event| event["billing"]["decisionId"].as_str()).collect();
    let calls = world.endpoint.requests().len();
    assert_eq!((events.len(), decisions.len()), (calls, calls));
    calls
}
