//! AVA's default reporter.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::tally::{add_failure, empty};
use crate::census::text::{count, indent, is_script, number, says, untimed};

/// It stands above the failures' details, and again above the totals.
const RULE: &str = "  ─";
const CRASHES: [&str; 4] = ["Error thrown in test", "Rejected promise", "Test timeout", "Promise returned by test"];

pub struct Ava;

impl TestRunner for Ava {
    fn id(&self) -> Runner {
        Runner::Ava
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let lines = printed.lines;
        if lines.iter().any(|line| found_nothing(line)) {
            return Some(empty(Runner::Ava));
        }
        let after_rule = &lines[lines.iter().position(|line| *line == RULE)?..];
        let totals: Vec<String> = after_rule.iter().filter_map(|line| total(line)).collect();
        if totals.is_empty() {
            return None;
        }
        let totals = totals.join(", ");
        let mut census = empty(Runner::Ava);
        for line in lines {
            if let Some(title) = line.strip_prefix("  ✔ ").filter(|title| !title.starts_with("[expected fail]")) {
                census.passed.push(without_time(title).replace(" › ", " > "));
            } else if let Some(text) = line.strip_prefix("  ✘ ") {
                add_fault(&mut census, text, after_rule);
            }
        }
        census.failures = count(&totals, &["failed"]);
        // With a failure, the totals leave the passes out.
        census.ran = count(&totals, &["passed"]).max(census.passed.len()) + census.failures;
        census.skips = count(&totals, &["skipped", "todo", "known"]);
        if census.is_clean() && count(&totals, &["uncaught", "unhandled", "hook", "hooks", "remained"]) > 0 {
            census.unloaded.push("an error outside any test".to_owned());
        }
        Some(census)
    }

    fn programs(&self) -> &'static str {
        "ava"
    }

    fn cut_short(&self, output: &str) -> Option<&'static str> {
        says(output, "  `--fail-fast` is on", "").then_some("drop --fail-fast")
    }
}

fn found_nothing(line: &str) -> bool {
    let signs = ["t find any files to test", "t find any matching tests", "but did not match the"];
    line.starts_with("  ✘ ") && signs.iter().any(|sign| line.contains(sign))
}

/// `  2 tests failed`, as `2 failed`.
fn total(line: &str) -> Option<String> {
    const OUTCOMES: [&str; 10] =
        ["passed", "failed", "skipped", "todo", "remained", "known", "uncaught", "unhandled", "hook", "hooks"];
    let mut words = line.strip_prefix("  ")?.split(' ').filter(|word| !["test", "tests"].contains(word));
    let (amount, outcome) = (number(words.next()?)?, words.next()?);
    OUTCOMES.contains(&outcome).then(|| format!("{amount} {outcome}"))
}

/// A slow test ends in `(150ms)`, `(1.2s)` or `(1m 3s)`.
fn without_time(title: &str) -> &str {
    match title.rsplit_once(" (") {
        Some((rest, time)) if time.starts_with(|c: char| c.is_ascii_digit()) && time.ends_with("s)") => rest,
        _ => untimed(title),
    }
}

/// A failure's message follows its title with only a space between, so the title is looked up among the `details`.
fn add_fault(census: &mut Census, text: &str, details: &[&str]) {
    let Some(failure) = text.strip_prefix("[fail]: ") else {
        let file = text.split([' ', ',']).find(|word| is_script(word));
        return census.unloaded.push(file.unwrap_or(text).to_owned());
    };
    let headings = details.iter().filter(|line| indent(line) == 2).map(|line| line.trim_start());
    let begins_it = |heading: &&str| failure == *heading || failure.starts_with(&format!("{heading} "));
    let title = headings.filter(begins_it).max_by_key(|heading| heading.len()).unwrap_or(failure);
    let message = failure[title.len()..].trim_start();
    let own_title = title.rsplit(" › ").next().unwrap_or(title);
    let is_hook = own_title.split(' ').nth(1) == Some("hook") && own_title.starts_with(['a', 'b']);
    let test = title.replace(" › ", " > ");
    match is_hook {
        true => census.unloaded.push(test),
        false => add_failure(census, test, CRASHES.iter().any(|start| message.starts_with(start))),
    }
}
