//! A request's way through intake, execution, the checks and the review.

mod bad_input;
mod checks;
mod corrections;
mod evidence;
mod output;
mod prompts;
mod small_models;
mod stages;
mod turns;

use crate::support::*;

fn greeting() -> Value {
    plan(["greeting.txt says good morning"])
}

fn greet() -> Step {
    write("greeting.txt", "good morning\n")
}

/// The data of each record of one type.
fn records(outcome: &Outcome, kind: &str) -> Vec<Value> {
    outcome.ledger().into_iter().filter(|record| record["type"] == kind).map(|record| record["data"].clone()).collect()
}
