use super::*;

#[test]
fn a_background_child_neither_holds_a_step_nor_outlives_the_run() {
    let world = after([]);
    let (sleep, marker) = endless(&world);
    world
        .endpoint
        .first("execution", [shell(&format!("{sleep} & echo one")), shell(&format!("setsid {sleep} & echo two"))]);
    world.pursue(BOTH).assert_complete();
    let results = world.endpoint.last("execution").tool_results();
    assert!(results[0].contains("one") && results[1].contains("two"), "{results:?}");
    assert!(!is_alive(&marker));
}

#[test]
fn a_time_limit_ends_the_whole_tree_and_keeps_the_output() {
    let world = after([]);
    let (sleep, marker) = endless(&world);
    let command = format!("trap '' TERM; echo began-$((6*7)); sh -c \"{sleep}; true\"");
    world.endpoint.first("execution", [call("run_command", json!({"command": command, "timeoutMs": 2000}))]);
    world.pursue(BOTH).assert_complete();
    assert_contains(&world.endpoint.last("execution").tool_results()[0], "began-42");
    assert!(!is_alive(&marker));
}

#[test]
fn nothing_waits_for_input_a_pager_or_an_editor() {
    let world = after([shell("cat; echo read-$((6*7))"), shell("git -p log"), shell("git commit --allow-empty")]);
    let (sleep, _) = endless(&world);
    let blocking = format!("{sleep} #");
    world
        .git_init()
        .sh(&format!("git config core.pager \"{blocking}\" && git config core.editor \"{blocking}\""))
        .assert_ok();
    world.set("PAGER", &blocking).set("EDITOR", &blocking).set("GIT_EDITOR", &blocking);
    // jeden's own input stays open and silent too.
    world.spawn_pursuit(BOTH).wait().assert_complete();
    let results = world.endpoint.last("execution").tool_results();
    assert!(results[0].contains("read-42") && results[1].contains("Start"), "{results:?}");
}

#[test]
fn a_flood_of_output_stays_out_of_the_request_and_the_ledger() {
    let world =
        after([shell("echo first-$((6*7)); head -c 20000000 /dev/zero | tr '\\0' x; echo; echo last-$((6*7))")]);
    let outcome = world.pursue(BOTH).assert_complete();
    let request = world.endpoint.last("execution");
    assert!(request.raw.len() < 64_000 && outcome.transcript().len() < 128_000);
    assert!(request.text().contains("first-42") && request.text().contains("last-42"));
}
