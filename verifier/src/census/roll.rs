//! The roll: each test's outcome as the hooks recorded it, which the check's script prints after the check.
//!
//! A line holds a runner, an outcome and a name, with tabs between them.

use jeden_contracts::proof::{Census, Runner};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{Error, StrDeserializer};

use super::tally::{add_failure, counted_by_name};
use super::{name, text};

pub const HEADING: &str = "\n--- the roll of tests ---\n";

/// What the check printed, and the roll.
pub fn split(output: &str) -> (&str, &str) {
    output.rsplit_once(HEADING).unwrap_or((output, ""))
}

/// One runner's census with the roll's names, if the roll agrees with the totals that the runner printed.
pub fn complete(printed: Census, roll: &str) -> Census {
    let mut called = Census { runners: printed.runners.clone(), ..Census::default() };
    for (runner, outcome, test) in roll.lines().filter_map(entry) {
        match outcome {
            _ if printed.runners != [runner] => {}
            "passed" => called.passed.push(test),
            "partial" => {
                called.partly_skipped.push(test.clone());
                called.passed.push(test);
            }
            "failed" | "crashed" => add_failure(&mut called, test, outcome == "crashed"),
            _ => {}
        }
    }
    let called = counted_by_name(called);
    let mut failed_once = called.failed.clone();
    text::distinct(&mut failed_once);
    // unittest counts skipped subtests and classes among its skips, so more tests may have run than its totals show.
    let agrees = (printed.ran..=printed.ran + printed.skips).contains(&called.ran)
        && [called.failures, failed_once.len()].contains(&printed.failures);
    match agrees && called.ran > 0 {
        true => Census { skips: printed.skips, unloaded: printed.unloaded, ..called },
        false => printed,
    }
}

fn entry(line: &str) -> Option<(Runner, &str, String)> {
    let mut fields = line.splitn(3, '\t');
    let runner: StrDeserializer<'_, Error> = fields.next()?.into_deserializer();
    Some((Runner::deserialize(runner).ok()?, fields.next()?, name::without_position(fields.next()?)))
}
