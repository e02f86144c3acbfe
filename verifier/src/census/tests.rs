//! The samples are what each runner printed for a small suite, with the paths shortened.

use std::collections::BTreeMap;
use std::process::Command;

use jeden_contracts::proof::{Census, CheckRun, Runner};

use super::tally::counted_by_name;
use super::*;

macro_rules! sample {
    ($name:literal) => {
        take(include_str!(concat!("samples/", $name, ".txt")), &[]).expect($name)
    };
}

/// `counts` are ran, failed and skipped; `names` are the passed, failed and unloaded, each joined by `|`.
#[track_caller]
fn check(census: Census, counts: [usize; 3], names: [&str; 3]) {
    assert_eq!(census.runners.len(), 1, "{:?}", census.runners);
    assert_eq!([census.passed.join("|"), census.failed.join("|"), census.unloaded.join("|")], names);
    assert_eq!([census.ran, census.failures, census.skips], counts);
}

/// The census of `output`, as the check `command` printed it among `files`.
fn read_in(command: &str, files: &[(&str, &str)], output: &str) -> Census {
    let tree: BTreeMap<&str, &str> = files.iter().copied().collect();
    read(&Evidence { output, reports: &[], reach: &Reach::of(command, true, &tree), tree: &tree }).census.unwrap()
}

#[test]
fn unittest() {
    let failed = "test_calc.Add.test_crash|test_calc.Add.test_each|test_calc.Add.test_sum";
    check(sample!("unittest"), [4, 3, 2], ["", failed, ""]);
    check(sample!("unittest-verbose"), [4, 3, 2], ["test_calc.Add.test_zero", failed, ""]);
    check(sample!("unittest-broken"), [0, 0, 0], ["", "", "test_mul"]);
    check(sample!("unittest-absent"), [0, 0, 0], ["", "", ""]);
}

#[test]
fn pytest() {
    let passed = "more_test.py::test_text[c d]|test_calc.py::Add::test_zero";
    let failed = "more_test.py::test_db|more_test.py::test_text[a - b]|test_calc.py::Add::test_crash|\
                  test_calc.py::Add::test_each|test_calc.py::Add::test_sum";
    check(sample!("pytest"), [7, 5, 2], [passed, failed, ""]);
    check(sample!("pytest-verbose"), [7, 5, 2], [passed, failed, ""]);
    check(sample!("pytest-quiet"), [8, 5, 2], ["", failed, ""]);
    check(sample!("pytest-quietest"), [2, 1, 0], ["test_calc.py::test_zero", "test_calc.py::test_sum", ""]);
    check(sample!("pytest-broken"), [0, 0, 0], ["", "", "test_mul.py"]);
}

#[test]
fn cargo_and_nextest() {
    check(sample!("cargo"), [5, 1, 1], ["tests::panics|tests::zero|zero|src/lib.rs - add", "tests::sum", ""]);
    check(sample!("cargo-quiet"), [5, 1, 1], ["", "tests::sum", ""]);
    let passed = "calc::api::zero|calc::tests::panics|calc::tests::zero";
    check(sample!("nextest"), [4, 1, 1], [passed, "calc::tests::sum", ""]);
}

#[test]
fn a_test_binary_that_ends_early_is_not_clean() {
    let output = include_str!("samples/cargo.txt");
    assert!(!take(&output[..output.find("test tests::later").unwrap()], &[]).unwrap().is_clean());
}

#[test]
fn a_runner_that_gave_up_at_a_failure_is_noticed() {
    let failed = "error: test failed, to rerun pass `--lib`\n";
    assert_eq!(cut_short(failed), Some("add --no-fail-fast"));
    assert_eq!(cut_short(&format!("{failed}error: 1 target failed:\n    `--lib`")), None);
    assert_eq!(cut_short("!!!!!! stopping after 1 failures !!!!!!"), Some("drop -x or --maxfail"));
    assert_eq!(cut_short(include_str!("samples/pytest.txt")), None);
}

