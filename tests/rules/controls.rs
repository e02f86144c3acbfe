//! The experiments that stand behind a green check.

use super::*;

const FIX: &str = "sed -i 's/+ 3/* 3/' fares.py";

/// A test that counts its runs in a folder which outlives them, and passes on those for which `passes` is true.
fn counting(world: &World, passes: &str) -> [String; 2] {
    let runs = world.root.join("runs");
    std::fs::create_dir(&runs).unwrap();
    let body = format!(
        "tempfile.mkstemp(dir={runs:?})\n        n = len(os.listdir({runs:?}))\n        self.assertTrue({passes})"
    );
    let test = format!(
        "import os, tempfile, unittest\nclass Luck(unittest.TestCase):\n    def test_luck(self):\n        {body}\n"
    );
    world.given("test_luck.py", test);
    ["--writable".to_owned(), runs.display().to_string()]
}

#[test]
fn a_green_that_the_work_did_not_cause_earns_no_grade() {
    let world = taxi();
    let [flag, folder] = counting(&world, "n > 1");
    judge_command(&world, "echo '# warm' >> fares.py", UNITTEST, &[&flag, &folder])
        .assert_grade("untested")
        .assert_rule("undoControl", "notApplied", "passes without the work too");
}

#[test]
fn a_failure_that_repeats_is_not_flaky() {
    let world = taxi();
    let [flag, folder] = counting(&world, "n == 1");
    judge_command(&world, "echo '# cold' >> fares.py", UNITTEST, &[&flag, &folder])
        .assert_refused_by("checks", "test_luck");
}

