//! Handing work over and taking it back: contracts, other agents, worktrees, `diff`, `undo` and reports.

mod contracts;
mod executor;
mod isolation;
mod logs;
mod reports;
mod undo;

use crate::support::*;

const CHECK: &str = "grep -q fixed state.txt";
const FIX: &str = "echo fixed > state.txt";

/// A project whose check fails, outside git.
fn plain() -> World {
    let world = World::new();
    world.given("state.txt", "broken\n").given("notes.txt", "first\n").given(".gitignore", "*.local\n");
    let criterion = json!({"text": "the state is fixed", "check": {"command": CHECK}});
    let contract = json!({"objective": "Fix the state", "tasks": [{"text": "Fix it", "criteria": [criterion]}]});
    world.given(world.root.join("contract.json"), contract.to_string());
    world
}

/// The same in git, with an edited, a staged, an untracked and an ignored file.
fn dirty() -> World {
    let world = plain();
    world.git_init().given("notes.txt", "edited\n").given("staged.txt", "staged\n").given("loose.txt", "loose\n");
    world.given("settings.local", "local\n").sh("git add staged.txt").assert_ok();
    world
}

fn both() -> [World; 2] {
    [plain(), dirty()]
}

/// Arguments that give the contract to a shell line, with no model anywhere.
fn handing<'a>(executor: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [&["pursue", "--json", "--contract", "../contract.json", "--no-review", "--executor", executor], flags].concat()
}

#[track_caller]
fn hand_over(world: &World, executor: &str, flags: &[&str]) -> Outcome {
    world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL").jeden(&handing(executor, flags))
}

#[track_caller]
fn git(world: &World, arguments: &str) -> String {
    world.sh(&format!("git {arguments}")).assert_ok().stdout
}
