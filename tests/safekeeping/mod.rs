//! Nothing of the user's is lost, and nothing is left behind: `undo`, `diff`, `apply`, `prune` and the store.

mod apply;
mod attribution;
mod leftovers;
mod patches;
mod prune;
mod restoring;
mod store;
mod text;

use crate::support::*;

const CHECK: &str = "grep -q fixed state.txt";
const FIX: &str = "echo fixed > state.txt";
const GRANTS: [&str; 2] = ["--allow-write", "--allow-command"];

/// A project whose check fails, with a temporary folder of its own.
fn project() -> World {
    let world = World::new();
    let criterion = json!({"text": "the state is fixed", "check": {"command": CHECK}});
    let contract = json!({"objective": "Fix the state", "tasks": [{"text": "Fix it", "criteria": [criterion]}]});
    world.given("../contract.json", contract.to_string()).given("state.txt", "broken\n").given("notes.txt", "first\n");
    world.sh("mkdir ../tmp").assert_ok();
    world.set("TMPDIR", world.root.join("tmp"));
    world
}

fn handing<'a>(executor: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [&["pursue", "--json", "--contract", "../contract.json", "--no-review", "--executor", executor], flags].concat()
}

/// Has a shell line fix the state and do some more.
#[track_caller]
fn work(world: &World, more: &str, flags: &[&str]) -> Outcome {
    world.jeden(&handing(&format!("{FIX}; {more}"), flags)).assert_complete()
}

/// Starts a pursuit whose executor runs a line and then waits. Returns once its pulse has beaten after that line.
fn stall_after(world: &World, line: &str) -> Running {
    let running = world.spawn(&handing(&format!("{line}; touch ../stalled; sleep 600"), &[]));
    world.wait_for_file("../stalled");
    let date = |path: std::path::PathBuf| path.metadata().unwrap().modified().unwrap();
    let pulse = world.sessions().pop().unwrap().join("pulse");
    wait_until("the pulse beats", || date(pulse.clone()) > date(world.path("../stalled")));
    running
}

/// Every path of a folder with its type, permissions and content.
#[track_caller]
fn tree(world: &World, folder: &str) -> String {
    let find = "find . -mindepth 1 -name .git -prune -o -name .jeden -prune -o";
    let listing = format!("{find} -printf '%p %y %m %l\\n' | sort; {find} -type f -exec cksum {{}} + | sort");
    world.sh(&format!("cd '{folder}' && {listing}")).assert_ok().stdout
}

/// What `~/.jeden` takes on the disk.
fn kibibytes(world: &World) -> u64 {
    world.sh("du -sk ~/.jeden | cut -f1").assert_ok().stdout.trim().parse().unwrap()
}

/// The values of one field in a list.
fn each<'v>(list: &'v Value, field: &str) -> Vec<&'v str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