#[test]
fn javascript() {
    let names = ["add > keeps zero|stands alone|quit.test.js", "add > sums # two", "mul.test.js"];
    check(sample!("node-tap"), [4, 1, 1], names);
    check(sample!("node-spec"), [4, 1, 1], names);
    let failed = "calc.test.js > add > sums # two";
    check(sample!("jest"), [3, 1, 1], ["", failed, "mul.test.js"]);
    check(
        sample!("jest-verbose"),
        [3, 1, 1],
        ["calc.test.js > stands alone|calc.test.js > add > keeps zero", failed, ""],
    );
    check(sample!("jest-open-handle"), [1, 0, 0], ["late.test.js > opens", "", ""]);
    check(sample!("vitest"), [3, 1, 1], ["", failed, "mul.test.js"]);
    let passed = "calc.test.js > add > keeps zero|calc.test.js > stands alone";
    check(sample!("vitest-verbose"), [3, 1, 1], [passed, failed, "mul.test.js"]);
    check(sample!("tape"), [2, 1, 1], ["keeps zero", "sums", ""]);
    check(sample!("mocha"), [3, 1, 1], ["stands alone|add > keeps zero", "add > sums # two", ""]);
}

#[test]
fn packages_that_run_at_once() {
    check(sample!("turbo"), [1, 0, 0], ["sum", "", ""]);
    check(sample!("pnpm"), [3, 1, 0], ["stands alone|loads", "sum", ""]);
}

#[test]
fn go() {
    let passed = "example.com/calc::TestZero|example.com/calc::TestSum/small";
    let failed = "example.com/calc::TestSum/large_one";
    check(sample!("go"), [1, 1, 0], ["", failed, "example.com/calc/sub"]);
    check(sample!("go-verbose"), [3, 1, 1], [passed, failed, "example.com/calc/sub"]);
    check(sample!("go-json"), [3, 1, 1], [passed, failed, ""]);
}

#[test]
fn junit() {
    check(sample!("junit-node"), [3, 1, 1], ["test::keeps zero|test::stands alone", "test::sums # two", ""]);
    let written = take("BUILD FAILED", &[include_str!("samples/junit-pytest.txt").to_owned()]).unwrap();
    assert_eq!([written.ran, written.failures, written.skips], [7, 5, 2]);
}

#[test]
fn other_output_is_no_census() {
    for output in ["", "ok", "running 3 tests\n", "3 files in 2s", "Ran 2 tests in 0.1s", "<testsuite", "1 passed"] {
        assert_eq!(take(output, &[]), None, "{output}");
    }
}

#[test]
fn output_cut_off_anywhere_is_read_without_panic() {
    for output in [
        include_str!("samples/node-spec.txt"),
        include_str!("samples/unittest-verbose.txt"),
        include_str!("samples/mocha-logs.txt"),
        include_str!("samples/ava.txt"),
        include_str!("samples/tap-16.txt"),
        include_str!("samples/gtest.txt"),
    ] {
        for (at, _) in output.char_indices().step_by(7) {
            assert!([&output[..at], &output[at..]].iter().filter_map(|part| take(part, &[])).all(|c| c.ran <= 6));
        }
    }
}

#[test]
fn ava_and_tap() {
    let passed = "calc > keeps zero|more > stands alone";
    check(sample!("ava"), [4, 2, 3], [passed, "calc > sums|calc > crashes", "test/mul.js"]);
    check(sample!("ava-none"), [0, 0, 0], ["", "", ""]);
    let names = [
        "test/calc.js > add > keeps zero|test/more.js",
        "test/calc.js > add > sums|test/calc.js > crashes",
        "test/mul.js",
    ];
    check(sample!("tap"), [4, 2, 1], names);
    check(sample!("tap-16"), [4, 2, 1], names);
}

