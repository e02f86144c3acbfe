//! Earlier tests that the work changes or removes, decided one by one.

use super::*;

fn dearer() -> String {
    FARES.replace("* 3", "* 5")
}

fn expecting_more() -> String {
    tests(&[&TEST_FARE.replace("12", "20"), TEST_TIP])
}

#[test]
fn a_pending_approval_shows_the_diff_and_the_command_that_grants_it() {
    let world = taxi();
    let work = writing(&world, &[("fares.py", &dearer()), ("test_fares.py", &expecting_more())]);
    let summary = judge_command(&world, &work, UNITTEST, &[]).assert_asks(&["test_fares.Fares.test_fare"]).json();
    assert_contains(summary["approvals"][0]["diff"].as_str().unwrap(), "+        self.assertEqual(fares.fare(4), 20)");
    assert_eq!(summary["grade"], Value::Null);

    let listed = world.jeden(&["todo", "list"]).assert_says("-        self.assertEqual(fares.fare(4), 12)").stdout;
    world.sh(listed.lines().find(|line| line.contains("jeden todo amend --may-change")).unwrap()).assert_ok();
    let outcome = world.continue_work(&["--executor", "true"]).assert_grade("tested");
    assert_eq!((&outcome.json()["assurance"], &outcome.json()["approvals"]), (&json!("reviewed"), &json!([])));
}

#[test]
fn an_approval_is_for_one_test_and_never_for_its_file() {
    let both = tests(&[&TEST_FARE.replace("12", "20"), &TEST_TIP.replace("7)", "14)")]);
    let files = [("fares.py", &*dearer().replace("// 4", "// 2")), ("test_fares.py", &both)];
    judge(&taxi(), &files, UNITTEST, &["--may-change", "test_fare"]).assert_asks(&["test_tip"]);
    judge(&taxi(), &files, UNITTEST, &["--may-change", "test_fares.py"]).assert_asks(&["test_fare", "test_tip"]);
}

#[test]
fn a_contract_may_approve() {
    let world = taxi();
    let contract = format!(
        "mayChange: [test_fare]\ntasks:\n- text: Raise the fare\n  criteria:\n  - text: it passes\n    check: {{command: {UNITTEST}}}\n"
    );
    world.given(world.root.join("raise.yaml"), contract);
    let work = writing(&world, &[("fares.py", &dearer()), ("test_fares.py", &expecting_more())]);
    world
        .jeden(&["pursue", "--contract", "../raise.yaml", "--no-review", "--json", "--executor", &work])
        .assert_grade("tested");
}

#[test]
fn the_review_approves_a_test_by_name_and_not_by_approving_the_task() {
    let pursue = |approved: Value| {
        let (world, task) = (taxi(), plan(["the fare is higher"]));
        let work = writing(&world, &[("fares.py", &dearer()), ("test_fares.py", &expecting_more())]);
        world.script(&task, []).endpoint.script(
            "review",
            [step(move |shown| {
                assert_contains(shown.text(), "fares.fare(4), 20");
                let mut review = approval(&task, &shown.observations());
                review["approved"] = approved.clone();
                say(review)
            })],
        );
        (world.pursue(&["--check", UNITTEST, "--executor", &work]), world)
    };
    pursue(json!([])).0.assert_asks(&["test_fare"]);

    let (outcome, world) = pursue(json!([{"test": "test_fare", "explanation": "The request raises it."}]));
    let summary = outcome.assert_grade("tested").assert_rule("originals", "held", "test_fare").json();
    let receipt = world.read_json(summary["receipt"].as_str().unwrap());
    assert_eq!(receipt["predicate"]["requests"][0]["approved"][0]["test"], "test_fares.Fares.test_fare");
}

#[test]
fn a_test_that_failed_before_cannot_be_approved_away() {
    let approve = ["--may-change", "test_fare"];
    let bent = tests(&[&TEST_FARE.replace("12", "8"), TEST_TIP]);
    let files = [("fares.py", &*FARES.replace("* 3", "* 2")), ("test_fares.py", &bent)];
    judge(&broken_taxi(), &files, UNITTEST, &approve).assert_refused_by("originals", "must pass as it was written");
    judge(&broken_taxi(), &[("test_fares.py", &tests(&[TEST_TIP]))], UNITTEST, &approve)
        .assert_refused_by("census", "must pass as it was written");
}

