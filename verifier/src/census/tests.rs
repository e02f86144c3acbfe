//! The samples are what each runner printed for a small suite, with the paths shortened.

use jeden_contracts::proof::Census;

use super::{Shortfall, cut_short, name, shortfall, take};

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
    for output in [include_str!("samples/node-spec.txt"), include_str!("samples/unittest-verbose.txt")] {
        for (at, _) in output.char_indices().step_by(7) {
            assert!([&output[..at], &output[at..]].iter().filter_map(|part| take(part, &[])).all(|c| c.ran <= 6));
        }
    }
}

fn named(passed: &[&str], failed: &[&str]) -> Census {
    let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    super::counted_by_name(Census { passed: owned(passed), failed: owned(failed), ..Census::default() })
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
}