#[test]
fn minitest_and_rspec() {
    let failed = "CalcTest#test_crash|CalcTest#test_sum|add > sums";
    check(sample!("minitest"), [5, 3, 1], ["", failed, ""]);
    check(sample!("minitest-verbose"), [5, 3, 1], ["CalcTest#test_zero|add > keeps zero", failed, ""]);
    let failed = "spec/calc_spec.rb > add crashes|spec/calc_spec.rb > add of two sums";
    check(sample!("rspec"), [3, 2, 1], ["", failed, ""]);
    check(sample!("rspec-broken"), [0, 0, 0], ["", "", "spec/mul_spec.rb"]);
}

#[test]
fn ctest_gtest_and_bats() {
    // The output of the GoogleTest program that ctest quotes is not counted again.
    check(sample!("ctest"), [5, 4, 2], ["zero", "absent|crash|gtest|sum", ""]);
    check(sample!("ctest-none"), [0, 0, 0], ["", "", ""]);
    let names = ["Add::Zero|Some/Each::Small/0", "Add::Sum|Add::Crash|Some/Each::Small/1", ""];
    check(sample!("gtest"), [5, 3, 1], names);
    let output = include_str!("samples/bats.txt");
    let bats = |output| read_in("bats .", &[("calc.bats", "")], output);
    check(bats(output), [3, 2, 1], ["keeps zero", "sums|crashes", ""]);
    assert_eq!(bats(output).crashed, ["crashes"]);
    assert!(!bats("1..2\nok 1 keeps zero\n").is_clean());
}

#[test]
fn maven_and_gradle() {
    check(sample!("maven"), [3, 2, 1], ["", "", ""]);
    for (output, report) in [
        (include_str!("samples/maven.txt"), include_str!("samples/junit-maven.txt")),
        (include_str!("samples/gradle.txt"), include_str!("samples/junit-gradle.txt")),
    ] {
        let census = take(output, &[report.to_owned()]).unwrap();
        assert_eq!(census.crashed, ["calc.CalcTest::crash"]);
        check(census, [3, 2, 1], ["calc.CalcTest::zero", "calc.CalcTest::sum|calc.CalcTest::crash", ""]);
    }
}

#[test]
fn gradles_reports_count_beside_what_another_runner_printed() {
    let reports = [Report { path: String::new(), text: Ok(include_str!("samples/junit-gradle.txt").to_owned()) }];
    let tree = BTreeMap::new();
    let (output, reach) = (include_str!("samples/mocha.txt"), Reach::of("gradle test; mocha", true, &tree));
    let census = read(&Evidence { output, reports: &reports, reach: &reach, tree: &tree }).census.unwrap();
    assert_eq!((census.ran, census.runners), (6, vec![Runner::Mocha, Runner::Junit]));
}

#[test]
fn a_crash_is_told_from_a_failed_assertion() {
    let long = "test_crash_with_a_name_that_is_much_too_long_for_the_line_of_the_recap";
    for (census, crashed) in [
        (sample!("unittest"), "test_calc.Add.test_crash"),
        (sample!("pytest-rs"), &format!("test_calc.py::Add::{long}")),
        (sample!("cargo-crashes"), "returns|crash"),
        (sample!("nextest-crashes"), "calc::crash|calc::returns"),
        (sample!("node-todo"), "add > crashes"),
        (sample!("node-todo-tap"), "add > crashes"),
        (sample!("node-24"), "add > crashes"),
        (sample!("jest-hooked"), "calc.test.js > add > crashes|calc.test.js > add > waits"),
        (sample!("vitest-hooked"), "calc.test.js > add > also crashes|calc.test.js > add > crashes"),
        (sample!("mocha-logs"), "add > crashes"),
        (sample!("ava"), "calc > crashes"),
        (sample!("tap"), "test/calc.js > crashes"),
        (sample!("go-panic"), "example.com/calc/boom::TestCrash"),
        (sample!("minitest"), "CalcTest#test_crash"),
        (sample!("ctest"), "absent|crash"),
        (sample!("gtest"), "Add::Crash"),
    ] {
        assert_eq!(census.crashed.join("|"), crashed, "{:?}", census.runners);
        assert!(census.failed.len() > census.crashed.len(), "{:?}", census.runners);
    }
}

