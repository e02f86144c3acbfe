//! What a kill leaves goes with the next invocation, and nothing else does.

use super::*;

const LISTING: &str = "ls ../tmp | wc -l; ls -d ~/.jeden/sessions/*/views | wc -l";

#[test]
fn views_and_temporary_folders_go_once_their_process_has() {
    let world = project();
    world.script(&plan(["it is fixed"]), [shell("touch started; sleep 600")]);
    let running = world.spawn_pursuit(&["--allow-command", "--check", CHECK]);
    world.wait_for_file("started");
    world.given("../tmp/jeden-notes/mine", "").jeden(&["sessions"]).assert_ok();
    assert_eq!(world.sh(LISTING).stdout, "2\n1\n");

    running.stop(Signal::KILL);
    world.jeden(&["config", "list"]).assert_ok();

    assert_eq!(world.sh(LISTING).stdout, "1\n0\n");
    assert!(world.exists("../tmp/jeden-notes/mine"));
}

#[test]
fn the_copy_that_a_killed_baseline_made_goes() {
    let world = project();
    let running = world.spawn(&["baseline", "--check", "sleep 600"]);
    wait_until("the check runs", || running.stderr().contains("running"));
    running.stop(Signal::KILL);
    assert_ne!(world.sh("ls ../tmp").stdout, "");
    world.jeden(&["sessions"]).assert_ok();
    assert_eq!(world.sh("ls ../tmp").stdout, "");
}

#[test]
fn a_draft_goes_that_was_cut_off_before_the_first_stage() {
    let world = project();
    world.script(&plan(["it is fixed"]), [shell("true")]);
    let draft =
        world.pursue(&["--allow-command", "--max-steps", "1"]).assert_open().session().join("extensions.json.new");
    // A pipe that nobody reads holds jeden at the moment of that write.
    world.set("DRAFT", &draft).sh("mkfifo $DRAFT").assert_ok();
    let running = world.spawn(&["todo", "continue", "--allow-command"]);
    wait_until("the session is noted", || world.sh("test -s ~/.jeden/running/*/chore.json").code == 0);
    running.stop(Signal::KILL);

    world.jeden(&["sessions"]).assert_ok();
    assert!(!draft.exists());
}

#[test]
fn the_half_made_record_of_a_worktree_goes_and_the_users_own_stay() {
    let world = project();
    world.git_init().sh("git worktree add -q ../on-a-stick && mv ../on-a-stick ../unplugged").assert_ok();
    let stalling = r#"#!/bin/sh
        case "$*" in *"worktree add"*) mkdir .git/worktrees/half-made; exec sleep 600;; esac
        PATH=${PATH#*:} exec git "$@""#;
    let search = format!("{}:{}", world.root.join("bin").display(), std::env::var("PATH").unwrap());
    world.given_executable("../bin/git", stalling).set("PATH", search);
    let running = world.spawn(&handing(FIX, &["--isolate"]));
    world.wait_for_file(".git/worktrees/half-made");
    running.stop(Signal::KILL);

    world.jeden(&["sessions"]).assert_ok();
    assert_eq!(world.sh("ls .git/worktrees").stdout, "on-a-stick\n");
}
