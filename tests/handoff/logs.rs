//! Files in the workspace that change under the work without being part of it.

use super::*;

fn fixing() -> World {
    let world = plain();
    world.script(&plan(["the state is fixed"]), [read("state.txt"), write("state.txt", "fixed")]);
    world
}

fn pursue(world: &World, redirection: &str) {
    // The pause is for a `tee` on a busy machine.
    world
        .sh(&format!("(sleep 0.5; jeden pursue 'Fix it' --check '{CHECK}' --allow-write --json) {redirection}"))
        .assert_ok();
}

#[test]
fn a_log_in_the_workspace_is_no_part_of_the_work() {
    for redirection in
        ["> run.log 2>&1", "> result.json 2>> run.log", "2>&1 | tee run.log", "2>&1 | cat | cat > run.log"]
    {
        let world = fixing();
        pursue(&world, redirection);
        assert!(world.read("run.log").contains("review"), "{redirection}: {}", world.read("run.log"));
        assert_eq!(world.endpoint.seen("review").len(), 1, "{redirection}");
        assert_eq!(world.jeden(&["diff", "--files"]).stdout, "modified state.txt\n", "{redirection}");
        world.jeden(&["verify", world.sessions()[0].join("receipt-r1.json").to_str().unwrap()]).assert_ok();
    }
}

#[test]
fn a_file_that_a_pipeline_only_reads_stays_part_of_the_work() {
    let world = fixing();
    pursue(&world, "2>&1 | cat 3< state.txt");
    assert_eq!(world.jeden(&["diff", "--files"]).stdout, "modified state.txt\n");
}

#[test]
fn a_file_that_somebody_else_keeps_writing_is_named() {
    let world = fixing();
    let (log, plan) = (world.path("server.log"), plan(["the state is fixed"]));
    let review = move |shown: &Request| {
        std::fs::write(&log, format!("{:?}", shown.received)).unwrap();
        say(approval(&plan, &shown.observations()))
    };
    world.endpoint.script("review", [step(review)]);
    world.pursue(&["--check", CHECK, "--allow-write"]).assert_code(exit::BLOCKED).assert_says("in a row: server.log");
    assert_eq!(world.endpoint.seen("review").len(), 2);
}