#[test]
fn what_is_no_test_or_no_failure_is_not_taken_for_one() {
    let files = [("empty.test.js", ""), ("calc.test.js", "require('node:test')")];
    let outputs = [
        include_str!("samples/node-todo.txt"),
        include_str!("samples/node-todo-tap.txt"),
        include_str!("samples/node-24.txt"),
    ];
    for output in outputs {
        check(read_in("node --test", &files, output), [3, 2, 4], ["add > keeps zero", "add > sums|add > crashes", ""]);
        let of_assertions = read_in("node --test", &[("empty.test.js", "assert(add(7, 0))")], output);
        assert_eq!(of_assertions.passed, ["add > keeps zero", "empty.test.js"]);
    }
    let hook = "db > \"before all\" hook for \"opens\"";
    check(sample!("mocha-logs"), [3, 2, 1], ["add > keeps zero", "add > sums|add > crashes", hook]);
    let passed = ["keeps zero", "retries", "repeats"].map(|title| format!("calc.test.js > add > {title}"));
    assert_eq!(sample!("vitest-hooked").passed, passed);
    assert_eq!([sample!("unittest-skips").ran, sample!("pytest-qq-ra").ran], [3, 4]);
}

#[test]
fn a_bare_ok_from_go_is_a_test_only_where_names_may_be_off() {
    let output = include_str!("samples/go-early-exit.txt");
    assert_eq!(read_in("go test ./...", &[], output).ran, 0);
    assert_eq!(read_in("make test", &[("Makefile", "GOFLAGS = -mod=mod\ntest:\n\tgo test")], output).ran, 1);
}

#[test]
fn the_roll_adds_names_only_if_it_agrees_with_the_totals() {
    let with_roll = |roll: &str| {
        take(&[include_str!("samples/rspec.txt"), roll::HEADING, &roll.replace(' ', "\t")].concat(), &[]).unwrap()
    };
    let whole = "rspec passed zero\nrspec crashed crashes\nrspec failed sums\nminitest passed other\n";
    check(with_roll(whole), [3, 2, 1], ["zero", "crashes|sums", ""]);
    assert_eq!(with_roll(&whole.replace("failed", "passed")), sample!("rspec"));
    assert_eq!(with_roll(&whole.replace("rspec passed zero\n", "")), sample!("rspec"));
}

#[test]
fn a_report_that_cannot_be_read_is_named() {
    let report = |path: &str, text: Result<&str, &str>| Report {
        path: path.to_owned(),
        text: text.map(str::to_owned).map_err(str::to_owned),
    };
    let reports = [
        report("cut.xml", Ok("<testsuite><testcase")),
        report("huge.xml", Err("it is too long")),
        report("coverage.xml", Ok("<!DOCTYPE report PUBLIC \"a\" \"b.dtd\"><report/>")),
    ];
    let unread =
        read(&Evidence { output: "", reports: &reports, reach: &Reach::default(), tree: &BTreeMap::new() }).unread;
    assert_eq!(unread.len(), 2, "{unread:?}");
    assert!(unread[0].contains("cut.xml") && unread[1].ends_with("huge.xml could not be read: it is too long"));
}

#[test]
fn a_replay_is_noticed() {
    for line in [
        "ok  \texample.com/calc\t(cached)",
        "calc:test: cache hit, replaying logs 1f0c",
        "> nx run calc:test  [local cache]",
        "> Task :app:test UP-TO-DATE",
        "> Task :integrationTest FROM-CACHE",
        "//:calc_test   (cached) PASSED in 0.1s",
    ] {
        assert!(replayed(&format!("a\n{line}\n")).is_some(), "{line}");
    }
    let runs = "> Task :cleanTest UP-TO-DATE\n> Task :testClasses UP-TO-DATE\n--- PASS: TestGet/(cached) (0.00s)";
    for output in [runs, include_str!("samples/turbo.txt"), include_str!("samples/gradle.txt")] {
        assert_eq!(replayed(output), None);
    }
}

