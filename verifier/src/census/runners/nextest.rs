//! cargo-nextest.

use jeden_contracts::proof::{Census, Runner};

use super::cargo::{self, nextest_summary};
use super::interface::{Printed, ReportPlace, TestRunner};
use crate::census::tally::{add_failure, drop_repeated_faults, empty};
use crate::census::text::{count, distinct, says};

pub struct Nextest;

impl TestRunner for Nextest {
    fn id(&self) -> Runner {
        Runner::Nextest
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        census(printed.lines)
    }

    fn programs(&self) -> &'static str {
        "nextest cargo-nextest"
    }

    /// This overrides a profile that lists only failures.
    fn prelude(&self) -> &'static str {
        r#"export NEXTEST_STATUS_LEVEL="${NEXTEST_STATUS_LEVEL:-pass}""#
    }

    fn reports(&self) -> &'static [ReportPlace] {
        &[ReportPlace { beside: "Cargo.toml", path: "target/nextest" }]
    }

    fn is_failing_status(&self, code: i32, _: &Census) -> bool {
        code == 100
    }

    fn cut_short(&self, output: &str) -> Option<&'static str> {
        says(output, "warning: ", "not run due to test failure").then_some("add --no-fail-fast")
    }
}

fn census(lines: &[&str]) -> Option<Census> {
    let totals = lines.iter().filter_map(|line| nextest_summary(line)).collect::<Vec<_>>().join(", ");
    if totals.is_empty() {
        return None;
    }
    let mut census = empty(Runner::Nextest);
    for section in lines.chunk_by(|_, next| result(next).is_none()) {
        let Some((status, test)) = result(section[0]) else { continue };
        let test = test.replacen(' ', "::", 1);
        match status {
            "PASS" | "LEAK" => census.passed.push(test),
            "FAIL" => add_failure(&mut census, test, cargo::shows_a_crash(section)),
            _ if status.starts_with("SIG") || ["TIMEOUT", "ABORT"].contains(&status) => {
                add_failure(&mut census, test, true);
            }
            _ => {}
        }
    }
    distinct(&mut census.passed);
    drop_repeated_faults(&mut census);
    // nextest may have retried it.
    for faults in [&mut census.failed, &mut census.crashed] {
        faults.retain(|test| census.passed.binary_search(test).is_err());
    }
    census.failures = count(&totals, &["failed", "timed", "exec"]);
    census.ran = count(&totals, &["passed"]) + census.failures;
    census.skips = count(&totals, &["skipped"]);
    Some(census)
}

/// The status and the test of `TRY 2 FAIL [   0.008s] (1/5) calc tests::sum`.
fn result(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.trim_start().split_once(" [")?;
    let (_, test) = rest.split_once("s] ")?;
    let test = test.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(test, |(_, test)| test);
    Some((status.rsplit(' ').next()?, test))
}
