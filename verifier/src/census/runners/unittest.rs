//! Python's unittest. It prints its failures and totals; the roll names the rest.

use std::collections::HashSet;

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::hooks::{self, Hook};
use crate::census::tally::{add_failure, drop_repeated_faults, empty};
use crate::census::text::number;
use crate::listed;
use crate::pinning::shell::Simple;

const THICK_RULE: &str = "==========";
const THIN_RULE: &str = "----------";

pub struct Unittest;

impl TestRunner for Unittest {
    fn id(&self) -> Runner {
        Runner::Unittest
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        census(printed.lines)
    }

    fn programs(&self) -> &'static str {
        "unittest"
    }

    fn hook(&self) -> Option<&'static Hook> {
        Some(&hooks::PYTHON)
    }

    /// `PYTHONPATH=src` would drop the hook.
    fn reworded(&self, command: &Simple, text: &str) -> Option<String> {
        let mut leading = command.words.iter().take_while(|word| word.contains('=') || listed("env export", word));
        let is_set = leading.any(|word| word.strip_prefix("PYTHONPATH=").is_some_and(|value| !value.is_empty()));
        let (before, value) = text.split_once("PYTHONPATH=")?;
        let is_unquoted = !before.contains(['"', '\'']) && (before.is_empty() || before.ends_with(' '));
        (is_set && is_unquoted).then(|| format!("{before}PYTHONPATH=\"$JEDEN_HOOKS\":{value}"))
    }
}

#[derive(Default)]
struct Totals {
    started: usize,
    faults: usize,
    skips: usize,
}

fn census(lines: &[&str]) -> Option<Census> {
    let totals = totals(lines)?;
    let mut census = empty(Runner::Unittest);
    let (mut listed_faults, mut placeholders) = (0, 0);
    for (at, pair) in lines.windows(2).enumerate().filter(|(_, pair)| pair[0].starts_with(THICK_RULE)) {
        let Some((kind, heading)) = pair[1].split_once(": ") else { continue };
        listed_faults += 1;
        let test = test_id(heading).unwrap_or_else(|| heading.to_owned());
        if let Some(module) = test.strip_prefix("unittest.loader._FailedTest.") {
            placeholders += 1;
            if exists(module, &lines[at + 2..]) {
                census.unloaded.push(module.to_owned());
            }
        } else if heading.starts_with("setUp") || heading.starts_with("tearDown") {
            census.unloaded.push(test);
        } else {
            add_failure(&mut census, test, kind == "ERROR");
        }
    }
    drop_repeated_faults(&mut census);
    census.passed = verbose_passes(lines, &census.failed);
    census.failures = census.failed.len() + totals.faults.saturating_sub(listed_faults);
    census.skips = totals.skips;
    // Skipped subtests and classes count as skips though they never started, so the difference may be too low.
    let real_tests = totals.started.saturating_sub(placeholders);
    let seen_running = census.failed.len() + census.passed.len().max(dots(lines));
    census.ran = real_tests.saturating_sub(totals.skips).max(seen_running.min(real_tests));
    Some(census)
}

fn totals(lines: &[&str]) -> Option<Totals> {
    let mut totals: Option<Totals> = None;
    for (at, line) in lines.iter().enumerate() {
        let Some(started) = ran_line(line) else { continue };
        let verdict = lines[at + 1..].iter().take(2).find(|line| !line.is_empty());
        let is_verdict = |line: &&&str| ["OK", "FAILED", "NO TESTS RAN"].iter().any(|word| line.starts_with(word));
        let Some(verdict) = verdict.filter(is_verdict) else { continue };
        let totals = totals.get_or_insert_default();
        totals.started += started;
        totals.faults += tally(verdict, &["failures", "errors", "unexpected successes"]);
        totals.skips += tally(verdict, &["skipped", "expected failures"]);
    }
    totals
}

/// `Ran 6 tests in 0.001s`
fn ran_line(line: &str) -> Option<usize> {
    let (amount, rest) = line.strip_prefix("Ran ")?.split_once(' ')?;
    (rest.starts_with("tests in ") || rest.starts_with("test in ")).then(|| number(amount))?
}

/// `FAILED (failures=3, expected failures=1)`
fn tally(verdict: &str, labels: &[&str]) -> usize {
    let pairs = verdict.split(['(', ',', ')']).filter_map(|pair| pair.trim().split_once('='));
    pairs.filter(|(label, _)| labels.contains(label)).filter_map(|(_, amount)| number(amount)).sum()
}

/// The passes in a line of progress such as `.Fs.`.
fn dots(lines: &[&str]) -> usize {
    let is_progress = |pair: &&[&str]| {
        pair[0].chars().all(|mark| ".sEFxu".contains(mark))
            && (pair[1].starts_with(THICK_RULE) || pair[1].starts_with(THIN_RULE))
    };
    lines.windows(2).filter(is_progress).map(|pair| pair[0].matches('.').count()).sum()
}

/// `test_sum (test_calc.Add.test_sum)`; before Python 3.11 the brackets held only the class.
fn test_id(text: &str) -> Option<String> {
    let (method, rest) = text.split_once(" (")?;
    let (owner, _) = rest.split_once(')')?;
    let is_dotted = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
    if !is_dotted(method) || !is_dotted(owner) {
        return None;
    }
    Some(if owner.ends_with(&format!(".{method}")) { owner.to_owned() } else { format!("{owner}.{method}") })
}

/// unittest also reports a test that has not been written yet as one that failed to load.
fn exists(module: &str, traceback: &[&str]) -> bool {
    let traceback: Vec<&str> = traceback.iter().copied().take_while(|line| !line.starts_with(THICK_RULE)).collect();
    let is_absent = |line: &&str| line.contains("No module named") && line.ends_with(&format!("{module}'"));
    traceback.iter().any(|line| line.contains("Failed to import test module")) && !traceback.iter().any(is_absent)
}

/// What a test prints comes between its name and its verdict, so a test passed if it started and nothing says otherwise.
fn verbose_passes(lines: &[&str], failed: &[String]) -> Vec<String> {
    let failed: HashSet<&String> = failed.iter().collect();
    let mut passed: Vec<String> = Vec::new();
    let mut is_open = false;
    for (at, line) in lines.iter().enumerate() {
        let announces = line.contains(") ...") || lines.get(at + 1).is_some_and(|next| next.contains(" ..."));
        if let Some(test) = test_id(line).filter(|_| announces) {
            is_open = !failed.contains(&test) && !test.starts_with("unittest.loader.");
            passed.extend(is_open.then_some(test));
        }
        let verdict = line.rsplit("... ").next().unwrap_or(line);
        let is_subtest = line.starts_with(' ');
        let did_not_pass = verdict.starts_with("skipped ") || verdict == "expected failure";
        let is_fixture = line.starts_with("setUp") || line.starts_with("tearDown");
        if is_open && !is_subtest && (did_not_pass || is_fixture) {
            passed.pop();
            is_open = false;
        }
    }
    passed
}
