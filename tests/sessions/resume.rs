use std::fs;

use crate::support::*;

/// A pursuit that paused with one of its two files written.
fn half_done(world: &World) -> Outcome {
    world.script(&plan(["b.txt exists"]), [write("a.txt", "a"), write("b.txt", "b")]);
    world
        .pursue(&["--allow-write", "--check", "test -f a.txt -a -f b.txt", "--max-steps", "1"])
        .assert_ends(exit::PAUSED)
}

#[test]
fn a_child_inherits_history_tasks_and_workspace_but_no_grant() {
    let world = World::new();
    let parent = half_done(&world);
    let before = parent.transcript();
    world.set("SESSION", parent.session_id());

    world.sh("cd / && jeden resume $SESSION --max-steps 1 --json").assert_open().assert_says("--allow-write");
    assert!(!world.exists("b.txt"));
    world.endpoint.script("execution", [write("b.txt", "b"), done()]);
    let child = world.sh("cd / && jeden resume $SESSION --allow-write --json").assert_complete();

    assert_eq!(world.read("b.txt"), "b");
    assert_eq!(child.json()["requests"].as_array().unwrap().len(), 1);
    assert_eq!(world.endpoint.seen("intake").len(), 1);
    assert_contains(&world.endpoint.last("execution").tool_results()[0], "a.txt");
    assert_ne!(child.session_id(), parent.session_id());
    assert_eq!(parent.transcript(), before);
}

#[test]
fn the_word_continue_adds_no_request_to_open_work() {
    let world = World::new();
    let parent = half_done(&world).session_id();
    let child = world.jeden(&["resume", &parent, "continue", "--allow-write", "--json"]).assert_complete();
    assert_eq!((child.json()["requests"].as_array().unwrap().len(), world.endpoint.seen("intake").len()), (1, 1));
}

#[test]
fn a_session_copied_to_another_machine_continues_there() {
    let (old, new) = (World::new(), World::new());
    let parent = half_done(&old);
    new.set("FROM", parent.session()).set("TREE", &old.workspace);
    new.sh(r#"cp -r "$FROM" ../saved && cp "$TREE/a.txt" ."#).assert_ok();
    fs::remove_dir_all(&old.workspace).unwrap();
    fs::remove_dir_all(&old.home).unwrap();

    new.script(&plan(["b.txt exists"]), [write("b.txt", "b")]);
    new.jeden(&["resume", "../saved", "--allow-write"]).assert_code(exit::USAGE).assert_says("--cwd");
    let child = new.jeden(&["resume", "../saved", "--cwd", ".", "--allow-write", "--json"]).assert_complete();
    assert_eq!(child.json()["assurance"], "checked");
    assert_eq!(new.endpoint.stages(), ["execution", "execution", "review"]);
}

#[test]
fn a_running_session_is_not_resumed_and_a_killed_one_lists_as_interrupted() {
    let world = World::new();
    world.script(&plan(["a.txt exists"]), [silence()]);
    let running = world.spawn_pursuit(&[]);
    world.endpoint.wait_for("execution", 1);
    let listed = || world.jeden(&["sessions", "--json"]).json()["sessions"][0].clone();
    assert_eq!(listed()["status"], "running");
    world.jeden(&["resume", listed()["id"].as_str().unwrap()]).assert_code(exit::USAGE).assert_says("locked");
    running.stop(Signal::KILL);
    assert_eq!(listed()["status"], "interrupted");
}

#[test]
fn retained_work_is_paused_resumed_and_continued_by_revision() {
    let world = World::new();
    world.set("SESSION", half_done(&world).session_id());
    let list = || world.sh("jeden todo list --session $SESSION --json").assert_ok().json();
    world.set("REVISION", list()["revision"].to_string());
    world
        .sh(r#"jeden todo pause r1 --session $SESSION --revision $REVISION --reason "Pause this request""#)
        .assert_ok();
    assert_eq!(list()["requests"][0]["status"], "paused");
    world.set("REVISION", list()["revision"].to_string());
    world
        .sh(r#"jeden todo resume r1 --session $SESSION --revision $REVISION --reason "Resume this request""#)
        .assert_ok();
    world.sh("jeden todo continue --session $SESSION --allow-write").assert_ok();
    assert_eq!(list()["complete"], true);
}

#[test]
fn the_todo_command_steers_the_same_work() {
    let world = World::new();
    half_done(&world);
    world.jeden(&["run", "/todo cancel tl"]).assert_code(exit::USAGE);
    world.jeden(&["run", "/todo pause r1 Lunch"]).assert_ok().assert_says("paused");
    world.jeden(&["run", "/todo resume"]).assert_ok();
    let answered = world.jeden(&["run", "/todo answer In lower case", "--json"]).assert_ok().json();
    assert_eq!(answered["requests"][0]["answers"], json!(["In lower case"]));
    world.jeden(&["run", "/todo continue", "--allow-write", "--json"]).assert_complete();
}
