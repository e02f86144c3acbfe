//! A command or a check that passes a limit is stopped, and the limit is named as the cause.

use super::*;

const GREEDY: &str = "python3 -c 'import time; held = b\"x\" * (200 << 20); time.sleep(600)'";
const CROWD: &str = "for n in $(seq 40); do setsid sleep 600 & done; wait";

fn limited() -> impl Iterator<Item = World> {
    every_level().inspect(|world| _ = world.configure(&json!({"sandbox": {"maxMemoryMb": 100, "maxProcesses": 20}})))
}

#[test]
fn the_model_is_told_which_limit_stopped_its_command() {
    for world in limited() {
        world.script(&plan(["ran exists"]), [shell(GREEDY), shell(CROWD), shell("sleep 0.2; touch ran")]);
        let transcript = world.pursue(&GRANTS).assert_complete().transcript();
        assert_contains(&transcript, "stopped at the limit of 100 MiB of memory");
        assert_contains(&transcript, "stopped at the limit of 20 processes");
        assert!(world.exists("ran"));
    }
}

#[test]
fn a_check_that_hits_a_limit_is_no_red_test_that_work_could_turn_green() {
    for world in limited() {
        let outcome = gate(&world, FIX, &format!("{FIXED} || {GREEDY}"), &[]).assert_ends(exit::FAILED);
        assert_contains(outcome.blocker(), "sandbox.maxMemoryMb");
        assert_eq!(world.read("state.txt"), "broken\n");
    }
}

#[test]
fn memory_that_processes_share_counts_once() {
    let world = limited().next().unwrap();
    let forks = "python3 -c 'import os, time; held = b\"x\" * (40 << 20); os.fork(); os.fork(); time.sleep(0.3)'";
    gate(&world, FIX, &format!("{forks} && {FIXED}"), &[]).assert_complete();
}
