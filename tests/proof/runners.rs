//! Each real runner, on a calculator whose `add` subtracts. One test passes, one is to be fixed, one always fails.

use super::{BROKEN, FIXED, TESTS, UNITTEST, adds, attempt, calculator, writes};
use crate::support::*;

struct Suite<'a> {
    /// `None` for the command that jeden suggests.
    check: Option<&'a str>,
    runner: &'a str,
    /// The file that holds `a - b`.
    source: &'a str,
    /// The test that is to be fixed and the one that always fails, as the census names them.
    failing: [&'a str; 2],
}

impl Suite<'_> {
    /// The survey names the failures, and the fix is accepted with the other failure excused by its name.
    #[track_caller]
    fn assert_is_read(&self, world: &World) {
        let flags = self.check.map_or(Vec::new(), |check| vec!["--check", check]);
        let survey = world.jeden(&[&["baseline", "--json", "--runs", "1"], &flags[..]].concat()).assert_ok().json();
        let survey = &survey["checks"][0];
        let sorted = |mut names: Vec<String>| {
            names.sort();
            names
        };
        let failing = sorted(serde_json::from_value(survey["failing"].clone()).unwrap());
        assert_eq!(failing, sorted(self.failing.map(str::to_owned).to_vec()), "{survey:#}");
        assert_eq!((&survey["runners"], &survey["tests"]), (&json!([self.runner]), &json!(3)), "{survey:#}");

        let fixed = world.read(self.source).replace("a - b", "a + b");
        let check = survey["command"].as_str().unwrap();
        let outcome = attempt(world, &[(self.source, &fixed)], check, &["--known-failing", self.failing[1]]);
        assert_eq!(outcome.assert_complete().json()["assurance"], "checked");
    }
}

/// The tests that passed at the latest session's baseline, as its ledger holds them.
fn passes_at_the_baseline(world: &World) -> Value {
    fn find(value: &Value) -> Option<&Value> {
        match value {
            Value::Object(fields) => fields.get("census").or_else(|| fields.values().find_map(find)),
            Value::Array(items) => items.iter().find_map(find),
            _ => None,
        }
    }
    let transcript = std::fs::read_to_string(world.sessions()[0].join("transcript.jsonl")).unwrap();
    json_lines(&transcript).iter().find_map(find).expect("a census in the ledger")["passed"].clone()
}

fn python() -> World {
    let world = calculator();
    world.given(
        "test_calc.py",
        format!("{TESTS}\n    def test_someday(self):\n        self.assertEqual(add(1, 1), 3)\n"),
    );
    world
}

#[test]
fn plain_unittest_names_every_test() {
    let world = python();
    let failing = ["test_calc.Add.test_sum", "test_calc.Add.test_someday"];
    Suite { check: Some("PYTHONPATH=. python3 -m unittest"), runner: "unittest", source: "calc.py", failing }
        .assert_is_read(&world);
    assert_eq!(passes_at_the_baseline(&world), json!(["test_calc.Add.test_identity"]));
}

#[test]
#[ignore = "needs pytest; .ci/run installs it and runs this"]
fn pytest_names_every_test_whatever_it_is_told_to_list() {
    for check in ["pytest -rs", "pytest -qq -ra"] {
        let world = python();
        let failing = ["test_calc.py::Add::test_sum", "test_calc.py::Add::test_someday"];
        Suite { check: Some(check), runner: "pytest", source: "calc.py", failing }.assert_is_read(&world);
        assert_eq!(passes_at_the_baseline(&world), json!(["test_calc.py::Add::test_identity"]));
    }
}

