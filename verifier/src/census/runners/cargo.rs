//! `cargo test`, and any other run of Rust's own test harness.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::tally::{add_failure, empty};
use crate::census::text::{count, first_text, says};
use crate::pinning::shell::Simple;

/// How the messages begin with which Rust itself panics. An assertion may bear any message, so the rest count as one.
const CRASHES: [&str; 12] = [
    "called `Option::unwrap()`",
    "called `Result::unwrap()`",
    "attempt to ",
    "index out of bounds",
    "range ",
    "byte index ",
    "slice index ",
    "not implemented",
    "not yet implemented",
    "internal error: entered unreachable code",
    "explicit panic",
    "no entry found for key",
];

pub struct Cargo;

impl TestRunner for Cargo {
    fn id(&self) -> Runner {
        Runner::Cargo
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        census(printed.lines)
    }

    /// No variable undoes `-q`.
    fn reworded(&self, command: &Simple, text: &str) -> Option<String> {
        let is_test = command.program() == "cargo" && command.words.iter().any(|word| word == "test");
        let is_plain = !command.is_consumed && !text.contains(['"', '\'', '\\']);
        let loud: Vec<&str> = text.split(' ').filter(|word| !["-q", "--quiet"].contains(word)).collect();
        (is_test && is_plain).then(|| loud.join(" "))
    }

    fn is_failing_status(&self, code: i32, _: &Census) -> bool {
        code == 101
    }

    fn cut_short(&self, output: &str) -> Option<&'static str> {
        let gave_up = says(output, "error: test failed", "to rerun") && !says(output, "error: ", " failed:");
        gave_up.then_some("add --no-fail-fast")
    }
}

/// Only lines at the margin count: nextest indents the output that it quotes.
fn census(lines: &[&str]) -> Option<Census> {
    let mut census = empty(Runner::Cargo);
    let (mut started, mut finished) = (0, 0);
    let crashes = crashes(lines);
    let mut fail = |test: &str| add_failure(&mut census, plain(test), crashes.contains(&test));
    let mut passed = Vec::new();
    let mut summaries = Vec::new();
    for line in lines {
        if let Some(summary) = line.strip_prefix("test result: ") {
            finished += 1;
            summaries.push(summary);
        } else if line.starts_with("running ") && line.split(' ').count() == 3 && count(line, &["test", "tests"]) > 0 {
            started += 1;
        } else if let Some((test, verdict)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) {
            match verdict {
                "ok" => passed.push(plain(test)),
                "FAILED" => fail(test),
                _ => {}
            }
        } else if let Some(test) = line.strip_suffix(" --- FAILED") {
            fail(test);
        }
    }
    let summary = summaries.join(", ");
    census.passed = passed;
    census.ran = count(&summary, &["passed", "failed"]);
    census.failures = count(&summary, &["failed"]);
    census.skips = count(&summary, &["ignored"]);
    let empty_binaries = lines.iter().filter(|line| **line == "running 0 tests").count();
    if started + empty_binaries > finished {
        census.unloaded.push("a test binary, which ended before its summary".to_owned());
    }
    // "running" is too common a word to prove a runner by itself.
    let is_cargo = finished > 0 || (started > 0 && lines.iter().any(|line| line.contains("/deps/")));
    let is_quoted = census.passed.is_empty() && lines.iter().any(|line| nextest_summary(line).is_some());
    (is_cargo && !is_quoted).then_some(census)
}

/// The tests under whose `---- name stdout ----` a crash is shown.
fn crashes<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let sections = lines.chunk_by(|_, next| !next.starts_with("---- ") && *next != "failures:");
    let crashed = |section: &[&'a str]| {
        let test = section[0].strip_prefix("---- ")?.strip_suffix(" stdout ----")?;
        shows_a_crash(section).then_some(test)
    };
    sections.filter_map(crashed).collect()
}

/// Whether a failed test's output shows a panic that is no assertion, a returned error, or a doctest that is no program.
pub fn shows_a_crash(output: &[&str]) -> bool {
    let is_panic = |line: &&str| line.trim_start().starts_with("thread '") && line.contains(" panicked at ");
    match output.iter().rposition(is_panic) {
        Some(at) => CRASHES.iter().any(|start| first_text(&output[at + 1..]).starts_with(start)),
        None => output.iter().any(|line| line.trim_start().starts_with("Error: ") || line.contains("Couldn't compile")),
    }
}

/// Without the line number of a doctest, or a note such as "should panic".
fn plain(test: &str) -> String {
    let test = test.split(" (line ").next().unwrap_or(test);
    test.trim_end_matches(" - should panic").trim_end_matches(" -").to_owned()
}

pub fn nextest_summary(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix("Summary [")?.split_once(" run: ")?.1)
}