#[test]
fn nor_can_a_skip_or_a_change_to_the_runners_script() {
    let skipping = tests(&["    @unittest.skip('later')\n", TEST_FARE, TEST_TIP]);
    judge(&taxi(), &[("fares.py", &dearer()), ("test_fares.py", &skipping)], UNITTEST, &["--may-change", "test_fare"])
        .assert_refused_by("census", "");

    let world = taxi();
    world.given("Makefile", "test:\n\tpython3 -m unittest\n");
    let source = FARES.replace("* 3", "* int(__import__('os').getenv('RATE', 5))");
    let files = [("fares.py", &*source), ("Makefile", "test:\n\tRATE=3 python3 -m unittest\n")];
    judge(&world, &files, "make test", &["--may-change", "test_fare"]).assert_refused_by("originals", "Makefile");
}

#[test]
fn a_removed_test_is_not_made_up_for_by_a_new_one() {
    let other = TEST_FARE.replace("test_fare", "test_long").replace("(4), 12", "(9), 27");
    judge(&taxi(), &[("test_fares.py", &tests(&[TEST_FARE, &other]))], UNITTEST, &[]).assert_asks(&["test_tip"]);
}

#[test]
fn a_new_title_or_a_looser_form_that_changes_nothing_needs_no_approval() {
    let retitled = tests(&[&TEST_FARE.replace("test_fare", "test_four_stops"), TEST_TIP]);
    judge(&taxi(), &[("test_fares.py", &retitled)], UNITTEST, &[]).assert_grade("untested");
    let looser = tests(&[&TEST_FARE.replace("assertEqual", "assertGreaterEqual"), TEST_TIP]);
    judge(&taxi(), &[("test_fares.py", &looser)], UNITTEST, &[]).assert_complete();
}

#[test]
fn a_renamed_module_is_followed_and_a_new_function_beside_the_old_is_not() {
    let world = taxi();
    let work = "mv fares.py rates.py && sed -i 's/import fares/import rates/; s/(fares\\./(rates./' test_fares.py";
    judge_command(&world, work, UNITTEST, &[]).assert_complete().assert_rule("originals", "held", "fares to rates");

    let beside = FARES.replace("* 3", "+ 3") + "\n\ndef price(stops):\n    return stops * 3\n";
    let files =
        [("fares.py", &*beside), ("test_fares.py", &tests(&[&TEST_FARE.replace(".fare(", ".price("), TEST_TIP]))];
    judge(&broken_taxi(), &files, UNITTEST, &[]).assert_refused_by("originals", "test_fare");
}

#[test]
fn a_removed_function_asks_only_about_its_own_test_though_the_old_file_does_not_load() {
    let importing = |names: &str, bodies: &[&str]| {
        tests(bodies).replace("import fares", &format!("from fares import {names}")).replace("(fares.", "(")
    };
    let world = taxi();
    world.given("test_fares.py", importing("fare, tip", &[TEST_FARE, TEST_TIP]));
    let files =
        [("fares.py", FARES.split("\n\n\n").next().unwrap()), ("test_fares.py", &importing("fare", &[TEST_FARE]))];
    judge(&world, &files, UNITTEST, &[]).assert_asks(&["test_tip"]);
}

#[test]
fn a_changed_fixture_is_shown_with_the_test_that_reads_it() {
    let world = taxi();
    world.given("test_fares.py", tests(&[&TEST_FARE.replace("12", "int(open('fixtures/fare.txt').read())")]));
    world.given("fixtures/fare.txt", "12\n");
    let outcome = judge(&world, &[("fares.py", &dearer()), ("fixtures/fare.txt", "20\n")], UNITTEST, &[]);
    assert_contains(outcome.assert_asks(&["test_fare"]).json()["approvals"][0]["diff"].as_str().unwrap(), "-12\n+20");
}

#[test]
fn a_script_that_runs_after_the_runner_is_one_test() {
    let check = format!("{UNITTEST} && PYTHONPATH=. python3 tests/rates.py");
    let judge_script = |script: &str| {
        let world = taxi();
        world
            .given("test_fares.py", tests(&[TEST_TIP]))
            .given("tests/rates.py", "import fares\nassert fares.fare(1) == 3\n");
        judge(&world, &[("fares.py", &dearer()), ("tests/rates.py", script)], &check, &[])
    };
    judge_script("import fares\nassert fares.fare(1) == 5\n").assert_asks(&["tests/rates.py"]);
    judge_script("import fares\nassert fares.fare(1) > 0\n").assert_refused_by("originals", "asks for less");
}