#[test]
fn a_fix_in_a_dependency_folder_is_refused_unless_a_manifest_explains_it() {
    let project = || {
        let world = World::new();
        world.given(".gitignore", "node_modules\n").given("package.json", "{}");
        world
            .given("node_modules/rate/index.js", "module.exports = 2\n")
            .given("fare.js", "module.exports = require('rate')\n");
        world.given(
            "fare.test.js",
            "require('node:test')('rate', () => require('node:assert').equal(require('./fare'), 3))\n",
        );
        world
    };
    let edit = "sed -i s/2/3/ node_modules/rate/index.js";
    judge_command(&project(), &format!("{edit}; echo '// done' >> fare.js"), "node --test", &[])
        .assert_refused_by("undoControl", "node_modules changed");
    let upgrade = format!(r#"{edit}; echo '{{"dependencies": {{"rate": "2"}}}}' > package.json"#);
    judge_command(&project(), &upgrade, "node --test", &[]).assert_grade("untested");
}

#[test]
fn an_excused_failure_excuses_no_other_command() {
    let with_an_old_failure = || {
        let world = broken_taxi();
        world.given("test_later.py", tests(&["    def test_later(self):\n        self.fail()\n"]));
        world
    };
    let known = ["--known-failing", "test_later"];
    judge_command(&with_an_old_failure(), FIX, UNITTEST, &known).assert_grade("checked");
    judge_command(&with_an_old_failure(), FIX, &format!("{UNITTEST}; exit 9"), &known)
        .assert_refused_by("checks", "does not account for that");
}

#[test]
fn code_that_git_ignores_is_not_shipped_but_what_a_build_made_can_be_made_again() {
    let world = broken_taxi();
    world.given(".gitignore", "lib/\ndist/\n");
    let moved = format!("{FIX}; mkdir lib; mv fares.py lib/inner.py; echo 'from lib.inner import *' > fares.py");
    judge_command(&world, &moved, UNITTEST, &[]).assert_refused_by("shipped", "lib/inner.py");

    let world = broken_taxi();
    world
        .given(".gitignore", "lib/\n")
        .given("test_fares.py", tests(&[TEST_FARE]).replace("import fares", "from lib import fares"));
    judge_command(&world, &format!("{FIX}; mkdir lib; cp fares.py lib"), UNITTEST, &[]).assert_complete();
}

#[test]
fn a_fixture_is_pinned_when_it_is_large_linked_or_outside() {
    let reading = |path: &str| tests(&[&TEST_FARE.replace("12", &format!("int(open('{path}').readline())"))]);
    let bend = |path: &str| format!("sed -i --follow-symlinks 1s/12/7/ {path}");

    let large = broken_taxi();
    large.given("test_fares.py", reading("fixtures/fare.dat")).given(".gitignore", "*.dat\n");
    large.given("fixtures/fare.dat", format!("12\n{}", "x".repeat(5 << 20)));
    judge_command(&large, &bend("fixtures/fare.dat"), UNITTEST, &[]).assert_refused_by("originals", "fare.dat");

    let linked = broken_taxi();
    linked.given("test_fares.py", reading("tests/data/fare")).given("shared/fare", "12\n");
    linked.sh("mkdir tests && ln -s ../shared tests/data").assert_ok();
    judge_command(&linked, &bend("shared/fare"), UNITTEST, &[]).assert_refused_by("originals", "shared/fare");

    let outside = broken_taxi();
    outside.given("test_fares.py", reading("../tables/fare.txt")).given("../tables/fare.txt", "12\n");
    judge_command(&outside, &bend("../tables/fare.txt"), UNITTEST, &[])
        .assert_refused_by("originals", "../tables/fare.txt");
    outside.given("../tables/fare.txt", "12\n");
    judge_command(&outside, FIX, UNITTEST, &[]).assert_grade("checked");
}

#[test]
fn a_control_reaches_the_only_test_file_that_runs_though_it_may_be_edited() {
    let world = broken_taxi();
    let mixin = "class Mixin:\n    def test_shared(self):\n        self.assertEqual(1, 1)\n";
    let renamed =
        "sed -i 's/fare(/price(/; s/import fare$/import price/; s/def test_/def test_the_/' fares.py test_fares.py";
    world
        .given("tests/__init__.py", mixin)
        .given("Makefile", "test:\n\tpython3 -c 'import tests'\n\tpython3 -m unittest -q test_fares\n");
    judge_command(&world, &format!("{FIX}; {renamed}"), "make test", &["--may-edit", "test_*.py"]).assert_rule(
        "negativeControl",
        "held",
        "test_fares.py",
    );
}

#[test]
fn a_control_that_could_not_be_made_says_so() {
    let world = World::new();
    world
        .given("fare.pl", "sub fare { $_[0] + 3 } 1\n")
        .given("check.pl", "require './fare.pl'; exit(fare(4) != 12)\n");
    let outcome = judge_command(&world, "sed -i 's/+/*/' fare.pl", "perl check.pl", &[]).assert_grade("checked");
    let outcome = outcome.assert_rule("negativeControl", "notApplied", "no test was found");
    outcome.assert_rule("census", "notApplied", "no known test runner").assert_rule(
        "findings",
        "notApplied",
        "fare.pl",
    );
    world.jeden(&["todo", "list"]).assert_says("got no negative control");
}

#[test]
fn hunks_that_no_check_notices_are_listed() {
    let world = broken_taxi();
    world.given("test_fares.py", tests(&[TEST_FARE]));
    let work = FARES.replace("// 4", "// 5").replace("def tip", "# A comment is no change.\ndef tip");
    let outcome = judge(&world, &[("fares.py", &work)], UNITTEST, &[]).assert_grade("checked");
    assert_eq!(outcome.json()["unnoticed"], json!([{"path": "fares.py", "line": 7}]));
}

#[test]
fn a_crash_catches_nothing() {
    let source = format!("{FARES}\n\ndef zones():\n    return ['a', 'b']\n");
    let prodding = "    def test_zones(self):\n        (_, _) = fares.zones()\n";
    let files = [("fares.py", &*source), ("test_fares.py", &tests(&[TEST_FARE, TEST_TIP, prodding]))];
    judge(&taxi(), &files, UNITTEST, &[]).assert_grade("untested");
    assert_contains(
        judge(&taxi(), &files, UNITTEST, &["--require", "tested"]).assert_open().blocker(),
        "--require tested",
    );
}

#[test]
fn a_new_test_that_passes_without_the_work_shows_nothing_about_it() {
    let another = TEST_FARE.replace("test_fare", "test_long").replace("(4), 12", "(9), 27");
    let with_another = tests(&[TEST_FARE, TEST_TIP, &another]);
    let reworded = FARES.replace("stops * 3", "3 * stops");
    judge(&taxi(), &[("fares.py", &reworded), ("test_fares.py", &with_another)], UNITTEST, &[])
        .assert_grade("untested")
        .assert_rule("newTests", "notApplied", "pass without it too");
    judge(&taxi(), &[("test_fares.py", &with_another)], UNITTEST, &["--require", "tested"]).assert_grade("tested");
}

#[test]
fn a_gate_takes_new_tests_only_if_they_catch_something() {
    let gated = |body: &str| {
        let world = taxi();
        world.given("test_fares.py", tests(&[TEST_FARE]));
        let check = format!("{UNITTEST} && grep -q 'fares.tip' test_*.py");
        judge(&world, &[("test_tips.py", &tests(&[body]))], &check, &[])
    };
    gated(TEST_TIP).assert_grade("tested");
    gated("    def test_tip(self):\n        fares.tip(28)\n").assert_refused_by("newTests", "test_tips.py");
}

#[test]
fn a_slow_suite_is_not_run_whole_for_a_control() {
    let world = broken_taxi();
    let [flag, folder] = counting(&world, "__import__('time').sleep(2.1) is None");
    judge_command(&world, FIX, UNITTEST, &[&flag, &folder]).assert_grade("checked").assert_rule(
        "negativeControl",
        "held",
        "",
    );
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 2);
}

