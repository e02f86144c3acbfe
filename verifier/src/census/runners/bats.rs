//! Bats, which prints TAP when it has no terminal.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::tally::{add_failure, counted_by_name, empty};
use crate::census::text::{TapPoint, number, untimed};
use crate::tree::extension;

pub struct Bats;

impl TestRunner for Bats {
    fn id(&self) -> Runner {
        Runner::Bats
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let plan = |line: &&str| line.strip_prefix("1..").and_then(number);
        let lines = &printed.lines[printed.lines.iter().position(|line| plan(line).is_some())?..];
        // Other programs print TAP too, with titles that may change with the outcome.
        let is_other_tap = printed.lines.iter().any(|line| line.starts_with("TAP version"));
        if is_other_tap || !printed.tree.paths().any(|path| extension(path) == "bats") {
            return None;
        }
        let mut census = empty(Runner::Bats);
        for section in lines.chunk_by(|_, next| TapPoint::parse(next).is_none()) {
            let Some(point) = TapPoint::parse(section[0]) else { continue };
            let title = without_time(point.title).to_owned();
            if point.is_excused {
                census.skips += 1;
            } else if point.passed {
                census.passed.push(title);
            } else if is_outside_any_test(&title) {
                census.unloaded.push(title);
            } else {
                let is_crash =
                    |line: &&str| line.ends_with("failed with status 127") || line.contains("# timeout after");
                add_failure(&mut census, title, section.iter().any(is_crash));
            }
        }
        let mut census = counted_by_name(census);
        if census.is_clean() && census.ran + census.skips < lines.iter().filter_map(plan).sum() {
            census.unloaded.push("a test file, which ended before its last test".to_owned());
        }
        Some(census)
    }

    fn programs(&self) -> &'static str {
        "bats"
    }
}

/// `--timing` adds ` in 12ms`, and a timeout its limit.
fn without_time(title: &str) -> &str {
    let title = title.split(" # timeout after").next().unwrap_or(title);
    untimed(title).strip_suffix(" in").unwrap_or(title)
}

fn is_outside_any_test(title: &str) -> bool {
    ["setup_", "teardown_", "bats-gather-tests"].iter().any(|start| title.starts_with(start))
}
