//! mocha. Failures are read from the list after its totals, where nothing that a test logs can pass for one.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::hooks::{self, Hook};
use crate::census::tally::{add_failure, empty};
use crate::census::text::{Suites, count, first_text, indent, is_assertion, number, untimed};

pub struct Mocha;

impl TestRunner for Mocha {
    fn id(&self) -> Runner {
        Runner::Mocha
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let last_summary = printed.lines.iter().rposition(|line| is_summary(line))?;
        let mut census = Census { passed: passes(&printed.lines[..last_summary]), ..empty(Runner::Mocha) };
        for part in printed.lines.chunk_by(|_, next| !is_summary(next)).filter(|part| is_summary(part[0])) {
            let totals: Vec<&str> = part.iter().copied().take_while(|line| !line.is_empty()).collect();
            let total = |labels: &[&str]| count(&totals.join(", "), labels);
            census.ran += total(&["passing", "failing"]);
            census.failures += total(&["failing"]);
            census.skips += total(&["pending"]);
            add_failures(&mut census, part, total(&["failing"]));
        }
        // mocha counts a failed hook as a failed test.
        census.ran = census.ran.saturating_sub(census.unloaded.len());
        census.failures = census.failures.saturating_sub(census.unloaded.len());
        Some(census)
    }

    fn programs(&self) -> &'static str {
        "mocha _mocha"
    }

    fn hook(&self) -> Option<&'static Hook> {
        Some(&hooks::NODE)
    }

    /// It exits with the number of its failures, or with 1 under `--posix-exit-codes`.
    fn is_failing_status(&self, code: i32, census: &Census) -> bool {
        code == 1 || usize::try_from(code) == Ok((census.failures + census.unloaded.len()).min(255))
    }
}

/// `  3 passing (15ms)`
fn is_summary(line: &str) -> bool {
    line.starts_with("  ") && line.contains(" passing (") && line.ends_with("s)")
}

/// The position and the rest of `1) title`.
fn numbered(text: &str) -> Option<(usize, &str)> {
    let (position, title) = text.split_once(") ")?;
    Some((number(position)?, title))
}

fn passes(listing: &[&str]) -> Vec<String> {
    let mut passed = Vec::new();
    let mut suites = Suites::default();
    for line in listing.iter().filter(|line| indent(line) >= 2) {
        let (depth, text) = (indent(line), line.trim_start());
        if let Some(title) = text.strip_prefix("✔ ").or_else(|| text.strip_prefix("✓ ")) {
            passed.push(suites.name(depth, untimed(title)));
        } else if !text.starts_with("- ") && numbered(text).is_none() {
            suites.enter(depth, text);
        }
    }
    passed
}

/// Each entry has a line for each suite, and then the title with a colon.
fn add_failures(census: &mut Census, mut lines: &[&str], amount: usize) {
    for position in 1..=amount {
        let is_entry = |line: &&str| indent(line) == 2 && numbered(line).is_some_and(|(at, _)| at == position);
        let Some(start) = lines.iter().position(is_entry) else { return };
        let Some(length) = lines[start..].iter().position(|line| line.ends_with(':')) else { return };
        let (heading, rest) = lines[start..].split_at(length + 1);
        let mut titles: Vec<&str> = heading.iter().map(|line| line.trim_start()).collect();
        titles[0] = numbered(titles[0]).map_or("", |(_, title)| title);
        let joined = titles.join(" > ");
        let test = joined.strip_suffix(':').unwrap_or(&joined).to_owned();
        match heading[length].contains("\" hook") || test == "Uncaught error outside test suite" {
            true => census.unloaded.push(test),
            false => add_failure(census, test, !is_assertion(first_text(rest))),
        }
        lines = rest;
    }
}
