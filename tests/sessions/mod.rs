//! Leaving and returning: browsing, resuming, checkpoints, attachments and memory.

mod attachments;
mod browse;
mod checkpoints;
mod formats;
mod memory;
mod resume;

use crate::support::*;

/// Scripts the answer to a session's `number`th request, which is a question.
fn script_turn(world: &World, number: usize, steps: impl IntoIterator<Item = Step>) {
    let plan = question("It is answered");
    world.endpoint.script("intake", [say(&plan)]).script("execution", steps);
    world.endpoint.script("review", [rubber_stamp_of(&plan, number, number)]);
}

/// Asks a question in a new session, and returns the session's id.
fn ask(world: &World, prompt: &str, steps: impl IntoIterator<Item = Step>) -> String {
    script_turn(world, 1, steps);
    world.jeden(&["run", prompt, "--json"]).assert_complete().session_id()
}

/// Asks a session's `number`th question.
fn follow_up(world: &World, id: &str, number: usize, prompt: &str) {
    script_turn(world, number, [reported("Answered.")]);
    world.jeden(&["run", prompt, "--session", id, "--json"]).assert_complete();
}

#[track_caller]
fn slash(world: &World, line: &str) -> Value {
    world.jeden(&["run", line, "--json"]).assert_ok().json()
}

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}
