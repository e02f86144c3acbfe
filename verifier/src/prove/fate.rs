//! What a run says about one test, however much or little its runner reported.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jeden_contracts::proof::CheckRun;
use regex::Regex;

use super::test_changes::TestInFile;
use crate::census::name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Passed,
    Failed,
    /// It did not load or run, or the run failed without saying where.
    Unknown,
}

/// `test` is a name as its runner prints it, with or without its parameters.
pub fn of_name(run: &CheckRun, test: &str) -> Fate {
    of(run, &|reported| reported == test || name::family(reported) == test)
}

pub fn of_test(run: &CheckRun, test: &TestInFile) -> Fate {
    match test.form.is_script && !run.is_red() {
        true => Fate::Passed,
        false => of(run, &|reported| test.answers_to(reported)),
    }
}

fn of(run: &CheckRun, is_it: &dyn Fn(&str) -> bool) -> Fate {
    let Some(census) = &run.census else { return if run.succeeded { Fate::Passed } else { Fate::Unknown } };
    // Such a runner names its failures and only counts the rest.
    let passes_are_implied = !census.is_named() && census.unloaded.is_empty() && census.failed.len() >= census.failures;
    if census.failed.iter().any(|reported| is_it(reported)) {
        Fate::Failed
    } else if passes_are_implied || census.passed.iter().any(|reported| is_it(reported)) {
        Fate::Passed
    } else {
        Fate::Unknown
    }
}

/// The tests that failed in some of these runs of one tree and passed in others.
pub fn flaky<'r>(runs: impl Iterator<Item = &'r CheckRun> + Clone) -> BTreeSet<String> {
    let failures = runs.clone().flat_map(|run| &run.census).flat_map(|census| &census.failed);
    let passed_once =
        |test: &&String| runs.clone().any(|run| run.census.is_some() && of_name(run, test) == Fate::Passed);
    failures.filter(passed_once).cloned().collect()
}

/// How compilers, linkers, interpreters and shells say that a program did not get as far as an assertion.
static BREAKDOWN: LazyLock<Regex> = LazyLock::new(|| {
    crate::pattern(
        r"(?mx) :\d+(:\d+)?:\ (fatal\ )?error: | ^error(\[E\d+\])?:\ [^t] | error\ TS\d+ | undefined\ reference
        | Segmentation\ fault | Floating\ point\ exception | not\ found$ | syntax\ error | \[build\ failed\]
        | \b(Syntax|Indentation|Name|Type|Value|Key|Index|Attribute|Import|ModuleNotFound|Reference|Range|NoMethod
            |Argument|ZeroDivision|Recursion)Error\b | java\.lang\.\w+Exception",
    )
});

/// For a run without a census: whether it failed as a test does, and not by a crash, a build error or a timeout.
pub fn failed_an_assertion(run: &CheckRun) -> bool {
    !run.succeeded && !run.output.contains("[stopped after ") && !BREAKDOWN.is_match(&run.output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_breakdown_is_no_failed_assertion() {
        let asserts = |output: &str| failed_an_assertion(&CheckRun { output: output.into(), ..CheckRun::default() });
        assert!(asserts("t: t.c:3: main: Assertion `add(1, 2) == 3' failed.\nmake: *** [Makefile:2: test] Aborted"));
        assert!(asserts("Traceback (most recent call last):\nAssertionError: 3 != 4"));
        assert!(asserts(""));
        assert!(!asserts("calc.c:1:30: error: expected ';' before '}' token"));
        assert!(!asserts("TypeError: add is not a function"));
        assert!(!asserts("t.sh: 3: add: not found\n"));
        assert!(!asserts("\n[stopped after 10 s]"));
    }
}
