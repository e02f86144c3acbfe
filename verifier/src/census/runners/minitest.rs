//! minitest. It prints its failures and totals; the roll names the rest.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::hooks::{self, Hook};
use crate::census::name::without_position;
use crate::census::tally::{add_failure, drop_repeated_faults, empty};
use crate::census::text::{count, number};

pub struct Minitest;

impl TestRunner for Minitest {
    fn id(&self) -> Runner {
        Runner::Minitest
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let summaries: Vec<&str> = printed.lines.iter().copied().filter(|line| is_summary(line)).collect();
        if summaries.is_empty() {
            return None;
        }
        let total = |labels: &[&str]| count(&summaries.join(", "), labels);
        let mut census = Census {
            ran: total(&["runs", "tests"]).saturating_sub(total(&["skips"])),
            failures: total(&["failures", "errors"]),
            skips: total(&["skips"]),
            ..empty(Runner::Minitest)
        };
        for pair in printed.lines.windows(2) {
            // Rails leaves out the number of `  1) Failure:`.
            let kind = pair[0].rsplit(") ").next().unwrap_or_default();
            if ["Failure:", "Error:"].contains(&kind) && pair[1].contains('#') {
                let heading = pair[1].trim_end_matches(':');
                let test = heading.rsplit_once(" [").filter(|_| kind == "Failure:").map_or(heading, |(test, _)| test);
                add_failure(&mut census, without_position(test), kind == "Error:");
            }
            census.passed.extend(verbose_pass(pair[1]).map(without_position));
        }
        drop_repeated_faults(&mut census);
        Some(census)
    }

    fn programs(&self) -> &'static str {
        "minitest"
    }

    fn hook(&self) -> Option<&'static Hook> {
        Some(&hooks::RUBY)
    }

    /// SimpleCov, under any Ruby runner.
    fn fails_otherwise(&self, line: &str) -> bool {
        line.contains("is below the expected minimum coverage")
    }
}

/// `6 runs, 4 assertions, 2 failures, 1 errors, 1 skips`; minitest-reporters says `6 tests`.
fn is_summary(line: &str) -> bool {
    let label = |field| str::split_once(field, ' ').and_then(|(amount, label)| number(amount).and(Some(label)));
    let labels: Vec<Option<&str>> = line.split(", ").map(label).collect();
    matches!(labels[..], [Some("runs" | "tests"), Some("assertions"), Some("failures"), Some("errors"), Some("skips")])
}

/// `CalcTest#test_zero = 0.00 s = .`
fn verbose_pass(line: &str) -> Option<&str> {
    Some(line.strip_suffix(" s = .")?.rsplit_once(" = ")?.0)
}
