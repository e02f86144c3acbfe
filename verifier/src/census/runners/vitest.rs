//! vitest, which the hook gives the verbose reporter unless the project chose its own.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use super::jest;
use crate::census::hooks::{self, Hook};
use crate::census::tally::{add_failure, drop_repeated_faults, empty};
use crate::census::text::{count, is_assertion, untimed};

pub struct Vitest;

impl TestRunner for Vitest {
    fn id(&self) -> Runner {
        Runner::Vitest
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        census(printed.lines)
    }

    fn programs(&self) -> &'static str {
        "vitest"
    }

    fn hook(&self) -> Option<&'static Hook> {
        Some(&hooks::NODE)
    }

    fn pass_marks(&self) -> &'static [&'static str] {
        &["✓ "]
    }

    /// An error that no test caught.
    fn fails_otherwise(&self, line: &str) -> bool {
        line.starts_with("Errors  ") && count(line, &["error", "errors"]) > 0
    }
}

fn census(lines: &[&str]) -> Option<Census> {
    if lines.iter().any(|line| line.starts_with("No test files found, exiting with code")) {
        return Some(empty(Runner::Vitest));
    }
    lines.iter().find(|line| line.starts_with(" Test Files "))?;
    let mut census = jest::totals(Runner::Vitest, lines, "      Tests ")?;
    for (at, line) in lines.iter().enumerate() {
        if let Some(test) = line.strip_prefix(" FAIL ").map(str::trim_start) {
            // Tests that failed alike stand above one copy of the error.
            let error = lines[at..].iter().find(|line| !line.starts_with(" FAIL ")).copied().unwrap_or_default();
            match test.split_once(" [ ") {
                Some((file, _)) if test.ends_with(" ]") => census.unloaded.push(file.to_owned()),
                _ => add_failure(&mut census, test.to_owned(), !is_assertion(error)),
            }
        } else if let Some(test) = line.strip_prefix(" ✓ ").filter(|test| test.contains(" > ")) {
            census.passed.push(untimed(without_notes(test)).to_owned());
        }
    }
    drop_repeated_faults(&mut census);
    Some(census)
}

/// `add > sums 3ms (retry x1) 24 MB heap used`
fn without_notes(test: &str) -> &str {
    let test = test.strip_suffix(" MB heap used").and_then(|rest| rest.rsplit_once(' ')).map_or(test, |(rest, _)| rest);
    let first_note = [" (retry x", " (repeat x"].iter().filter_map(|note| test.rfind(note)).min();
    &test[..first_note.unwrap_or(test.len())]
}
