//! jest, which the hook starts with `--verbose`.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::hooks::{self, Hook};
use crate::census::tally::{add_failure, drop_repeated_faults, empty};
use crate::census::text::{Suites, count, first_text, indent, is_assertion, untimed};

pub struct Jest;

impl TestRunner for Jest {
    fn id(&self) -> Runner {
        Runner::Jest
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        census(printed.lines)
    }

    fn programs(&self) -> &'static str {
        "jest"
    }

    fn hook(&self) -> Option<&'static Hook> {
        Some(&hooks::NODE)
    }

    fn pass_marks(&self) -> &'static [&'static str] {
        &["✓ "]
    }

    fn fails_otherwise(&self, line: &str) -> bool {
        line.starts_with("Jest: ") && line.to_lowercase().contains("coverage")
    }
}

fn census(lines: &[&str]) -> Option<Census> {
    if lines.iter().any(|line| line.starts_with("No tests found, exiting with code")) {
        return Some(empty(Runner::Jest));
    }
    lines.iter().find(|line| line.starts_with("Test Suites: "))?;
    let mut census = totals(Runner::Jest, lines, "Tests: ")?;
    let (mut file, mut suites, mut in_listing) = ("", Suites::default(), false);
    for (at, line) in lines.iter().enumerate() {
        let (depth, text) = (indent(line), line.trim_start());
        if let Some(path) = text.strip_prefix("PASS ").or_else(|| text.strip_prefix("FAIL ")) {
            let path = path.trim_start().trim_start_matches("./");
            (file, suites, in_listing) = (path.split(" (").next().unwrap_or(path), Suites::default(), true);
        } else if let Some(title) = text.strip_prefix("● ").filter(|_| depth == 2) {
            in_listing = false;
            match title {
                // Open handles and late logs are set off by a second space.
                _ if title == "Console" || title.starts_with(' ') => {}
                "Test suite failed to run" => census.unloaded.push(file.to_owned()),
                _ => {
                    let test = format!("{file} > {}", title.replace(" › ", " > "));
                    add_failure(&mut census, test, !is_assertion(first_text(&lines[at + 1..])));
                }
            }
        } else if text.is_empty() {
            in_listing = false;
        } else if let Some(title) = text.strip_prefix("✓ ").filter(|_| in_listing) {
            census.passed.push(format!("{file} > {}", suites.name(depth, untimed(title))));
        } else if in_listing && !text.starts_with(['✕', '○', '✎']) {
            suites.enter(depth, text);
        }
    }
    drop_repeated_faults(&mut census);
    Some(census)
}

/// The totals of the lines that start with `label`, if there are any.
pub fn totals(runner: Runner, lines: &[&str], label: &str) -> Option<Census> {
    let summaries: Vec<&str> = lines.iter().filter_map(|line| line.strip_prefix(label)).collect();
    let total = |labels: &[&str]| count(&summaries.join(", "), labels);
    (!summaries.is_empty()).then(|| Census {
        ran: total(&["passed", "failed"]),
        failures: total(&["failed"]),
        skips: total(&["skipped", "todo", "expected"]),
        ..empty(runner)
    })
}