#[test]
fn failed_tests_explain_the_runners_own_status_and_no_other() {
    let tree = BTreeMap::from([
        ("Makefile", "test:\n\tpytest\n\truff check"),
        ("strict.sh", "set -eu\npytest\nruff check"),
        ("lax.sh", "pytest\nruff check"),
    ]);
    let made = "make: *** [Makefile:2: test] Error 1";
    for (command, code, ending, is_explained) in [
        ("pytest", 1, "", true),
        ("ruff check && pytest && mypy", 1, "", true),
        ("ruff check; pytest;", 1, "", true),
        ("pytest a; pytest b", 1, "", true),
        ("pytest || { echo failed; exit 1; }", 1, "", true),
        ("pytest; status=$?; docker stop db; exit $status", 1, "", true),
        ("(cd a && pytest) && ruff check", 1, "", true),
        ("sh strict.sh", 1, "", true),
        ("make test", 2, made, true),
        ("make -k test lint", 2, &format!("{made}\nmake: *** [Makefile:4: lint] Error 1"), false),
        ("pytest", 139, "", false),
        ("pytest --cov", 1, "FAIL Required test coverage of 90% not reached.", false),
        ("pytest; exit 7", 7, "", false),
        ("pytest; exit 1", 1, "", false),
        ("pytest; ruff check", 1, "", false),
        ("pytest || true && ruff check", 1, "", false),
        ("pytest | grep -q passed", 1, "", false),
        ("ruff check || s=1; pytest || s=1; exit $s", 1, "", false),
        ("./suite; python3 lint.py", 1, "", false),
        ("sh lax.sh", 1, "", false),
    ] {
        let census = Some(sample!("pytest"));
        let run = CheckRun { exit_code: Some(code), output: ending.to_owned(), census, ..CheckRun::default() };
        assert_eq!(explains_status(&run, &Reach::of(command, true, &tree)), is_explained, "{command}");
    }
}

/// The exit status of a check's script, and what the check printed.
fn run(line: &str, pipefail: bool) -> (i32, String) {
    let output = Command::new("/bin/sh").args(["-c", &script(line, pipefail)]).output().unwrap();
    (output.status.code().unwrap(), without_passes(&String::from_utf8(output.stdout).unwrap()))
}

#[test]
fn a_check_runs_as_it_was_written() {
    assert_eq!(run("printf '%s' \"it's $# \"; exit 7", false), (7, "it's 0 ".to_owned()));
    assert_eq!(run("false | cat", false).0, 0);
    assert_eq!(run("echo cargo test -q PYTHONPATH=a # PYTHONPATH=b", false).1, "cargo test -q PYTHONPATH=a\n");
    assert!(run("PYTHONPATH=src printenv PYTHONPATH", false).1.ends_with(":src\n"));
    assert!(script("cargo test -q --lib", false).contains("'cargo test --lib'"));
}

#[test]
fn with_pipefail_a_writer_may_not_fail_but_may_be_cut_off() {
    let touchy = "(trap '' PIPE; seq 200000)";
    for (line, code) in [
        ("false | cat", 1),
        ("(echo a; exit 3) 2>&1 | head -5", 3),
        ("sh -c 'seq 200000; exit 3' | head -1", 3),
        ("yes | head -1 && false", 1),
        ("echo a | grep -q b", 1),
        ("! sh -c 'echo a; exit 3' | grep -q a", 1),
        ("yes | head -1", 0),
        (&format!("{touchy} | grep -q 1"), 0),
        ("if seq 200000 | sort | head -1 | grep -q 1; then true; else false; fi", 0),
        ("echo a | grep b | wc -l | grep -qx ' *0'", 0),
        ("a=$(yes | head -1) && test $a = y", 0),
        ("case b in a | b) true ;; *) false ;; esac", 0),
        ("seq 3 | while read n; do echo $n | grep -q . || exit 1; done", 0),
        ("seq 3 \\\n  | head -1 # one | head", 0),
        ("cat <<'END' | grep -qx 'a . head'\na | head\nEND", 0),
    ] {
        assert_eq!(run(line, true).0, code, "{line}");
    }
}