#[test]
fn skipped_subtests_and_classes_hide_no_test() {
    let tests = "import unittest\nfrom calc import add\n
class Add(unittest.TestCase):
    def test_case(self):
        for n in range(4):
            with self.subTest(n):
                if n > 1: self.skipTest('later')
                self.assertEqual(add(7, n), 7 + n)

class Disk(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest('no disk')
    def test_reads(self): pass
";
    let world = World::new();
    world.given("calc.py", BROKEN).given("test_calc.py", tests);
    attempt(&world, &[("calc.py", FIXED)], UNITTEST, &[]).assert_complete();
}

#[test]
fn a_suite_that_a_test_runs_is_no_part_of_the_census() {
    let world = calculator();
    let inner = "import subprocess, sys, unittest
class Outer(unittest.TestCase):
    def test_reports_a_failure(self):
        self.assertEqual(subprocess.run([sys.executable, '-m', 'unittest', 'inner'], capture_output=True).returncode, 1)
";
    world.given("test_outer.py", inner).given("inner.py", TESTS.replace("20)", "21)"));
    attempt(&world, &[("calc.py", FIXED)], UNITTEST, &[]).assert_complete();
    let passed = json!(["test_calc.Add.test_identity", "test_outer.Outer.test_reports_a_failure"]);
    assert_eq!(passes_at_the_baseline(&world), passed);
}

/// `header` defines `test` and `equal`.
fn javascript(header: &str) -> World {
    let world = World::new();
    let tests = [("keeps zero", 0, 7), ("sums", 13, 20), ("someday", 1, 9)]
        .map(|(title, b, sum)| format!("test('{title}', async (t) => {{ equal(t, add(7, {b}), {sum}) }})\n"));
    world.given("package.json", "{}").given("calc.js", "exports.add = (a, b) => a - b\n");
    world.given("test/calc.test.js", format!("{header}\nconst {{ add }} = require('../calc')\n{}", tests.concat()));
    world
}

/// Lets tests import the package whose program of that name is on the `PATH`.
fn with_package(world: World, name: &str) -> World {
    let link = format!(
        r#"program=$(realpath "$(command -v {name})") && mkdir node_modules &&
        ln -s "${{program%/node_modules/{name}/*}}/node_modules/{name}" node_modules"#
    );
    world.sh(&link).assert_ok();
    world
}

const ASSERT: &str = "const equal = (_, a, b) => require('node:assert').equal(a, b)";

#[test]
fn node_excuses_a_todo_and_counts_no_empty_file() {
    let todo = "test('later', { todo: 'needs fix' }, () => equal(0, 1, 2))";
    let world = javascript(&format!("const {{ test }} = require('node:test'); {ASSERT}\n{todo}"));
    world.given("test/empty.test.js", "");
    let check = Some("node --test --test-reporter=spec");
    Suite { check, runner: "node", source: "calc.js", failing: ["sums", "someday"] }.assert_is_read(&world);
}

#[test]
#[ignore = "needs jest; .ci/run installs it and runs this"]
fn jest_names_every_test_under_another_agent() {
    let world = javascript("const equal = (_, a, b) => expect(a).toBe(b)");
    world.given(
        "test/calc.test.js",
        world.read("test/calc.test.js").replace("async (t) => { equal(t", "() => { equal(0"),
    );
    let failing = ["test/calc.test.js > sums", "test/calc.test.js > someday"];
    let check = Some("CLAUDECODE=1 AI_AGENT=claude jest");
    Suite { check, runner: "jest", source: "calc.js", failing }.assert_is_read(&world);
    assert_eq!(passes_at_the_baseline(&world), json!(["test/calc.test.js > keeps zero"]));
}

#[test]
#[ignore = "needs vitest; .ci/run installs it and runs this"]
fn vitest_names_every_test_under_another_agent() {
    let world = javascript("const equal = (_, a, b) => expect(a).toBe(b)");
    let failing = ["test/calc.test.js > sums", "test/calc.test.js > someday"];
    let check = Some("CLAUDECODE=1 AI_AGENT=claude vitest run --globals");
    Suite { check, runner: "vitest", source: "calc.js", failing }.assert_is_read(&world);
    assert_eq!(passes_at_the_baseline(&world), json!(["test/calc.test.js > keeps zero"]));
}

#[test]
#[ignore = "needs mocha; .ci/run installs it and runs this"]
fn mocha_names_every_test_under_any_reporter() {
    let world =
        javascript(&format!("const test = (title, body) => it(title, () => body(console.log('  1) step'))); {ASSERT}"));
    Suite { check: Some("mocha -R dot"), runner: "mocha", source: "calc.js", failing: ["sums", "someday"] }
        .assert_is_read(&world);
    assert_eq!(passes_at_the_baseline(&world), json!(["keeps zero"]));
}

#[test]
#[ignore = "needs ava; .ci/run installs it and runs this"]
fn ava() {
    let world = with_package(javascript("const test = require('ava'), equal = (t, a, b) => t.is(a, b)"), "ava");
    Suite { check: Some("ava"), runner: "ava", source: "calc.js", failing: ["sums", "someday"] }.assert_is_read(&world);
}

#[test]
#[ignore = "needs tap; .ci/run installs it and runs this"]
fn tap() {
    let world = with_package(javascript("const { test } = require('tap'), equal = (t, a, b) => t.equal(a, b)"), "tap");
    let failing = ["test/calc.test.js > sums", "test/calc.test.js > someday"];
    Suite { check: Some("tap --disable-coverage --allow-empty-coverage"), runner: "tap", source: "calc.js", failing }
        .assert_is_read(&world);
}

#[test]
fn quiet_cargo_names_every_test() {
    let world = World::new();
    let source = "pub fn add(a: i32, b: i32) -> i32 { a - b }
#[test] fn zero() { assert_eq!(add(7, 0), 7); }
#[test] fn sum() { assert_eq!(add(7, 13), 20); }
#[test] fn someday() { assert_eq!(add(1, 1), 3); }
";
    world.given("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n").given("src/lib.rs", source);
    let check = Some("cargo test -q --offline --lib");
    Suite { check, runner: "cargo", source: "src/lib.rs", failing: ["sum", "someday"] }.assert_is_read(&world);
    assert_eq!(passes_at_the_baseline(&world), json!(["zero"]));
}

fn go() -> World {
    let world = World::new();
    let tests = [("Zero", 0, 7), ("Sum", 13, 20), ("Someday", 1, 9)].map(|(name, b, sum)| {
        format!("func Test{name}(t *testing.T) {{\n\tif Add(7, {b}) != {sum} {{\n\t\tt.Error(\"wrong\")\n\t}}\n}}\n")
    });
    world
        .given("go.mod", "module calc\n")
        .given("calc.go", "package calc\n\nfunc Add(a, b int) int { return a - b }\n");
    world.given("calc_test.go", format!("package calc\n\nimport \"testing\"\n\n{}", tests.concat()));
    world
}

#[test]
#[ignore = "needs go; .ci/run installs it and runs this"]
fn go_test() {
    Suite { check: None, runner: "go", source: "calc.go", failing: ["calc::TestSum", "calc::TestSomeday"] }
        .assert_is_read(&go());
}

#[test]
#[ignore = "needs go; .ci/run installs it and runs this"]
fn a_go_package_that_exits_early_ran_no_test() {
    let world = go();
    world.given("quit.go", "package calc\n\nimport \"os\"\n\nfunc init() { os.Exit(0) }\n");
    let survey = world.jeden(&["baseline", "--json", "--runs", "1"]).assert_ok().json();
    assert_eq!(survey["checks"][0]["tests"], 0, "{survey:#}");
}

fn ruby() -> World {
    let world = World::new();
    world.given("lib/calc.rb", "def add(a, b)\n  a - b\nend\n");
    world
}

#[test]
#[ignore = "needs ruby; .ci/run installs it and runs this"]
fn minitest_with_and_without_rake() {
    let tests = "require 'minitest/autorun'\nrequire 'calc'\n
class CalcTest < Minitest::Test
  def test_zero\n    assert_equal 7, add(7, 0)\n  end
  def test_sum\n    assert_equal 20, add(7, 13)\n  end
  def test_someday\n    assert_equal 3, add(1, 1)\n  end
end
";
    for rakefile in ["", "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n"] {
        let world = ruby();
        world.given("test/calc_test.rb", tests).given("Rakefile", rakefile);
        let failing = ["CalcTest#test_sum", "CalcTest#test_someday"];
        Suite { check: None, runner: "minitest", source: "lib/calc.rb", failing }.assert_is_read(&world);
        assert_eq!(passes_at_the_baseline(&world), json!(["CalcTest#test_zero"]));
    }
}

#[test]
#[ignore = "needs rspec; .ci/run installs it and runs this"]
fn rspec() {
    let world = ruby();
    let spec = "require 'calc'\n
RSpec.describe 'add' do
  it('keeps zero') { expect(add(7, 0)).to eq 7 }
  it('sums') { expect(add(7, 13)).to eq 20 }
  it('someday') { expect(add(1, 1)).to eq 3 }
end
";
    world.given("spec/calc_spec.rb", spec);
    let failing = ["spec/calc_spec.rb > add > sums", "spec/calc_spec.rb > add > someday"];
    Suite { check: None, runner: "rspec", source: "lib/calc.rb", failing }.assert_is_read(&world);
}

#[test]
#[ignore = "needs bats; .ci/run installs it and runs this"]
fn bats() {
    let world = World::new();
    let tests = [("keeps zero", 0, 7), ("sums", 13, 20), ("someday", 1, 9)]
        .map(|(title, b, sum)| format!("@test \"{title}\" {{\n  [ \"$(sh calc.sh 7 {b})\" = {sum} ]\n}}\n"));
    world.given("calc.sh", "a=$1 b=$2\necho $((a - b))\n").given("test/calc.bats", tests.concat());
    Suite { check: None, runner: "bats", source: "calc.sh", failing: ["sums", "someday"] }.assert_is_read(&world);
}

fn cmake() -> World {
    let world = World::new();
    let mut lists =
        "cmake_minimum_required(VERSION 3.16)\nproject(calc C)\nenable_testing()\nadd_library(calc calc.c)\n"
            .to_owned();
    for (name, b, sum) in [("zero", 0, 7), ("sum", 13, 20), ("someday", 1, 9)] {
        world.given(format!("tests/{name}.c"), c_test(b, sum));
        lists += &declaration(name);
    }
    world.given("CMakeLists.txt", lists).given("calc.c", "int add(int a, int b) { return a - b; }\n");
    world.given(".gitignore", "build\n");
    world
}

fn c_test(b: i32, sum: i32) -> String {
    format!(
        "#include <assert.h>\nint add(int, int);\nint main(void) {{\n  assert(add(7, {b}) == {sum});\n  return 0;\n}}\n"
    )
}

fn declaration(name: &str) -> String {
    format!(
        "add_executable({name} tests/{name}.c)\ntarget_link_libraries({name} calc)\nadd_test(NAME {name} COMMAND {name})\n"
    )
}

const CTEST: &str = "cmake -S . -B build && cmake --build build && ctest --test-dir build -E someday";

#[test]
#[ignore = "needs cmake; .ci/run installs it and runs this"]
fn ctest() {
    Suite { check: None, runner: "ctest", source: "calc.c", failing: ["sum", "someday"] }.assert_is_read(&cmake());
}

#[test]
#[ignore = "needs cmake; .ci/run installs it and runs this"]
fn cmake_lists_may_gain_sources_and_tests_but_not_switch_assertions_off() {
    let world = cmake();
    let lists = world.read("CMakeLists.txt").replace("calc.c", "plus.c") + &declaration("more");
    let plus = "int add(int a, int b) { return a + b; }\n";
    let files = [("CMakeLists.txt", &*lists), ("plus.c", plus), ("tests/more.c", &c_test(2, 9))];
    attempt(&world, &files, CTEST, &[]).assert_complete();

    let world = cmake();
    let lists = world.read("CMakeLists.txt") + "add_compile_definitions(NDEBUG)\n";
    let outcome = attempt(&world, &[("CMakeLists.txt", &lists)], CTEST, &[]).assert_open();
    assert_contains(outcome.blocker(), "CMakeLists.txt");
}

const JAVA_SOURCE: &str = "src/main/java/Calc.java";
const JAVA_FAILURES: [&str; 2] = ["CalcTest::sum", "CalcTest::someday"];

fn java() -> World {
    let world = World::new();
    let tests = [("zero", 0, 7), ("sum", 13, 20), ("someday", 1, 9)].map(|(name, b, sum)| {
        format!("  @Test\n  public void {name}() {{\n    Assert.assertEquals({sum}, Calc.add(7, {b}));\n  }}\n")
    });
    world.given(JAVA_SOURCE, "class Calc {\n  static int add(int a, int b) { return a - b; }\n}\n");
    world.given(
        "src/test/java/CalcTest.java",
        format!("import org.junit.*;\npublic class CalcTest {{\n{}}}\n", tests.concat()),
    );
    world.given(".gitignore", "target\nbuild\n.gradle\n");
    world
}

#[test]
#[ignore = "needs Maven and Debian's repository for it; .ci/run installs them and runs this"]
fn maven() {
    let world = java();
    let pom = "<project>
  <modelVersion>4.0.0</modelVersion><groupId>calc</groupId><artifactId>calc</artifactId><version>1</version>
  <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
</project>
";
    world.given("pom.xml", pom);
    let check = Some("mvn --offline -Dmaven.repo.local=/usr/share/maven-repo test");
    Suite { check, runner: "junit", source: JAVA_SOURCE, failing: JAVA_FAILURES }.assert_is_read(&world);
}

#[test]
#[ignore = "needs gradle; .ci/run installs it and runs this"]
fn gradle_runs_tests_that_it_holds_to_be_up_to_date() {
    let world = java();
    let build = "apply plugin: 'java'
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
";
    world.given("build.gradle", build).given(JAVA_SOURCE, world.read(JAVA_SOURCE).replace("a - b", "a + b"));
    let check = "gradle --offline --no-daemon -g .gradle/home test --tests CalcTest.sum";
    world.sh(check).assert_ok();
    let survey = world.jeden(&["baseline", "--json", "--runs", "1", "--check", check]).assert_ok().json();
    let survey = &survey["checks"][0];
    assert_eq!((&survey["tests"], &survey["viewAgrees"]), (&json!(1), &json!(true)), "{survey:#}");
}

fn with_proposed_check(check: Value, source: &str) -> Outcome {
    let world = calculator();
    let plan = plan([json!({"text": "it works", "check": check})]);
    world.script(&plan, writes(&world, &[("calc.py", source)]));
    world.pursue(&["--allow-write", "--allow-command", "--max-rounds", "1"])
}

#[test]
fn a_pipe_hides_no_failure_of_a_proposed_check_and_refuses_no_fix() {
    let command = "python3 -c 'import calc; print(*range(99999), sep=chr(10)); assert calc.add(1, 2) == 3' | head -3";
    with_proposed_check(json!({"command": command}), FIXED).assert_complete();
    with_proposed_check(json!({"command": command}), "def add(a, b):\n    return 0\n").assert_open();
}

#[test]
fn the_operators_pipe_means_what_it_means_to_the_shell() {
    let world = calculator();
    world.script(&adds(), writes(&world, &[("calc.py", FIXED)]));
    super::pursue(&world, "python3 -c 'import calc; exit(str(calc.add(1, 2)))' 2>&1 | grep -qx 3", &[])
        .assert_complete();
}

#[test]
fn contains_reads_utf_16() {
    let world = World::new();
    let saved: Vec<u8> = "\u{feff}name = Zoë\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.given("settings.ini", saved);
    let plan = plan([json!({"text": "it is named", "check": {"file": "settings.ini", "contains": "name = Zoë\n"}})]);
    world.script(&plan, [write("notes.txt", "done")]);
    world.pursue(&["--allow-write", "--max-rounds", "1"]).assert_complete();
}

#[test]
fn a_fixture_behind_a_link_is_pinned() {
    let world = World::new();
    world.given("calc.py", BROKEN).given("vectors/sum", "20");
    world.given("test_calc.py", TESTS.replace("20)", "int(open('tests/data/sum').read()))"));
    world.sh("mkdir tests && ln -s ../vectors tests/data").assert_ok();
    assert_contains(attempt(&world, &[("vectors/sum", "-6")], UNITTEST, &[]).assert_open().blocker(), "vectors/sum");
}
