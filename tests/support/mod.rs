//! What the contract tests and the benchmarks stand on: a throw-away [`World`] and a scripted [`Endpoint`].
//!
//! ```ignore
//! let world = World::new();
//! world.script(&plan(["notes.txt says hello"]), [write("notes.txt", "hello")]);
//! world.pursue(&["--allow-write"]).assert_complete();
//! assert_eq!(world.read("notes.txt"), "hello");
//! ```
#![allow(clippy::unwrap_used, reason = "a test's helpers may fail as the test does")]

mod answers;
pub mod backlog;
pub mod backlog_drill;
pub mod drills;
mod endpoint;
mod formats;
mod outcome;
mod request;
mod running;
pub mod safekeeping;
pub mod service;
mod step;
pub mod temporal;
mod world;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

pub use answers::*;
pub use endpoint::Endpoint;
pub use formats::{Format, events};
pub use outcome::{Outcome, exit};
pub use request::Request;
pub use running::{Running, Signal, is_alive};
pub use serde_json::{Value, json};
pub use step::*;
pub use world::World;

/// How long anything may take before it counts as hung. Generous, because the suite runs on busy machines.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A built binary: the staged copy in `$CONTRACT_BIN_DIR`, else the one that cargo put beside this executable.
pub fn binary(name: &str) -> PathBuf {
    let folder = env::var_os("CONTRACT_BIN_DIR").map(PathBuf::from).unwrap_or_else(|| {
        let own_folder = env::current_exe().unwrap().parent().unwrap().to_owned();
        if own_folder.ends_with("deps") { own_folder.parent().unwrap().to_owned() } else { own_folder }
    });
    let path = std::path::absolute(folder.join(name)).unwrap();
    assert!(path.is_file(), "{} is missing: run `cargo build` first", path.display());
    path
}

/// The checkout that this suite was built from.
pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Keeps other tests out of something that they share until it is dropped. Each test is a process of its own, so a
/// `Once` or a `Mutex` would not.
#[must_use]
pub fn lock_across_tests(name: &str) -> File {
    let folder = project_root().join("target");
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    lock
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_contains(text: impl AsRef<str>, piece: &str) {
    assert!(text.as_ref().contains(piece), "expected {piece:?} in:\n{}", text.as_ref());
}

#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, piece: &str) {
    assert!(!text.as_ref().contains(piece), "did not expect {piece:?} in:\n{}", text.as_ref());
}

/// Reads one JSON value a line.
#[track_caller]
pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error} in {line}"))).collect()
}

/// Under `nohup` the suite's children would inherit an ignored SIGHUP. A handler is not inherited.
pub fn let_children_hear_hang_ups() {
    signal_hook::flag::register(signal_hook::consts::SIGHUP, std::sync::Arc::default()).unwrap();
}
