//! pytest, read from its closing recap.

use std::collections::HashMap;

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::hooks::{self, Hook};
use crate::census::tally::{add_failure, drop_repeated_faults, empty};
use crate::census::text::{count, distinct, is_assertion, number, says};

const RECAP: &str = "short test summary info";

pub struct Pytest;

impl TestRunner for Pytest {
    fn id(&self) -> Runner {
        Runner::Pytest
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        census(printed.lines)
    }

    fn programs(&self) -> &'static str {
        "pytest py.test"
    }

    /// The check's own `-r` replaces this one, which the hook then makes up for.
    fn prelude(&self) -> &'static str {
        r#"export PYTEST_ADDOPTS="-rpfE ${PYTEST_ADDOPTS-}""#
    }

    fn hook(&self) -> Option<&'static Hook> {
        Some(&hooks::PYTHON)
    }

    fn quotes_between(&self) -> Option<[&'static str; 2]> {
        Some(["= FAILURES =", RECAP])
    }

    fn pass_marks(&self) -> &'static [&'static str] {
        &["PASSED "]
    }

    fn is_failing_status(&self, code: i32, census: &Census) -> bool {
        code == 1 || (code == 2 && !census.unloaded.is_empty())
    }

    fn fails_otherwise(&self, line: &str) -> bool {
        line.starts_with("FAIL Required test coverage") || line.contains("Coverage failure: total of")
    }

    fn cut_short(&self, output: &str) -> Option<&'static str> {
        says(output, "!!", "stopping after").then_some("drop -x or --maxfail")
    }
}

fn census(lines: &[&str]) -> Option<Census> {
    let summaries: Vec<&str> = lines.iter().filter_map(|line| summary(line)).collect();
    if summaries.is_empty() && !lines.iter().any(|line| line.contains(RECAP)) {
        return None;
    }
    let total = |labels: &[&str]| summaries.iter().map(|summary| count(summary, labels)).sum::<usize>();
    let (mut census, listed_faults) = listed_tests(lines);
    // A test whose subtest or teardown failed is reported as passed too.
    let listed_passes = census.passed.len();
    census.passed.retain(|test| census.failed.binary_search(test).is_err());
    let passes = match summaries.is_empty() {
        // `-qq` prints no totals. Its recap is whole only if it lists as many passes as its progress shows.
        true if listed_passes == 0 && lines.iter().any(|line| shows_a_pass(line)) => return None,
        true => census.passed.len(),
        false => total(&["passed"]).saturating_sub(listed_passes - census.passed.len()),
    };
    census.failures = census.failed.len() + total(&["failed", "error", "errors"]).saturating_sub(listed_faults);
    census.ran = passes + census.failures;
    census.skips = total(&["skipped", "xfailed", "xpassed"]);
    if lines.iter().any(|line| line.starts_with("!!") && line.contains("Exit: ")) {
        census.unloaded.push("the session, which was told to exit".to_owned());
    }
    Some(census)
}

/// The names, and how many lines of the recap hold a fault.
fn listed_tests(lines: &[&str]) -> (Census, usize) {
    let errors = errors_by_heading(lines);
    let mut census = empty(Runner::Pytest);
    let (mut faults, mut in_recap) = (0, false);
    for line in lines {
        if line.starts_with("==") || summary(line).is_some() {
            in_recap = line.contains(RECAP);
        } else if !in_recap {
            census.passed.extend(verbose_pass(line));
        } else if let Some(test) = line.strip_prefix("PASSED ") {
            census.passed.push(test.to_owned());
        } else if let Some((test, reason)) = recap_fault(line) {
            faults += 1;
            let Some((_, heading)) = test.split_once("::") else {
                census.unloaded.push(test.to_owned());
                continue;
            };
            // The recap cuts a reason to the width of a terminal.
            let error = errors.get(heading.replace("::", ".").as_str()).copied().unwrap_or(reason);
            let is_crash = line.starts_with("ERROR") || (error.len() > "Assert...".len() && !is_assertion(error));
            add_failure(&mut census, test.to_owned(), is_crash);
        }
    }
    distinct(&mut census.passed);
    drop_repeated_faults(&mut census);
    (census, faults)
}

/// The first line of the last error under each `___ Class.test ___`.
fn errors_by_heading<'a>(lines: &[&'a str]) -> HashMap<&'a str, &'a str> {
    let mut errors = HashMap::new();
    let mut heading = "";
    for pair in lines.windows(2) {
        let title = pair[1].trim_matches('_').trim();
        if pair[1].starts_with('_') && pair[1].ends_with('_') && title.contains(char::is_alphanumeric) {
            heading = title;
        } else if let Some(error) = pair[1].strip_prefix("E ").filter(|_| pair[0] != "E" && !pair[0].starts_with("E "))
        {
            errors.insert(heading, error.trim_start());
        }
    }
    errors
}

/// `== 1 failed, 2 passed in 0.08s ==`, with or without the rule.
fn summary(line: &str) -> Option<&str> {
    const OUTCOMES: [&str; 10] =
        ["passed", "failed", "error", "errors", "skipped", "xfailed", "xpassed", "deselected", "warning", "warnings"];
    let (counts, time) = line.trim_matches(['=', ' ']).rsplit_once(" in ")?;
    time.split(['s', ' ']).next()?.parse::<f64>().ok()?;
    let (amount, outcome) = counts.split(", ").next()?.split_once(' ')?;
    (counts == "no tests ran" || (number(amount).is_some() && OUTCOMES.contains(&outcome))).then_some(counts)
}

/// `F..s   [100%]`
fn shows_a_pass(line: &str) -> bool {
    let marks = line.split(' ').next().unwrap_or_default();
    marks.contains('.') && marks.chars().all(|mark| ".FEsxXu,-".contains(mark))
}

fn verbose_pass(line: &str) -> Option<String> {
    let (before, after) = line.split_once(" PASSED")?;
    // xdist puts the worker first and the name last.
    let test = if before.starts_with("[gw") { after.trim() } else { before };
    let test = test.split(" <- ").next()?;
    test.contains("::").then(|| test.to_owned())
}

/// The test and the reason of `FAILED t.py::test_a - assert 1 == 2`.
fn recap_fault(line: &str) -> Option<(&str, &str)> {
    let rest = match line.strip_prefix("FAILED ").or_else(|| line.strip_prefix("ERROR ")) {
        Some(rest) => rest,
        None if line.contains("SUBFAIL") => &line[line[..line.find(".py::")?].rfind(' ')? + 1..],
        None => return None,
    };
    // Parameters may hold " - " as well.
    let outside_brackets = |at: &usize| !rest[..*at].contains('[') || rest[..*at].ends_with(']');
    let dash = rest.match_indices(" - ").map(|(at, _)| at).find(outside_brackets);
    Some(dash.map_or((rest, ""), |at| (&rest[..at], &rest[at + " - ".len()..])))
}
