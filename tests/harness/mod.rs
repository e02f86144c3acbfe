//! `target-contracts`, on tiny workspaces without dependencies.

mod building;
mod doctests;
mod evidence;
mod history;
mod running;

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Outcome, Value, World, binary};

const NO_TESTS: i32 = 4;
const FAILED: i32 = 100;
const BUILD_FAILED: i32 = 101;
const BINARY_CHANGED: i32 = 102;

const LATEST: &str = "target/contract-runs/latest";
const PASSING: &str = "#[test] fn passes() {}\n";

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"1.2.3\"\nedition = \"2024\"\n{rest}\n")
}

/// A locked package called `demo`.
fn package(rest_of_manifest: &str, files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.set("CARGO_PROFILE_DEV_DEBUG", "false").set("CARGO_INCREMENTAL", "0");
    world.given("Cargo.toml", manifest("demo", rest_of_manifest));
    for (path, content) in files {
        world.given(path, content);
    }
    world.sh("cargo generate-lockfile --offline").assert_ok();
    world
}

fn library(source: &str) -> World {
    package("", &[("src/lib.rs", source)])
}

fn command(world: &World, arguments: &[&str]) -> Command {
    let mut command = world.command(binary("target-contracts"));
    command.args(arguments);
    command
}

#[track_caller]
fn harness(world: &World, arguments: &[&str]) -> Outcome {
    world.run(command(world, arguments))
}

fn latest(world: &World) -> PathBuf {
    world.path(LATEST).canonicalize().unwrap()
}

fn kept(world: &World, name: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(latest(world).join(name)).unwrap()).into_owned()
}

fn trace(world: &World) -> Value {
    world.read_json(latest(world).join("trace.json"))
}

/// `NAME STATUS` for each test in the latest trace.
fn verdicts(world: &World) -> Vec<String> {
    let describe = |test: &Value| format!("{} {}", test["name"].as_str().unwrap(), test["status"].as_str().unwrap());
    trace(world)["tests"].as_array().unwrap().iter().map(describe).collect()
}

/// `NAME ELEMENT…` for each case in the latest JUnit report, as a strict parser reads it.
fn junit(world: &World) -> Vec<String> {
    let mut python = world.command("python3");
    let script = "import sys, xml.etree.ElementTree as x\n\
                  for case in x.parse(sys.argv[1]).iter('testcase'): print(case.get('name'), *(e.tag for e in case))";
    python.args(["-c", script, &format!("{LATEST}/junit.xml")]);
    world.run(python).assert_ok().stdout.lines().map(str::to_owned).collect()
}

#[track_caller]
fn assert_counts(outcome: &Outcome, counts: &str) {
    assert_eq!(outcome.stdout.lines().last(), Some(counts), "\n{outcome:?}");
}
