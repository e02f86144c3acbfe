//! The test census: which tests a run reported, and whether two runs agree.
//!
//! Runners are recognised by what they print, so it does not matter how a check reaches them.

mod compare;
mod go;
mod javascript;
mod junit;
pub mod name;
mod owners;
mod python;
mod rust;
mod status;
mod streams;
#[cfg(test)]
mod tests;

pub use compare::{Shortfall, shortfall};
use jeden_contracts::proof::{Census, Runner};
pub use owners::owners;
pub use status::{explains_status, replayed};

/// A file that a run wrote where runners put their reports.
pub struct Report {
    pub path: String,
    /// Its content, or why there is none.
    pub text: Result<String, String>,
}

/// Words for each of the reports that the census cannot read.
pub fn unread(reports: &[Report]) -> Vec<String> {
    let fault = |report: &Report| match &report.text {
        Ok(text) => roxmltree::Document::parse(text).err().map(|error| error.to_string()),
        Err(cause) => Some(cause.clone()),
    };
    reports.iter().filter_map(|report| Some(format!("{} could not be read: {}", report.path, fault(report)?))).collect()
}

/// Set before a check, these make runners print the names that they would otherwise only count.
pub const NAMING_OPTIONS: [(&str, &str); 2] = [("PYTEST_ADDOPTS", "-rpfE"), ("GOFLAGS", "-v -count=1")];

/// `output` is free of colour codes. `reports` are JUnit documents that the run wrote; they count only when the
/// output does not name every test, since both describe the same run.
pub fn take(output: &str, reports: &[String]) -> Option<Census> {
    let parsers = [
        python::pytest,
        python::unittest,
        rust::cargo,
        rust::nextest,
        javascript::node,
        javascript::jest,
        javascript::vitest,
        javascript::mocha,
        go::go,
    ];
    let lines: Vec<&str> = output.lines().map(str::trim_end).collect();
    let streams = streams::split(&lines);
    let printed = streams.iter().flat_map(|lines| parsers.iter().filter_map(|parse| parse(lines))).reduce(merge);
    if printed.as_ref().is_some_and(|census| census.is_named() && census.ran > 0) {
        return printed;
    }
    let documents = reports.iter().map(String::as_str).chain(junit::embedded(output));
    let reported = documents.filter_map(junit::parse).reduce(merge);
    // A report may add names, but it never hides a failure that was printed.
    match (printed, reported) {
        (Some(printed), Some(reported)) if printed.ran > reported.ran || printed.is_clean() != reported.is_clean() => {
            Some(printed)
        }
        (printed, reported) => reported.or(printed),
    }
}

/// If the runner gave up at a failure, what would make it go on.
pub fn cut_short(output: &str) -> Option<&'static str> {
    let says = |start: &str, part: &str| output.lines().any(|line| line.starts_with(start) && line.contains(part));
    let cargo_gave_up = says("error: test failed", "to rerun") && !says("error: ", " failed:");
    if cargo_gave_up || says("warning: ", "not run due to test failure") {
        return Some("add --no-fail-fast");
    }
    says("!!", "stopping after").then_some("drop -x or --maxfail")
}

/// The output without the lines that only say that a test passed.
pub fn without_passes(output: &str) -> String {
    let is_pass = |line: &str| ["PASSED ", "--- PASS: ", "=== RUN "].iter().any(|p| line.trim_start().starts_with(p));
    output.split_inclusive('\n').filter(|line| !is_pass(line)).collect()
}

fn merge(mut all: Census, part: Census) -> Census {
    all.runners.extend(part.runners);
    all.runners.dedup();
    all.ran += part.ran;
    all.failures += part.failures;
    all.skips += part.skips;
    all.passed.extend(part.passed);
    all.failed.extend(part.failed);
    all.crashed.extend(part.crashed);
    all.unloaded.extend(part.unloaded);
    all
}

fn empty(runner: Runner) -> Census {
    Census { runners: vec![runner], ..Census::default() }
}

/// For runners that name every test and print no totals.
fn counted_by_name(census: Census) -> Census {
    Census { ran: census.passed.len() + census.failed.len(), failures: census.failed.len(), ..census }
}

/// The sum of the numbers that stand before any of `labels`, as in `3 passed, 1 failed`.
fn count(summary: &str, labels: &[&str]) -> usize {
    let words: Vec<&str> = summary.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.windows(2).filter(|pair| labels.contains(&pair[1])).filter_map(|pair| number(pair[0])).sum()
}

/// Narrower than `usize`, so that sums of printed numbers cannot overflow.
fn number(digits: &str) -> Option<usize> {
    digits.trim().parse::<u32>().ok().map(|number| number as usize)
}

/// Runners repeat their failures at the end of a run.
fn distinct(names: &mut Vec<String>) {
    names.sort();
    names.dedup();
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
