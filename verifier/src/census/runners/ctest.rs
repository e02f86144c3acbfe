//! CMake's ctest. Each test is a program, which passes by its exit status.

use std::collections::BTreeMap;

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::tally::{add_failure, counted_by_name, empty};

const OPENING: &str = "Test project ";

pub struct Ctest;

impl TestRunner for Ctest {
    fn id(&self) -> Runner {
        Runner::Ctest
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let is_ending = |line: &&str| line.contains("% tests passed") || *line == "No tests were found!!!";
        if !printed.lines.iter().any(|line| line.starts_with(OPENING)) || !printed.lines.iter().any(is_ending) {
            return None;
        }
        // Under `--repeat`, a test's last verdict counts.
        let verdicts: BTreeMap<&str, &str> = printed.lines.iter().filter_map(|line| result(line)).collect();
        let mut census = empty(Runner::Ctest);
        for (test, verdict) in verdicts {
            let test = test.to_owned();
            if verdict.starts_with("Passed") {
                census.passed.push(test);
            } else if verdict.contains("Skipped") || verdict.contains("(Disabled)") {
                census.skips += 1;
            } else if test.contains("_NOT_BUILT") {
                census.unloaded.push(test);
            } else {
                // C's `assert` aborts.
                let is_assertion = verdict.starts_with("***Failed") || verdict.contains(" aborted");
                add_failure(&mut census, test, !is_assertion);
            }
        }
        Some(counted_by_name(census))
    }

    fn programs(&self) -> &'static str {
        "ctest"
    }

    fn quotes_between(&self) -> Option<[&'static str; 2]> {
        Some([OPENING, "% tests passed"])
    }

    fn is_failing_status(&self, code: i32, _: &Census) -> bool {
        code == 8
    }
}

/// The test and the verdict of `2/7 Test #2: sum ........***Failed    0.00 sec`.
fn result(line: &str) -> Option<(&str, &str)> {
    let (position, rest) = line.strip_suffix(" sec")?.split_once(": ")?;
    let (_, test_number) = position.split_once("Test ")?;
    let (test, verdict) = rest.rsplit_once(" ..").filter(|_| test_number.trim_start().starts_with('#'))?;
    Some((test, verdict.trim_start_matches(['.', ' '])))
}
