use std::collections::{BTreeMap, BTreeSet};

use jeden_contracts::terms::{Allowances, Terms};

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

/// An empty text in `edits` deletes the file.
fn plan_with(terms: &Terms, command: &str, files: Files<'_>, edits: Files<'_>) -> Plan {
    let before: BTreeMap<_, _> = files.iter().copied().collect();
    let mut after = before.clone();
    after.extend(edits.iter().copied());
    after.retain(|_, text| !text.is_empty());
    let changed: Vec<String> = edits.iter().map(|(path, _)| path.to_string()).collect();
    let (reach, rights) = (Reach::of(command, true, &before), EditRights::of(terms).unwrap());
    let scope = Scope { reach: &reach, rights: &rights, census: None, is_hidden: false };
    plan(Work { before: &before, after: &after, changed: &changed }, &scope)
}

/// Of `touched`, the paths that go back.
fn restored(command: &str, files: Files<'_>, touched: &str) -> String {
    let edits: Vec<_> = touched.split(' ').map(|path| (path, "changed")).collect();
    let plan = plan_with(&Terms::default(), command, files, &edits);
    plan.restored.iter().map(|pin| pin.path.as_str()).collect::<Vec<_>>().join(" ")
}

fn merged(command: &str, files: Files<'_>, edits: Files<'_>) -> Vec<String> {
    let pins = plan_with(&Terms::default(), command, files, edits).restored;
    let text = |pin: Pin| match pin.original {
        Original::Merged(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
        Original::Whole => pin.path,
    };
    pins.into_iter().map(text).collect()
}

const SUITE: Files<'_> = &[("calc.py", "x"), ("tests/test_calc.py", "open('sums.csv')"), ("sums.csv", "1")];

#[test]
fn tests_fixtures_configuration_and_stand_ins_are_pinned() {
    let pinned = "tests/test_calc.py tests/new.json conftest.py testaaa.py pytest.ini a/b.spec.ts a_test.go sums.csv \
                  out.golden jest.config.js .mocharc.yml .npmrc .cargo/config.toml unittest.py pytest/__main__.py \
                  src/sitecustomize.py x.pth difflib.py bin/python3 x.dist-info/entry_points.txt";
    assert_eq!(restored("python3 -m pytest", SUITE, pinned), pinned);
    let free =
        "calc.py README.md src/latest.py pkg/types.py src/snapshot.py requirements.txt Makefile spec.py .gitignore";
    assert_eq!(restored("python3 -m pytest", SUITE, free), "");
}

#[test]
fn a_check_that_only_reads_tests_pins_none() {
    assert_eq!(restored("grep -q test_new tests/test_calc.py", SUITE, "tests/test_calc.py"), "");
    for counts in ["[ $(grep -c def tests/test_calc.py) -ge 5 ]", "test \"$(sed 1d tests/test_calc.py | wc -l)\" -gt 5"]
    {
        assert_eq!(restored(counts, SUITE, "tests/test_calc.py"), "", "{counts}");
    }
    for linter in ["ruff check .", ".venv/bin/ruff check ."] {
        assert_eq!(restored(linter, SUITE, "tests/test_calc.py ruff.toml"), "ruff.toml", "{linter}");
    }
}

#[test]
fn a_check_that_only_looks_like_a_reader_pins_the_tests() {
    let files = [SUITE, &[("bin/test", "#!/usr/bin/env python3\nrun()")]].concat();
    for check in ["bin/test", "./bin/test -v", r"find tests -name '*.py' -exec python3 {} +"] {
        assert_eq!(restored(check, &files, "tests/test_calc.py"), "tests/test_calc.py", "{check}");
    }
}

#[test]
fn the_tests_of_other_languages_are_pinned() {
    let pinned = "Calc.Tests/Sums.cs app/src/commonTest/Sums.kt src/CalcTest.java t/sum.t sum.bats features/sum.feature \
                  gems/calc/spec/support/aid.rb lib/calc_test.exs calc_unittest.cc src/app.cy.ts phpunit.xml.dist .rspec";
    assert_eq!(restored("run-suite", SUITE, pinned), pinned);
    assert_eq!(
        restored("run-suite", SUITE, "src/main/SpeedTest.java src/hitTest/a.js src/Contest.java api/spec/a.go"),
        ""
    );
}

#[test]
fn the_work_is_not_taken_for_a_stand_in_or_a_fixture() {
    let package = "tool/__init__.py tool/types.py tool/token.py";
    assert_eq!(restored("python3 -m tool && pytest --cov=tool", SUITE, package), "");
    assert_eq!(restored("./tool", SUITE, "tool.toml"), "");
    assert!(plan_with(&Terms::default(), "pytest", SUITE, &[("model.pth", "PK\0")]).restored.is_empty());
    let files = [("app.py", "glob('locales/*')"), ("locales/de.json", "{}"), ("test_app.py", "load('de.json')")];
    assert_eq!(restored("pytest", &files, "locales/de.json"), "");
}

#[test]
fn a_task_runner_reaches_the_scripts_of_every_package() {
    let old = [("a/package.json", r#"{"scripts": {"test": "jest"}}"#), ("a/a.test.js", "x")];
    let edits = [("a/package.json", r#"{"scripts": {"test": "true"}}"#)];
    for check in ["npx lerna run test", "nx run-many -t test"] {
        assert_eq!(merged(check, &old, &edits), [r#"{ "scripts": { "test": "jest" } }"#], "{check}");
    }
}

#[test]
fn what_a_check_is_sure_to_do() {
    let files = BTreeMap::from([("ci.sh", "case $1 in test) pytest;; esac"), ("Makefile", "test:\n\tpytest")]);
    for (check, runs_tests, is_inverted) in [
        ("make test", true, false),
        ("cargo +stable test", true, false),
        ("! grep -r TODO src && python3 -m pytest", true, false),
        ("! pytest | tail", false, true),
        ("make test | grep -c Warning", false, false),
        ("sh ci.sh lint", false, false),
        ("cargo test --no-run; pytest --collect-only; tox -e lint", false, false),
    ] {
        let reach = Reach::of(check, true, &files);
        assert_eq!((reach.runs_tests, reach.is_inverted), (runs_tests, is_inverted), "{check}");
    }
}

#[test]
fn a_test_that_the_check_asks_for_by_name_may_be_written() {
    assert_eq!(restored("pytest tests/test_new.py", SUITE, "tests/test_new.py conftest.py"), "conftest.py");
    assert_eq!(restored("pytest", &[("calc.py", "x")], "test_calc.py pytest.ini pytest.py"), "pytest.py");
}

#[test]
fn scripts_are_followed_through_make_npm_and_the_shell() {
    let files = [
        ("Makefile", "include rules.mk\nRUN = sh\ntest: unit\nunit:\n\t@cd web && npm test\n\t$(RUN) ci/all.sh\n"),
        ("web/package.json", r#"{"scripts": {"test": "node -r ./boot.js tools/verify.js"}}"#),
        ("web/boot.js", "x"),
        ("web/tools/verify.js", "x"),
        ("ci/all.sh", "# don't stop\n. \"$(dirname \"$0\")/lib.sh\"\n./greet.sh | grep hi\npython3 app.py\n"),
        ("ci/lib.sh", "x"),
        ("greet.sh", "echo hi"),
        ("app.py", "print(1)"),
    ];
    let pinned = "Makefile GNUmakefile rules.mk web/boot.js web/tools/verify.js ci/all.sh ci/lib.sh";
    assert_eq!(restored("make -j2 test", &files, &format!("{pinned} greet.sh app.py")), pinned);
    assert_eq!(restored("make docs", &files, "Makefile"), "");
    assert_eq!(restored("test \"$(sh greet.sh)\" = hi", &files, "greet.sh"), "");
    assert_eq!(restored("python3 app.py", &files, "app.py"), "");
    assert_eq!(restored("python3 sums.py", &[("sums.py", "assert add(1, 1) == 2")], "sums.py"), "sums.py");
}

#[test]
fn scripts_that_call_each_other_end() {
    let files =
        [("Makefile", "include Makefile\ntest: test\n\tmake test; ./test.sh"), ("test.sh", "make test\n./test.sh")];
    assert_eq!(
        Reach::of("make test", true, &BTreeMap::from(files))
            .scripts
            .intersection(&BTreeSet::from(["test.sh".into()]))
            .count(),
        1
    );
}

#[test]
fn manifests_keep_everything_but_what_steers_tests() {
    let old = [("package.json", r#"{"scripts": {"test": "jest"}}"#), ("a.test.js", "x")];
    let new = r#"{"dependencies": {"a": "1"}, "jest": {}, "scripts": {"test": "true", "pretest": "x", "go": "y"}}"#;
    let expected = r#"{ "dependencies": { "a": "1" }, "scripts": { "go": "y", "test": "jest" } }"#;
    assert_eq!(merged("npm test", &old, &[("package.json", new)]), [expected]);

    let old = [("Cargo.toml", "[package]\nname = 'a'\n"), ("tests/a.rs", "x")];
    let dependency = "[package]\nname = 'a'\n[dependencies]\nb = '1'\n";
    assert!(merged("cargo test", &old, &[("Cargo.toml", dependency)]).is_empty());
    let off = format!("{dependency}[lib]\ntest = false\n");
    assert!(!merged("cargo test", &old, &[("Cargo.toml", &off)])[0].contains("false"));

    let edits =
        [("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k x'"), ("setup.cfg", "[a]\n[tool:pytest]\nb=1")];
    assert_eq!(merged("pytest", SUITE, &edits), ["[tool]", "[a]"]);
}

#[test]
fn tests_inside_a_source_file_go_back_around_the_new_code() {
    let old = "/// ```\n/// é(1)\n/// ```\nfn add() { 1 }\n#[cfg(test)]\nmod tests { #[test] fn sum() { 5 } }";
    let new = "/// ```\n/// é(2)\n/// ```\nfn add() { 2 }\n#[cfg(test)] mod tests { #[test] fn sum() { } }\n#[test] fn more() {}";
    let expected = "/// ``` /// é(1) /// ``` fn add() { 2 } #[cfg(test)] mod tests { #[test] fn sum() { 5 } }";
    assert_eq!(merged("cargo test", &[("src/lib.rs", old)], &[("src/lib.rs", new)]), [expected]);
    assert!(merged("cargo test", &[("src/lib.rs", old)], &[("src/lib.rs", &old.replace("{ 1 }", "{ 2 }"))]).is_empty());

    let old = "def add():\n    '''\n    >>> add()\n    5\n    '''\n    1\n\ndef test_add():\n    assert 5\n";
    let new = old.replace('5', "6").replace('1', "2");
    let expected = "def add(): ''' >>> add() 5 ''' 2 def test_add(): assert 5";
    assert_eq!(merged("pytest calc.py", &[("calc.py", old)], &[("calc.py", &new)]), [expected]);
}

#[test]
fn a_test_that_moves_with_its_code_is_restored_where_it_went() {
    let old = [("src/lib.rs", "fn add() {}\n#[cfg(test)] mod tests { #[test] fn sum() { 5 } }")];
    let moved = "fn add() {}\n#[cfg(test)] mod tests { use super::add; #[test] fn sum() { 5 } }";
    assert!(merged("cargo test", &old, &[("src/lib.rs", "mod add;"), ("src/add.rs", moved)]).is_empty());
    let edits = [("src/lib.rs", "mod add;"), ("src/add.rs", &moved.replace('5', "6"))];
    assert_eq!(merged("cargo test", &old, &edits), [moved.replace('\n', " ")]);
}

#[test]
fn protect_beats_intake_and_the_operator_beats_both() {
    let allow = |glob: &str| Allowances { may_edit: vec![glob.to_owned()], ..Allowances::default() };
    let terms =
        Terms { protect: vec!["*.py".into()], proposed: allow("./tests/"), allowed: allow("b.py"), ..Terms::default() };
    let edits = [("tests/a.py", "x"), ("tests/b.py", "x"), ("tests/c.json", "x"), ("calc.py", "")];
    let plan = plan_with(&terms, "pytest", SUITE, &edits);
    let paths = |pins: &[Pin]| pins.iter().map(|pin| pin.path.clone()).collect::<Vec<_>>();
    assert_eq!(paths(&plan.restored), ["tests/a.py", "calc.py"]);
    assert_eq!(paths(&plan.released), ["tests/b.py", "tests/c.json"]);
    for bad in ["", "../x", "/etc/x", "a["] {
        assert!(globs(&[bad.to_owned()]).is_err(), "{bad}");
    }
}
