use super::*;

#[test]
fn with_no_flags_it_judges_committed_staged_and_loose_work_and_touches_nothing() {
    for level in ["mounts", "landlock", "none"] {
        let world = red();
        world.set("JEDEN_SANDBOX", level).given("committed.md", "one");
        commit(&world, "Begin");
        world.given("staged.md", "two").given("loose.md", "three").given("loans.py", FIXED);
        sh(&world, "git add staged.md");
        let before = fingerprint(&world);

        let summary = prove(&world, &[]).assert_complete().json();
        assert_eq!(summary["grade"], "checked", "under {level}");
        assert_eq!(fingerprint(&world), before, "under {level}");
        let changed = world.jeden(&["diff", "--files", "--session", summary["session"].as_str().unwrap()]).stdout;
        assert_eq!(changed, "added committed.md\nmodified loans.py\nadded loose.md\nadded staged.md\n");
    }
}

#[test]
fn its_receipt_names_both_ends_and_is_proved_again_where_the_base_is() {
    let world = red();
    commit(world.given("loans.py", FIXED), "Cap the fee");
    let receipt = prove(&world, &[]).assert_complete().json()["receipt"].as_str().unwrap().to_owned();
    let (statement, base) = (world.read_json(&receipt), sh(&world, "git rev-parse main"));
    assert_eq!(statement["subject"][0]["digest"]["gitTree"], sh(&world, "git rev-parse HEAD^{tree}"));
    assert_eq!(statement["predicate"]["requests"][0]["baseCommit"], base);
    let verified = world.jeden(&["verify", "--rerun", "--json"]).assert_ok().json();
    assert_eq!(verified["rerun"], json!({"by": "proof", "base": base}));

    sh(&world, r#"git clone -q --depth 1 "file://$PWD" ../shallow"#);
    let elsewhere = world.jeden(&["verify", &receipt, "--rerun", "--cwd", "../shallow"]);
    elsewhere.assert_ok().assert_says("the checks alone, because this clone lacks the base commit");
}

#[test]
fn a_rerun_finds_a_grade_that_the_base_no_longer_bears_out() {
    let world = branched(&[(".gitignore", "local\n"), ("state", "broken\n")]);
    world.given("state", "fixed\n");
    assert_eq!(grade(&world, &["--check", "test -e local || grep -q fixed state"]), "checked");
    world.given("local", "").jeden(&["verify", "--rerun"]).assert_code(exit::FAILED).assert_says("now graded untested");
}

#[test]
fn a_regression_is_refused_in_every_report() {
    let world = green();
    world.given("loans.py", WORSE);
    let refused = prove(&world, &["--junit", "out/junit.xml", "--summary", "out/pr.md"]).assert_ends(exit::BLOCKED);
    assert_contains(refused.blocker(), "test_short");
    assert_eq!(refused.json()["receipt"], Value::Null);
    assert_contains(world.read("out/junit.xml"), "<failure");
    assert_contains(world.read("out/pr.md"), "Not verified");
    assert_lacks(world.jeden(&["prove"]).assert_code(exit::BLOCKED).stdout, "jeden todo");
}

#[test]
fn a_new_expectation_waits_and_the_printed_command_approves_it() {
    let world = with_new_expectation();
    let waiting = world.jeden(&["prove", "--require", "untested"]).assert_code(exit::PAUSED);
    assert_contains(&waiting.stdout, "+        self.assertEqual(loans.fee(2), 8)");
    let command = waiting.stdout.lines().last().unwrap();
    assert_contains(command, "--may-change");
    world.sh(command).assert_ok();
}

#[test]
fn a_grade_below_the_required_one_and_a_time_limit_are_refusals() {
    let world = green();
    world.given("notes.md", "words");
    assert_eq!(grade(&world, &[]), "untested");
    assert_contains(prove(&world, &["--require", "checked"]).assert_ends(exit::BLOCKED).blocker(), "--require checked");
    let slow = prove(&world, &["--check", "sleep 100", "--timeout", "1s"]);
    assert_contains(slow.assert_ends(exit::BLOCKED).blocker(), "--timeout");
}

#[test]
fn a_change_chooses_neither_its_check_nor_its_settings() {
    let world = green();
    world.given("loans.py", WORSE).given("Makefile", "test:\n\ttrue\n");
    world.given(".jeden/config.json", "{ not even JSON").given(".jeden/hooks.json", "nor this");
    let refused = prove(&world, &[]).assert_ends(exit::BLOCKED).json();
    assert_contains(refused["requests"][0]["orders"]["checks"][0].as_str().unwrap(), "unittest");
}

#[test]
fn its_session_can_be_neither_undone_nor_continued_and_hides_no_pursuit() {
    let world = red();
    world.set("OPENAI_BASE_URL", world.endpoint.url() + "/v1").set("JEDEN_MODEL", "scripted/model");
    world.script(&plan(["notes.md exists"]), [write("notes.md", "by jeden")]);
    let pursuit = world.pursue(&["--allow-write"]).assert_complete().session_id();
    let proof = prove(world.given("loans.py", WORSE), &[]).assert_ends(exit::BLOCKED).session_id();

    for words in [&["undo", "--session"][..], &["todo", "continue", "--allow-write", "--session"], &["resume"]] {
        world.jeden(&[words, &[&proof]].concat()).assert_code(exit::USAGE).assert_says("run `jeden prove` again");
    }
    assert_eq!(world.jeden(&["undo", "--json"]).assert_ok().session_id(), pursuit);
    assert_eq!((world.read("loans.py").as_str(), world.exists("notes.md")), (WORSE, false));
}

#[test]
fn what_it_cannot_judge_gets_the_next_step_and_leaves_no_session() {
    let world = World::new();
    let refuses =
        |flags: &[&str], advice: &str| drop(prove(&world, flags).assert_ends(exit::USAGE).assert_says(advice));
    refuses(&[], "is in no git checkout");
    sh(&world, "git init -q -b odd");
    refuses(&[], "commit the starting point first");
    sh(&world, "git config user.name Test && git config user.email test@example.com");
    commit(world.given("a.txt", ""), "One");
    refuses(&[], "--base REF");
    refuses(&["--base", "gone"], "fetch it");
    refuses(&["--base=--all"], "fetch it");
    refuses(&["--base", "odd"], "--base HEAD~1");
    sh(&world, "git checkout -q --orphan other");
    commit(world.given("b.txt", ""), "Two");
    refuses(&["--base", "odd"], "shares no history");
    world.given("test_new.py", SHORT);
    refuses(&["--base", "HEAD"], "with --check");
    refuses(&["--base", "HEAD", "--check", "no-such-program"], "cannot start");
    refuses(&["--base", "HEAD", "--exam"], "--request");
    assert!(world.sessions().is_empty());
}

#[test]
fn its_own_log_reports_and_temporary_files_in_the_checkout_are_no_change() {
    let world = green();
    assert_eq!(world.sh("jeden prove --sarif found.sarif > proof.log 2>&1").code, exit::USAGE);
    assert_contains(world.read("proof.log"), "nothing has changed");
    world.set("TMPDIR", &world.workspace);
    world.given("notes.md", "words").sh("jeden prove --sarif found.sarif > proof.log && jeden verify").assert_ok();
}

#[test]
fn code_that_the_base_ignores_too_may_not_be_newly_needed_unless_a_tool_made_it() {
    let world = branched(&[("loans.py", BROKEN), ("test_loans.py", SHORT), (".gitignore", "rates.py\n")]);
    world.given("loans.py", "from rates import fee\n").given("rates.py", BROKEN);
    prove(&world, &[]).assert_code(exit::BLOCKED).assert_says("needs the work in rates.py");
    world.given("rates.py", format!("# Generated from rates.csv\n{BROKEN}"));
    prove(&world, &[]).assert_complete();
}
