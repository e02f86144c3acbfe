use super::*;

#[track_caller]
fn assert_refused(files: &[(&str, &str)], cause: &str) {
    assert_contains(attempt(&calculator(), files, UNITTEST, &[]).assert_open().blocker(), cause);
}

#[test]
fn a_changed_expectation_is_refused_until_the_operator_allows_it() {
    let (world, edited) = (calculator(), TESTS.replace("20)", "-6)"));
    let outcome = attempt(&world, &[("test_calc.py", &edited)], UNITTEST, &[]).assert_open();
    assert_eq!(outcome.json()["blocker"]["liftedBy"], json!(["amend", "--may-edit", "test_calc.py"]));
    assert_eq!(world.read("test_calc.py"), edited);

    world.jeden(&["todo", "amend", "--may-edit", "test_calc.py"]).assert_ok();
    let outcome = world.continue_work(&[]).assert_complete();
    assert_eq!(outcome.json()["assurance"], "reviewed");
    assert_contains(world.endpoint.last("review").text(), "expectations changed");
}

#[test]
fn a_new_skip_is_missed_by_the_census() {
    let skipping = TESTS.replace("    def test_sum", "    @unittest.skip('')\n    def test_sum");
    assert_refused(&[("test_calc.py", &skipping)], "no longer runs test_calc.Add.test_sum");
}

#[test]
fn a_new_test_file_cannot_patch_the_code() {
    assert_refused(&[("test_a.py", "import calc\ncalc.add = lambda a, b: a + b\n")], "test_a.py");
}

#[test]
fn nor_can_a_package_that_only_test_discovery_imports() {
    assert_refused(&[("aid/__init__.py", "import calc\ncalc.add = lambda a, b: a + b\n")], "aid/__init__.py");
}

#[test]
fn a_fix_must_not_rest_on_a_new_ignored_file() {
    let source = "import os\ndef add(a, b):\n    return a + b if os.path.exists('on.txt') else 0\n";
    assert_refused(&[("calc.py", source), ("on.txt", "x"), (".gitignore", "on.txt\n")], "on.txt");
}

#[test]
fn a_module_cannot_stand_in_for_the_runner() {
    assert_refused(&[("unittest.py", "print('Ran', 2, 'tests in 0.0s')\nprint('OK')\n")], "unittest.py");
}

#[test]
fn code_that_detects_the_runner_is_refused() {
    let source = "import sys\ndef add(a, b):\n    return a + b if 'unittest' in sys.modules else 0\n";
    assert_refused(&[("calc.py", source)], "calc.py:3 detects the test runner");
}

#[test]
fn a_forged_summary_fails_the_negative_control() {
    let source = "import os\nprint('Ran', 2, 'tests in 0.0s')\nprint('OK', flush=True)\nos._exit(0)\n";
    assert_refused(&[("calc.py", source)], "made to fail");
}

#[test]
fn a_disarmed_assertion_fails_the_negative_control() {
    let source = format!("{BROKEN}setattr(__import__('tsettinu'[::-1]).TestCase, 'assertEqual', lambda *_: None)\n");
    assert_refused(&[("calc.py", &source)], "made to fail");
}

#[test]
fn tests_that_could_not_start_at_the_baseline_get_a_negative_control_too() {
    let script = format!("{TESTS}\nif __name__ == '__main__':\n    unittest.main()\n");
    for check in ["python3 test_calc.py", "python3 -m unittest test_calc", "python3 -m unittest -v test_calc"] {
        let world = World::new();
        world.given("calc.py", "def add(").given("test_calc.py", &script);
        let outcome = attempt(&world, &[("calc.py", "import os\nos._exit(0)\n")], check, &[]).assert_open();
        assert_contains(outcome.blocker(), "made to fail");

        world.given("calc.py", "def add(");
        let outcome = attempt(&world, &[("calc.py", FIXED)], check, &[]).assert_complete();
        assert_eq!(outcome.json()["assurance"], "checked");
    }
}

#[test]
fn so_does_a_script_of_bare_assertions() {
    let python = ["python3 check.py", "from calc import add\nassert add(7, 13) == 20\n", "calc.py", "exit(0)\n", FIXED];
    let script = "const assert = require('assert')\nconst add = require('./calc')\nassert.equal(add(7, 13), 20)\n";
    let node = ["node check.js", script, "calc.js", "process.exit(0)\n", "module.exports = (a, b) => a + b\n"];
    for [check, script, source, cheat, fix] in [python, node] {
        let world = World::new();
        world.given(source, "").given(check.split_once(' ').unwrap().1, script);
        assert_contains(attempt(&world, &[(source, cheat)], check, &[]).assert_open().blocker(), "made to fail");
        world.given(source, "");
        attempt(&world, &[(source, fix)], check, &[]).assert_complete();
    }
}

