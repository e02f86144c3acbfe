//! Every tool, and the hooks, MCP servers and custom tools that users add.

mod archives;
mod background;
mod copied_hooks;
mod custom;
mod documents;
mod editing;
mod envelope;
mod gate;
mod git;
mod habits;
mod hooks;
mod mcp;
mod network;
mod processes;
mod reading;
mod session;
mod sqlite;
mod syntax;
mod tama;

use std::fs;

use crate::support::*;

const WRITE: &[&str] = &["--allow-write"];
const COMMAND: &[&str] = &["--allow-command"];
const BOTH: &[&str] = &["--allow-write", "--allow-command"];

/// Has the executor take these steps, one call each, and returns what it was told.
#[track_caller]
fn play<const N: usize>(world: &World, flags: &[&str], steps: [Step; N]) -> [String; N] {
    played(world, flags, steps).0
}

#[track_caller]
fn played<const N: usize>(world: &World, flags: &[&str], steps: [Step; N]) -> ([String; N], Outcome) {
    world.script(&question("the answer is given"), steps);
    let outcome = world.pursue(flags).assert_complete();
    (world.endpoint.last("execution").tool_results().try_into().unwrap(), outcome)
}

/// Checks each call's result for a text, as in a table.
#[track_caller]
fn expect<const N: usize>(world: &World, flags: &[&str], cases: [(&str, Value, &str); N]) -> [String; N] {
    let results = play(world, flags, cases.clone().map(|(tool, input, _)| call(tool, input)));
    for ((tool, input, expected), result) in cases.iter().zip(&results) {
        assert!(result.contains(expected), "{tool} {input}\nexpected {expected:?} in:\n{result}");
    }
    results
}

/// A step that first changes the workspace, as someone else might meanwhile.
fn meanwhile(world: &World, path: &str, content: &'static str, then: Step) -> Step {
    let path = world.path(path);
    step(move |_| {
        fs::write(&path, content).unwrap();
        then.clone()
    })
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(project_root().join("tests/tools/fixtures").join(name)).unwrap()
}

/// The word that follows a text in a result.
fn word_after(result: &str, before: &str) -> String {
    let rest = result.split_once(before).unwrap_or_else(|| panic!("no {before:?} in {result}")).1;
    rest.split([' ', ',', '\n', ']']).next().unwrap().to_owned()
}
