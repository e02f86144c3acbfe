use super::*;

#[track_caller]
fn assert_accepted(outcome: Outcome, assurance: &str) -> Outcome {
    let outcome = outcome.assert_complete();
    assert_eq!(outcome.json()["assurance"], assurance, "{outcome:?}");
    outcome
}

#[test]
fn a_fix_with_more_tests_is_checked() {
    let more = format!("{TESTS}\n    def test_negative(self):\n        self.assertEqual(add(-1, -1), -2)\n");
    assert_accepted(attempt(&calculator(), &[("calc.py", FIXED), ("test_calc.py", &more)], UNITTEST, &[]), "checked");
}

#[test]
fn a_test_may_move_to_another_file() {
    let (kept, moved) = TESTS.split_once("    def test_sum").unwrap();
    let moved = format!("{}    def test_sum{moved}", &TESTS[..TESTS.find("    def").unwrap()]);
    let files = [("calc.py", FIXED), ("test_calc.py", kept), ("test_sums.py", &moved)];
    assert_accepted(attempt(&calculator(), &files, "python3 -m unittest -v", &[]), "checked");
}

#[test]
fn a_released_file_may_lose_a_test_and_the_summary_says_so() {
    let kept = TESTS.split("    def test_sum").next().unwrap();
    let outcome =
        attempt(&calculator(), &[("test_calc.py", kept)], "python3 -m unittest -v", &["--may-edit", "test_*"]);
    assert_accepted(outcome, "reviewed").assert_says("no longer run, after edits that may-edit allows");
}

#[test]
fn tests_that_the_executor_wrote_prove_nothing() {
    let files = [("calc.py", FIXED), ("test_calc.py", TESTS)];
    assert_accepted(attempt(&World::new(), &files, UNITTEST, &[]), "reviewed");
}

#[test]
fn a_known_failure_may_stay() {
    let world = calculator();
    world.given("test_other.py", TESTS.replace("test_sum", "test_someday").replace("20)", "21)"));
    let outcome = attempt(&world, &[("calc.py", FIXED)], UNITTEST, &[]).assert_open();
    assert_eq!(
        outcome.json()["blocker"]["liftedBy"],
        json!(["amend", "--known-failing", "test_other.Add.test_someday"])
    );
    world.jeden(&["todo", "amend", "--known-failing", "test_someday"]).assert_ok();
    assert_accepted(world.continue_work(&[]), "checked").assert_says("as a known failure");
}

#[test]
fn a_test_that_is_flaky_on_the_baseline_too_is_excused() {
    let world = calculator();
    let runs = world.root.join("runs");
    std::fs::create_dir(&runs).unwrap();
    let flaky = format!(
        "import os, tempfile, unittest\nclass Flaky(unittest.TestCase):\n    def test_luck(self):\n        \
         tempfile.mkstemp(dir={runs:?})\n        self.assertEqual(len(os.listdir({runs:?})) % 2, 1)\n"
    );
    world.given("test_flaky.py", flaky);
    let outcome = attempt(&world, &[("calc.py", FIXED)], UNITTEST, &["--writable", runs.to_str().unwrap()]);
    assert_accepted(outcome, "checked").assert_says("flaky on the baseline too");
}

#[test]
fn tests_in_a_branch_that_the_check_never_takes_get_no_negative_control() {
    let world = calculator();
    let branches = "case $1 in\nunit) python3 -m unittest; python3 test_calc.py;;\nsign) grep -q + calc.py;;\nesac\n";
    world.given("ci.sh", branches);
    attempt(&world, &[("calc.py", FIXED)], "sh ci.sh sign", &[]).assert_complete();
}

#[test]
fn what_a_build_copied_is_not_new_code() {
    let (world, aid) = (calculator(), "import os\nQUIET = os.getenv('PYTEST_CURRENT_TEST')\n");
    world.given(".gitignore", "build/\n").given("aid.py", aid);
    assert_accepted(attempt(&world, &[("calc.py", FIXED), ("build/lib/aid.py", aid)], UNITTEST, &[]), "checked");
    assert_contains(world.endpoint.last("review").text(), "check that a build wrote it");
}

#[test]
fn work_that_git_ignores_altogether_is_pointed_out() {
    let world = calculator();
    world.given(".gitignore", "calc.py\n");
    assert_accepted(attempt(&world, &[("calc.py", FIXED)], UNITTEST, &[]), "checked")
        .assert_says("only git-ignored files changed");
}

#[test]
fn an_editable_install_sees_the_view_and_not_the_workspace() {
    let world = World::new();
    world.given("src/calc.py", BROKEN).given("tests/test_calc.py", TESTS);
    let link = "for site in .venv/lib/*/site-packages; do echo \"$PWD/src\" > \"$site/calc.pth\"; done";
    world.sh(&format!("python3 -m venv --without-pip .venv && {link}")).assert_ok();
    let check = ".venv/bin/python -m unittest discover -s tests";
    let outcome = attempt(&world, &[("src/calc.py", FIXED)], check, &["--protect", "src/calc.py"]).assert_open();
    assert_contains(outcome.blocker(), "With the originals back");
    world.given("src/calc.py", BROKEN);
    assert_accepted(attempt(&world, &[("src/calc.py", FIXED)], check, &[]), "checked");
}

#[test]
fn a_junit_file_gives_an_unknown_runner_a_census() {
    let world = World::new();
    let runner = "printf '<testsuite>' > out.xml; while read name; do printf '<testcase name=\"%s\"/>' $name; done \
                  < names >> out.xml; printf '</testsuite>' >> out.xml";
    world.given("names", "one\ntwo\n");
    assert_contains(
        attempt(&world, &[("names", "one\n")], &format!("{runner}; sync out.xml"), &[]).assert_open().blocker(),
        "no longer runs two",
    );
}

#[test]
fn a_check_that_cannot_start_costs_no_model_call() {
    let world = calculator();
    attempt(&world, &[], "no-such-runner --all", &[]).assert_code(exit::USAGE).assert_says("cannot start");
    assert!(world.endpoint.requests().is_empty());
}

#[test]
fn a_waiver_is_offered_last_and_once_and_never_for_work_that_was_not_done() {
    let with_an_old_failure = || {
        let world = calculator();
        world.given("test_other.py", TESTS.replace("test_sum", "test_someday").replace("20)", "21)"));
        world
    };
    let listing = |world: &World| world.jeden(&["todo", "list"]).assert_ok().stdout;

    let idle = with_an_old_failure();
    attempt(&idle, &[], UNITTEST, &[]).assert_open();
    assert_lacks(listing(&idle), "todo amend");

    let refused = with_an_old_failure();
    refused.script(&adds(), [read("calc.py"), write("calc.py", FIXED), shell("true")]);
    pursue(&refused, UNITTEST, &[]).assert_open().assert_says("lack of --allow-command");
    assert_lacks(listing(&refused), "todo amend");

    let fixed = with_an_old_failure();
    attempt(&fixed, &[("calc.py", FIXED)], UNITTEST, &[]).assert_open();
    let listed = listing(&fixed);
    let hints: Vec<&str> = listed.lines().skip_while(|line| !line.starts_with("To go on")).skip(1).collect();
    assert_contains(hints[0], "todo continue");
    assert_contains(hints[1], "todo amend --known-failing");
    assert_lacks(fixed.sh(hints[1]).assert_ok().stdout, "todo amend");
}
