//! Nobody is watching: every way to hang, loop, overspend or lose work ends in a state that can be continued.

mod commands;
mod compaction;
mod crashes;
mod doctor;
mod limits;
mod loops;
mod secrets;
mod usage;

use crate::support::*;

const WRITE: &[&str] = &["--allow-write"];
const BOTH: &[&str] = &["--allow-write", "--allow-command"];
const CRITERION: &str = "notes.txt says hello";

fn write_notes() -> Step {
    write("notes.txt", "hello")
}

/// A world whose executor takes these steps and then writes the notes.
fn after(steps: impl IntoIterator<Item = Step>) -> World {
    let world = World::new();
    world.script(&plan([CRITERION]), steps.into_iter().chain([write_notes()]));
    world
}

/// Calls that all differ, and change nothing.
fn exploring(count: usize) -> impl Iterator<Item = Step> {
    (0..count).map(|number| call("glob_paths", json!({"patterns": [format!("*.{number}")]})))
}

/// A command that lasts until it is killed, and a text that marks its process.
fn endless(world: &World) -> (String, String) {
    let marker = format!("sleep 600.{}", world.endpoint.address().port());
    // Spelled so that neither jeden's command line nor the shell's holds the marker.
    (marker.replace(' ', " ''"), marker)
}
