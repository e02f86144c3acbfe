//! The machine interfaces, each driven by a client that is not jeden's own code, or by an installed SDK.

mod acp;
mod headless;
mod rpc;
mod sdks;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

const CRITERION: &str = "greeting.txt says good morning";

fn greeting() -> Value {
    plan([CRITERION])
}

fn greet() -> Step {
    write("greeting.txt", "good morning\n")
}

fn fixture(name: &str) -> PathBuf {
    project_root().join("tests/interfaces/fixtures").join(name)
}

/// Runs a build tool in the developer's own environment, which knows the registries.
#[track_caller]
fn build(command: &mut Command) {
    let output = command.output().unwrap();
    let printed = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&printed));
}

/// So that a fresh clone needs no step before the suite.
fn install_node_modules() {
    let installed = project_root().join("node_modules/.installed-for-tests");
    let _turn = lock_across_tests("node-modules");
    // npm's own files appear long before it has finished, and stay if it is killed.
    if !installed.exists() {
        build(Command::new("npm").args(["ci", "--ignore-scripts"]).current_dir(project_root()));
        fs::write(installed, "").unwrap();
    }
}

/// The first whole line that a running client has printed and that fits.
#[track_caller]
fn wait_for_frame(running: &Running, fits: impl Fn(&Value) -> bool) -> Value {
    let find = || running.stdout().lines().filter_map(|line| serde_json::from_str(line).ok()).find(&fits);
    wait_until("a frame arrives", || find().is_some());
    find().unwrap()
}