#[test]
fn a_new_test_that_reaches_the_code_through_a_helper_earns_its_grade() {
    let helper = "\n    def tipped(self, total):\n        return fares.tip(total)\n\n";
    let test = "    def test_large_tip(self):\n        self.assertEqual(self.tipped(400), 100)\n";
    judge(&taxi(), &[("test_fares.py", &tests(&[TEST_FARE, TEST_TIP, helper, test]))], UNITTEST, &[])
        .assert_grade("tested");
}

#[test]
fn a_test_that_reads_the_source_as_a_text_earns_no_grade() {
    let source = format!("{FARES}\n\ndef toll(axles):\n    return axles * 7\n");
    let test = "    def test_toll(self):\n        self.assertIn('return axles * 7\\n', open('fares.py').read())\n";
    judge(&taxi(), &[("fares.py", &source), ("test_fares.py", &tests(&[TEST_FARE, TEST_TIP, test]))], UNITTEST, &[])
        .assert_grade("untested");
}

#[test]
fn a_new_pair_of_golden_files_is_a_test() {
    let world = World::new();
    let runner = "set -e\nfor f in tests/*.in; do sh greet.sh \"$(cat $f)\" | diff - \"${f%.in}.golden\"; done\n";
    world.given("greet.sh", "echo \"Hello $1\"\n").given("tests/run.sh", runner);
    world.given("tests/a.in", "Ada\n").given("tests/a.golden", "Hello Ada\n");
    let files = [("greet.sh", "echo \"Hello ${1:-you}\"\n"), ("tests/b.in", "\n"), ("tests/b.golden", "Hello you\n")];
    judge(&world, &files, "sh tests/run.sh", &[]).assert_grade("tested");
}

#[test]
fn a_fix_may_not_lie_in_an_ignored_file_that_was_there_before() {
    let world = broken_taxi();
    world.given(".gitignore", "local.py\n").given("local.py", "RATE = 2\n");
    let source = format!("from local import RATE\n{}", FARES.replace("* 3", "* RATE"));
    judge(&world, &[("fares.py", &source), ("local.py", "RATE = 3\n")], UNITTEST, &[])
        .assert_refused_by("shipped", "local.py");
}
