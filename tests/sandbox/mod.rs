//! What a model's commands may touch, at each level, and that none outlives jeden.
#![cfg(target_os = "linux")]

mod limits;
mod redirects;
mod views;

use std::path::{Path, PathBuf};

use crate::support::*;

const GRANTS: [&str; 2] = ["--allow-write", "--allow-command"];
const FIX: &str = "echo fixed > state.txt";
const FIXED: &str = "grep -q fixed state.txt";

/// The executor runs this line, and the pursuit completes.
fn run_line(world: &World, line: &str, flags: &[&str]) -> Outcome {
    world.script(&plan(["ran exists"]), [shell(&format!("{line}; touch ran"))]);
    world.pursue(&[&GRANTS[..], flags].concat()).assert_complete()
}

/// Writes `../contract.json`, which asks for this check to pass.
fn contract(world: &World, check: &str) {
    let criterion = json!({"text": "it passes", "check": {"command": check}});
    world.given("../contract.json", json!({"tasks": [{"text": "Fix it", "criteria": [criterion]}]}).to_string());
}

/// An outside executor does the work in one round, and the check alone decides.
fn gate(world: &World, executor: &str, check: &str, flags: &[&str]) -> Outcome {
    contract(world, check);
    let pursuit = ["pursue", "--json", "--contract", "../contract.json", "--no-review", "--max-rounds", "1"];
    world.jeden(&[&pursuit[..], &["--executor", executor], flags].concat())
}

fn every_level() -> impl Iterator<Item = World> {
    ["mounts", "landlock", "none"].into_iter().map(|level| {
        // Shown if the test fails.
        println!("at level {level}");
        let world = World::new();
        world.set("JEDEN_SANDBOX", level).given("state.txt", "broken\n");
        world
    })
}

fn enforcing() -> impl Iterator<Item = World> {
    every_level().take(2)
}

#[test]
fn commands_write_only_where_they_may() {
    for world in enforcing() {
        world.given("../granted/old", "");
        let line = "touch ~/.profile ../beside ../granted/new ~/.cache/new ~/.jeden/hooks.json; mktemp > made";
        run_line(&world, line, &["--writable", "../granted", "--require-sandbox"]);
        assert!(world.exists("../granted/new") && world.home.join(".cache/new").exists());
        assert!(
            !world.exists("../beside")
                && !world.exists("../home/.profile")
                && !world.exists("../home/.jeden/hooks.json")
        );
        assert!(!world.exists(world.read("made").trim()), "the temporary folder is private, and gone");
    }
}

#[test]
fn neither_commands_nor_checks_reach_the_record_the_key_or_the_credentials() {
    let peek = "cat ~/.jeden/sessions/*/*.json* ~/.jeden/signing_key ~/.jeden/.env; env";
    for world in enforcing() {
        run_line(&world, "true", &[]);
        world
            .set("OPENAI_API_KEY", "sk-made-up-for-this-test")
            .given("../home/.jeden/.env", "BRAMA_TOKEN=made-up-token\n");
        let check = format!("({peek}) | grep -E 'session_started|PRIVATE KEY|made-up'; test $? = 1");
        run_line(&world, &format!("({peek}) > seen"), &["--check", &check]);
        assert_contains(world.read("seen"), "PATH=");
        ["session_started", "PRIVATE KEY", "made-up"]
            .iter()
            .for_each(|secret| assert_lacks(world.read("seen"), secret));
    }
}

#[test]
fn the_network_is_on_unless_it_is_turned_off() {
    for world in enforcing() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let connect =
            format!("bash -c ': </dev/tcp/127.0.0.1/{}'; echo $? > status", server.local_addr().unwrap().port());
        for (flags, status) in [(&[][..], "0\n"), (&["--no-network"], "1\n")] {
            run_line(&world, &connect, flags);
            assert_eq!(world.read("status"), status);
        }
    }
}

#[test]
fn without_a_sandbox_jeden_warns_once_or_refuses_if_told_to() {
    let world = World::new();
    world.set("JEDEN_SANDBOX", "none");
    for flag in ["--require-sandbox", "--no-network"] {
        world.pursue(&[flag, "--allow-command"]).assert_code(exit::USAGE).assert_says(flag);
    }
    assert!(world.sessions().is_empty());
    assert_eq!(run_line(&world, "true", &["--check", "test -e ran"]).stderr.matches("no sandbox").count(), 1);
    world.set("JEDEN_SANDBOX", "strong").pursue(&[]).assert_code(exit::USAGE).assert_says("landlock");
}

#[test]
fn no_process_outlives_a_killed_jeden() {
    for level in ["mounts", "landlock", "none"] {
        let world = World::new();
        let sleeper = format!("sleep 600.{}", fastrand::u32(1_000_000..));
        let line = format!("(trap '' TERM; setsid {sleeper} &); touch ready; {sleeper}");
        world.set("JEDEN_SANDBOX", level).script(&plan(["it runs"]), [shell(&line)]);
        let running = world.spawn_pursuit(&GRANTS);
        world.wait_for_file("ready");
        assert!(is_alive(&sleeper));
        running.stop(Signal::KILL);
        wait_until("the command is gone", || !is_alive(&sleeper));
    }
}
