use std::fs;

use super::*;
use crate::support::drills::{self, INTERRUPTED_CALL};

/// A pursuit that stopped at its first step, and its transcript's path.
fn paused(world: &World) -> (Outcome, std::path::PathBuf) {
    let outcome = world.pursue(&["--allow-write", "--max-steps", "1"]).assert_ends(exit::PAUSED);
    let transcript = outcome.session().join("transcript.jsonl");
    (outcome, transcript)
}

#[test]
fn pursuits_killed_at_random_points_lose_nothing_and_repeat_nothing() {
    let kills: usize = (0..12).map(|seed| drills::crash(seed).kills.len()).sum();
    assert!(kills >= 6, "only {kills} kills came in time");
}

#[test]
fn a_command_cut_short_by_a_signal_ends_with_jeden_and_is_not_run_again() {
    for signal in [Signal::KILL, Signal::TERM, Signal::INT] {
        let world = after([]);
        let (sleep, marker) = endless(&world);
        let first = ("run_command", json!({"command": format!("echo once >> effects; setsid {sleep}")}));
        world.endpoint.first("execution", [calls([first, ("run_command", json!({"command": "touch second"}))])]);
        let running = world.spawn_pursuit(BOTH);
        wait_until("the command runs", || is_alive(&marker));
        let stopped = running.stop(signal);
        if signal != Signal::KILL {
            let session = stopped.assert_ends(exit::INTERRUPTED).session();
            assert_eq!(world.read_json(session.join("completion.json"))["status"], "interrupted");
        }
        wait_until("the command is gone", || !is_alive(&marker));
        assert_eq!(world.jeden(&["todo", "list", "--json"]).json()["status"], "interrupted");

        world.continue_work(BOTH).assert_complete();
        assert_eq!((world.read("effects").as_str(), world.exists("second")), ("once\n", false));
        let resumed = &world.endpoint.seen("execution")[1];
        resumed.assert_paired();
        assert_contains(&resumed.tool_results()[0], INTERRUPTED_CALL);
    }
}

#[test]
fn a_signal_ends_a_silent_model_call_in_every_stage() {
    for stage in ["intake", "execution", "review"] {
        let world = after([]);
        world.endpoint.first(stage, [silence()]);
        let running = world.spawn_pursuit(WRITE);
        world.endpoint.wait_for(stage, 1);
        running.stop(Signal::INT).assert_ends(exit::INTERRUPTED);
        world.continue_work(WRITE).assert_complete();
    }
}

#[test]
fn a_torn_tail_is_left_alone_and_continued_in_a_child_each_time() {
    let world = after(exploring(2));
    let (mut outcome, mut transcript) = paused(&world);
    for flags in [&["--allow-write", "--max-steps", "1"][..], WRITE] {
        let mut torn = fs::read(&transcript).unwrap();
        torn.truncate(torn.len() - 20);
        fs::write(&transcript, &torn).unwrap();

        let child = world.continue_work(flags);
        assert_eq!(fs::read(&transcript).unwrap(), torn);
        assert_eq!(world.read_json(child.session().join("state.json"))["parent"], outcome.session_id());
        transcript = child.session().join("transcript.jsonl");
        outcome = child;
    }
    outcome.assert_complete();
    assert_eq!(world.endpoint.last("execution").tool_results().len(), 3);
}

#[test]
fn damage_before_the_tail_is_reported_with_file_and_offset_and_nothing_is_replaced() {
    let world = after(exploring(1));
    let (_, transcript) = paused(&world);
    let mut bytes = fs::read(&transcript).unwrap();
    let second_line = bytes.iter().position(|byte| *byte == b'\n').unwrap() + 1;
    bytes[second_line + 120] ^= 1;
    fs::write(&transcript, &bytes).unwrap();

    let outcome = world.continue_work(WRITE).assert_code(exit::FAILED);
    outcome.assert_says("transcript.jsonl").assert_says(&format!("at byte {second_line}"));
    assert_eq!((fs::read(&transcript).unwrap(), world.sessions().len()), (bytes, 1));
}

#[test]
fn an_unknown_session_is_one_json_error() {
    let outcome = World::new().jeden(&["resume", "made-up", "--json"]).assert_code(exit::USAGE);
    assert_contains(outcome.json().to_string(), "made-up");
}

#[test]
fn a_disk_that_fills_is_a_clear_failure_and_the_work_goes_on_afterwards() {
    let world = after(exploring(80));
    // A limit on file size fails a write half-way, as a full disk does.
    let mut command = world.command("sh");
    command.args(["-c", "ulimit -f 64; exec \"$0\" pursue Work --json --allow-write"]).arg(binary("jeden"));
    let message = world.run(command).assert_ends(exit::FAILED).blocker();
    assert_contains(&message, "transcript.jsonl");
    assert_contains(&message, "jeden todo continue");

    world.continue_work(WRITE).assert_complete();
    world.endpoint.last("execution").assert_paired();
}

#[test]
fn output_that_nobody_reads_any_more_does_not_stop_the_work() {
    let world = after(exploring(3));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = world.jeden_command(&["pursue", "Work", "--allow-write"]);
    let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    assert_eq!((status.code(), world.read("notes.txt").as_str()), (Some(0), "hello"));
}
