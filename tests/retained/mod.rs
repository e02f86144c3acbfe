//! Work that outlives an invocation, and the operator's hold on it.

use std::sync::{Arc, Barrier};

use crate::support::*;

fn two_tasks() -> Value {
    json!({"tasks": [{"text": "A", "criteria": ["a.txt exists"]}, {"text": "B", "criteria": ["b.txt exists"]}]})
}

/// Paused at its step limit, with a.txt written and b.txt to come.
fn half_done() -> (World, Outcome) {
    let world = World::new();
    world.script(&two_tasks(), [write("a.txt", "a"), write("b.txt", "b")]);
    let outcome = world.pursue(&["--allow-write", "--max-steps", "1"]).assert_ends(exit::PAUSED);
    (world, outcome)
}

fn todo(world: &World, arguments: &[&str]) -> Outcome {
    world.jeden(&[&["todo"], arguments, &["--json"]].concat())
}

/// A pursuit whose first step waits until the barrier is passed.
fn held_pursuit(world: &World) -> (Running, Arc<Barrier>) {
    let barrier = Arc::new(Barrier::new(2));
    let gate = barrier.clone();
    let held = step(move |_| {
        gate.wait();
        write("a.txt", "a")
    });
    world.script(&two_tasks(), [held, write("b.txt", "b")]);
    let running = world.spawn_pursuit(&["--allow-write"]);
    world.endpoint.wait_for("execution", 1);
    (running, barrier)
}

#[test]
fn continuing_keeps_the_plan_the_conversation_and_what_was_read() {
    let (world, first) = half_done();
    world.endpoint.first("execution", [write("a.txt", "again")]);
    let second = world.continue_work(&["--allow-write"]).assert_complete();

    assert_eq!((second.session_id(), world.endpoint.seen("intake").len()), (first.session_id(), 1));
    let seen = world.endpoint.seen("execution");
    assert!(seen[1].messages().starts_with(seen[0].messages()));
    assert_eq!(world.read("a.txt"), "again");

    let calls = world.endpoint.requests().len();
    assert_eq!(world.continue_work(&[]).assert_complete().json(), second.json());
    assert_eq!(world.endpoint.requests().len(), calls);
}

#[test]
fn grants_are_not_remembered() {
    let (world, _) = half_done();
    assert_contains(world.continue_work(&[]).assert_ends(exit::BLOCKED).blocker(), "--allow-write");
    assert!(!world.exists("b.txt"));
}

#[test]
fn a_pause_holds_until_it_is_lifted_at_the_current_revision() {
    let (world, first) = half_done();
    let revision = first.json()["revision"].to_string();
    let paused = todo(&world, &["pause", "r1", "--revision", &revision, "--reason", "Freeze week"]).assert_ok();
    assert_contains(world.continue_work(&["--allow-write"]).assert_ends(exit::PAUSED).blocker(), "Freeze week");
    assert_eq!(world.endpoint.seen("execution").len(), 1);

    todo(&world, &["resume", "r1", "--revision", &revision]).assert_code(exit::USAGE).assert_says("stale");
    assert_eq!(todo(&world, &["list"]).assert_ok().json(), paused.json());
    todo(&world, &["resume", "r1", "--revision", &paused.json()["revision"].to_string()]).assert_ok();
    world.continue_work(&["--allow-write"]).assert_complete();
}

#[test]
fn cancelled_work_is_never_complete() {
    for target in ["r1", "t2"] {
        let (world, _) = half_done();
        todo(&world, &["cancel", target, "--reason", "Not needed"]).assert_ok();
        world.continue_work(&["--allow-write"]).assert_ends(exit::CANCELLED);
        todo(&world, &["resume", target]).assert_code(exit::USAGE).assert_says("is cancelled");
    }
}

#[test]
fn a_paused_task_waits_while_the_others_are_verified() {
    let (world, _) = half_done();
    todo(&world, &["pause", "t2"]).assert_ok();
    let tasks = world.continue_work(&["--allow-write"]).assert_ends(exit::PAUSED).json()["tasks"].clone();
    assert_eq!((&tasks[0]["status"], &tasks[1]["status"]), (&json!("done"), &json!("paused")));

    todo(&world, &["resume"]).assert_ok();
    world.continue_work(&["--allow-write"]).assert_complete();
}

#[test]
fn a_running_pursuit_obeys_another_process_at_its_next_step() {
    for (action, code) in [("pause", exit::PAUSED), ("cancel", exit::CANCELLED)] {
        let world = World::new();
        let (running, barrier) = held_pursuit(&world);
        todo(&world, &[action, "r1", "--reason", "Stop there"]).assert_ok();
        barrier.wait();

        assert_contains(running.wait().assert_ends(code).blocker(), "Stop there");
        assert_eq!((world.endpoint.seen("execution").len(), world.exists("b.txt")), (1, false));
    }
}

#[test]
fn a_second_runner_is_kept_out_but_may_look() {
    let world = World::new();
    let (running, barrier) = held_pursuit(&world);
    world.continue_work(&["--allow-write"]).assert_ends(exit::USAGE).assert_says("another jeden is running it");
    assert_eq!(todo(&world, &["list"]).assert_ok().json()["status"], "running");
    barrier.wait();
    running.wait().assert_complete();
}

#[test]
fn the_transcript_is_the_truth_and_damage_to_it_is_located() {
    let (world, first) = half_done();
    let (projection, transcript) = (first.session().join("completion.json"), first.session().join("transcript.jsonl"));
    let honest = world.read(&projection);
    world.given(&projection, honest.replace("\"paused\"", "\"complete\""));
    assert_eq!(todo(&world, &["list"]).assert_ok().json()["status"], "paused");
    assert_eq!(world.read(&projection), honest);

    let text = first.transcript();
    let damaged = text.replacen("Do the work", "Do no work!", 1);
    world.given(&transcript, &damaged);
    let second_line = text.find('\n').unwrap() + 1;
    world
        .continue_work(&[])
        .assert_ends(exit::FAILED)
        .assert_says(&format!("transcript.jsonl is damaged at byte {second_line}"));
    assert_eq!(world.read(&transcript), damaged);
}

#[test]
fn each_workspace_has_its_own_latest_session() {
    let (world, first) = half_done();
    world.given("../other/file", "").script(&question("it answers"), []);
    let other = world.pursue(&["--cwd", "../other"]).assert_complete();
    assert_eq!(todo(&world, &["list"]).session_id(), first.session_id());
    assert_eq!(todo(&world, &["list", "--cwd", "../other"]).session_id(), other.session_id());
}
