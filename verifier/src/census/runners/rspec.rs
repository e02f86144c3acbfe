//! RSpec. It prints its failures and totals; the roll names the rest, and tells groups from titles.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::hooks::{self, Hook};
use crate::census::tally::empty;
use crate::census::text::count;

pub struct Rspec;

impl TestRunner for Rspec {
    fn id(&self) -> Runner {
        Runner::Rspec
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let summaries: Vec<&str> = printed.lines.windows(2).filter_map(summary).collect();
        if summaries.is_empty() {
            return None;
        }
        let total = |labels: &[&str]| count(&summaries.join(", "), labels);
        let mut census = Census {
            ran: total(&["example", "examples"]).saturating_sub(total(&["pending"])),
            failures: total(&["failure", "failures"]),
            skips: total(&["pending"]),
            failed: printed.lines.iter().filter_map(|line| failed_example(line)).collect(),
            unloaded: printed.lines.iter().filter_map(|line| unloaded_file(line)).collect(),
            ..empty(Runner::Rspec)
        };
        if census.unloaded.len() < total(&["error", "errors"]) {
            census.unloaded.push("an error outside any example".to_owned());
        }
        Some(census)
    }

    fn programs(&self) -> &'static str {
        "rspec"
    }

    fn hook(&self) -> Option<&'static Hook> {
        Some(&hooks::RUBY)
    }
}

/// `4 examples, 2 failures, 1 pending`, under the time that they took.
fn summary<'a>(pair: &[&'a str]) -> Option<&'a str> {
    let is_summary =
        pair[0].starts_with("Finished in ") && pair[1].contains(" example") && pair[1].contains(" failure");
    is_summary.then_some(pair[1])
}

/// `rspec ./spec/calc_spec.rb:4 # add sums`
fn failed_example(line: &str) -> Option<String> {
    let (place, title) = line.strip_prefix("rspec ")?.split_once(" # ")?;
    let file = place.trim_matches('\'').trim_start_matches("./").split([':', '[']).next()?;
    Some(format!("{file} > {title}"))
}

fn unloaded_file(line: &str) -> Option<String> {
    let file = line.strip_prefix("An error occurred while loading ")?.split(" - Did you mean").next()?;
    Some(file.trim_start_matches("./").trim_end_matches('.').to_owned())
}