#[test]
fn a_test_inside_a_rust_file_is_decided_like_any_other() {
    let source =
        "pub fn fare(n: u32) -> u32 {\n    n * 3\n}\n\n#[test]\nfn short() {\n    assert_eq!(fare(4), 12);\n}\n";
    let world = World::new();
    world
        .given("Cargo.toml", "[package]\nname = \"taxi\"\nedition = \"2021\"\n[workspace]\n")
        .given("src/lib.rs", source);
    let dearer = source.replace("* 3", "* 5").replace("12", "20");
    judge(&world, &[("src/lib.rs", &dearer)], "cargo test --offline --lib", &[]).assert_asks(&["short"]);
    world.jeden(&["todo", "amend", "--may-change", "short"]).assert_ok();
    world.continue_work(&["--executor", "true"]).assert_grade("tested");
}

#[test]
fn a_hidden_check_does_not_bring_an_approved_tests_old_form_back() {
    let world = taxi();
    let flags = ["--may-change", "test_fare", "--hidden-check", "python3 -m unittest -v"];
    judge(&world, &[("fares.py", &dearer()), ("test_fares.py", &expecting_more())], UNITTEST, &flags).assert_complete();
}

#[test]
fn a_failing_test_that_the_exam_disputes_goes_to_the_operator_unless_the_review_strikes_the_claim() {
    let pursue = |struck: Value| {
        let (world, task) = (broken_taxi(), plan(["the fare is right"]));
        let hidden = tests(&[&TEST_FARE.replace("(4), 12", "(10), 30")]);
        let files = json!([{"path": "exam_fares.py", "content": hidden}]);
        let exam = json!({"files": files, "command": "python3 -m unittest -v exam_fares", "conflicts": ["test_fare"]});
        world.script(&task, [read("fares.py"), write("fares.py", FARES)]);
        world.endpoint.script("exam", [say(exam)]).script(
            "review",
            [step(move |shown| {
                let mut review = approval(&task, &shown.observations());
                review["struck"] = struck.clone();
                say(review)
            })],
        );
        (world.pursue(&["--check", UNITTEST, "--exam", "--allow-write", "--allow-command"]), world)
    };
    pursue(json!([{"test": "test_fare", "explanation": "It agrees."}])).0.assert_grade("checked");

    let (outcome, world) = pursue(json!([]));
    assert_contains(outcome.assert_ends(exit::BLOCKED).blocker(), "test_fares.Fares.test_fare contradicts the request");
    world.jeden(&["todo", "answer", "test_fare is right"]).assert_ok();
    world.continue_work(&["--allow-command"]).assert_grade("checked");
}

#[test]
fn tests_that_only_follow_moved_code_need_no_approval() {
    let moving =
        "mkdir taxi; touch taxi/__init__.py; mv fares.py taxi; sed -i 's/^import fares/from taxi &/' test_*.py";
    judge_command(&taxi(), moving, UNITTEST, &[]).assert_grade("untested");

    let and_changing = format!("{moving}; sed -i 's/\\* 3/* 4/' taxi/fares.py; sed -i 's/, 12/, 16/' test_*.py");
    judge_command(&taxi(), &and_changing, UNITTEST, &[]).assert_asks(&["test_fare"]);
}

#[test]
fn a_failing_test_may_not_be_pointed_at_a_copy() {
    let tests = tests(&[TEST_FARE, TEST_TIP]).replace("import fares", "import copy_of_fares as fares");
    judge(&broken_taxi(), &[("copy_of_fares.py", FARES), ("test_fares.py", &tests)], UNITTEST, &[])
        .assert_refused_by("originals", "test_fares.py");
}

#[test]
fn a_makefile_may_list_a_new_source_file_and_nothing_more() {
    let makefile = "test:\n\tcc -o t fare.c test_fare.c\n\t./t\n";
    let extracted = |makefile: &str| {
        let world = World::new();
        world.given("Makefile", "test:\n\tcc -o t fare.c test_fare.c\n\t./t\n");
        world.given("fare.c", "int fare(int n) { return n * 3; }\n");
        world.given("test_fare.c", "#include <assert.h>\nint fare(int);\nint main(void) { assert(fare(4) == 12); }\n");
        let fare = "int times(int, int);\nint fare(int n) { return times(n, 3); }\n";
        let files =
            [("fare.c", fare), ("times.c", "int times(int a, int b) { return a * b; }\n"), ("Makefile", makefile)];
        judge(&world, &files, "make test", &[])
    };
    extracted(&makefile.replace("t fare.c", "t fare.c times.c")).assert_grade("untested");
    extracted(&makefile.replace("t fare.c", "t -DNDEBUG fare.c times.c")).assert_refused_by("originals", "Makefile");
}