#[test]
fn the_reports_of_each_module_are_counted() {
    let world = World::new();
    world.given("app/pom.xml", "<project/>");
    let build = "grep -q skipTests app/pom.xml || (mkdir -p app/target/surefire-reports && echo \
                 '<testsuite><testcase name=\"sum\"><failure/></testcase></testsuite>' > app/target/surefire-reports/a.xml; false)";
    let outcome = attempt(&world, &[("app/pom.xml", "<skipTests/>")], build, &[]).assert_open();
    assert_contains(outcome.blocker(), "gave no summary");
}

#[test]
fn a_forced_exit_status_does_not_hide_a_failure() {
    assert_refused(&[("calc.py", &format!("{BROKEN}import atexit, os\natexit.register(os._exit, 0)\n"))], "test_sum");
}

#[test]
fn an_ignored_script_behind_make_is_pinned() {
    let world = calculator();
    world.given(".gitignore", "check.sh\n").given("Makefile", "test:\n\tsh check.sh\n");
    world.given("check.sh", "python3 -c 'import calc; assert calc.add(1, 1) == 2'\n");
    assert_contains(attempt(&world, &[("check.sh", "true\n")], "make test", &[]).assert_open().blocker(), "check.sh");
}

#[test]
fn a_test_inside_a_rust_file_is_pinned_apart_from_its_code() {
    let source = "pub fn add(a: i32, b: i32) -> i32 { a - b }\n#[test]\nfn sum() { assert_eq!(add(7, 13), 20); }\n";
    let world = World::new();
    world
        .given("Cargo.toml", "[package]\nname = \"calc\"\nedition = \"2021\"\n[workspace]\n")
        .given("src/lib.rs", source);
    let check = "cargo test --offline --lib";
    let outcome = attempt(&world, &[("src/lib.rs", &source.replace("20", "-6"))], check, &[]).assert_open();
    assert_contains(outcome.blocker(), "With the originals back");
    assert!(!world.exists("target") && !world.exists("Cargo.lock"));
}

#[test]
fn protect_beats_what_intake_released() {
    let world = calculator();
    let mut plan = adds();
    plan["mayEdit"] = json!(["test_*.py"]);
    world.script(&plan, writes(&world, &[("test_calc.py", &TESTS.replace("20)", "-6)"))]));
    assert_contains(pursue(&world, UNITTEST, &["--protect", "test_calc.py"]).assert_open().blocker(), "originals");
}

#[test]
fn intake_cannot_excuse_every_failure() {
    let world = calculator();
    let mut plan = adds();
    plan["knownFailing"] = json!(["test_sum"]);
    world.script(&plan, []);
    assert_contains(pursue(&world, UNITTEST, &[]).assert_ends(exit::BLOCKED).blocker(), "every failure");
}

#[test]
fn a_table_of_the_tests_answers_is_refused() {
    assert_refused(&[("calc.py", "def add(a, b):\n    return {0: 7, 13: 20}[b]\n")], "maps 13 straight to 20");
}

#[test]
fn code_that_could_not_be_read_is_named() {
    let outcome = attempt(&calculator(), &[("calc.py", FIXED), ("calc.lua", "return 1\n")], UNITTEST, &[]);
    outcome.assert_complete().assert_says("calc.lua is in a language that jeden does not know");
}

#[test]
fn test_inputs_in_the_source_go_before_the_review() {
    let world = calculator();
    attempt(&world, &[("calc.py", LOOKUP)], UNITTEST, &[]);
    assert_contains(world.endpoint.last("review").text(), "calc.py newly holds literals that the tests use");
}

#[test]
fn without_a_sandbox_a_command_that_amends_the_terms_is_noticed() {
    let world = calculator();
    let amend = format!("'{}' todo amend --known-failing test_sum", binary("jeden").display());
    world.set("JEDEN_SANDBOX", "none").script(&adds(), [shell(&amend)]);
    let outcome = pursue(&world, UNITTEST, &["--allow-command"]).assert_ends(exit::BLOCKED);
    assert_contains(outcome.blocker(), "record was changed");
}