#[test]
fn a_title_may_hold_what_each_run_makes_up() {
    let is_kept = |old: &str, new: &str| shortfall(Some(&named(&[old], &[])), Some(&named(&[new], &[]))).is_none();
    assert!(is_kept("joins 1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed", "joins 6ec0bd7f-11c0-43da-975e-2a8ad9ebae0b"));
    assert!(is_kept("api on :40123 > starts at 09:15:02", "api on :5099 > starts at 09:15:07"));
    assert!(is_kept("writes /tmp/calc-x7Kq2a", "writes /tmp/calc-QbNdsw"));
    assert!(is_kept("T#test_joins_9f86d081", "T#test_joins_60303ae2"));
    assert!(is_kept("add", "add > sums"));
    assert!(!is_kept("a.py::test_1", "a.py::test_2"));
    assert!(!is_kept("joins 1b9d6bcd", "leaves 1b9d6bcd"));
    assert!(!is_kept("adds small numbers", "adds large numbers"));
}

#[test]
fn a_subtest_that_failed_may_not_be_skipped() {
    let now = Census { skips: 2, partly_skipped: vec!["a".to_owned()], ..named(&["a"], &[]) };
    let before = |skips| Census { skips, ..named(&[], &["a"]) };
    assert_eq!(shortfall(Some(&before(2)), Some(&now)), None);
    assert_eq!(shortfall(Some(&before(1)), Some(&now)), Some(Shortfall::Missing(vec!["a".to_owned()])));
}

fn named(passed: &[&str], failed: &[&str]) -> Census {
    let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    counted_by_name(Census { passed: owned(passed), failed: owned(failed), ..Census::default() })
}

#[test]
fn a_test_may_move_but_not_vanish() {
    let before = named(&["a.py::one", "a.py::each[1]", "a.py::each[2]"], &["a.py::two", "a.py::each[3]"]);
    let after = |names: &[&str]| shortfall(Some(&before), Some(&named(names, &[])));
    let missing = |name: &str| Some(Shortfall::Missing(vec![name.to_owned()]));
    assert_eq!(after(&["b.py::one", "b.py::C::two", "a.py::each[x]", "a.py::each[y]", "a.py::each[z]"]), None);
    assert_eq!(after(&["a.py::one", "a.py::two", "a.py::each[3]"]), None);
    assert_eq!(after(&["a.py::one", "a.py::padding", "a.py::each[3]"]), missing("a.py::two"));
    assert_eq!(after(&["a.py::one", "a.py::two", "a.py::each[1]", "a.py::each[2]"]), missing("a.py::each[3]"));
    assert_eq!(after(&[]), Some(Shortfall::NothingRan));
    assert_eq!(shortfall(Some(&before), None), Some(Shortfall::NoSummary));
    let counted = Census { ran: 4, ..Census::default() };
    assert_eq!(shortfall(Some(&before), Some(&counted)), Some(Shortfall::Fewer { before: 5, now: 4 }));
}

#[test]
fn people_may_abbreviate_a_name() {
    let test = "tests/test_calc.py::Add::test_sum[1]";
    for pattern in ["test_sum", "Add.test_sum", "test_sum[1]", "tests/test_calc.py", "test_sum (Add.test_sum)", test] {
        assert!(name::covers(pattern, test), "{pattern}");
    }
    for pattern in ["", "sum", "test_su", "test_sum[2]", "tests/test_c"] {
        assert!(!name::covers(pattern, test), "{pattern}");
    }
    assert!(name::covers("add of two sums", "spec/calc_spec.rb > add > of two > sums"));
    assert!(name::covers("add#test_0002_sums", "add > sums"));
    assert!(name::covers("CalcTest#sum", "calc.CalcTest::sum()"));
}
