//! Building up a census, and adding two together.

use jeden_contracts::proof::{Census, Runner};

use super::text;

pub(super) fn merge(mut all: Census, part: Census) -> Census {
    all.runners.extend(part.runners);
    all.runners.dedup();
    all.ran += part.ran;
    all.failures += part.failures;
    all.skips += part.skips;
    all.passed.extend(part.passed);
    all.failed.extend(part.failed);
    all.crashed.extend(part.crashed);
    all.partly_skipped.extend(part.partly_skipped);
    all.unloaded.extend(part.unloaded);
    all
}

pub(super) fn empty(runner: Runner) -> Census {
    Census { runners: vec![runner], ..Census::default() }
}

pub(super) fn add_failure(census: &mut Census, test: String, is_crash: bool) {
    if is_crash {
        census.crashed.push(test.clone());
    }
    census.failed.push(test);
}

/// For runners that name every test and print no totals.
pub(super) fn counted_by_name(census: Census) -> Census {
    Census { ran: census.passed.len() + census.failed.len(), failures: census.failed.len(), ..census }
}

/// For runners that repeat their failures at the end of a run.
pub(super) fn drop_repeated_faults(census: &mut Census) {
    for names in [&mut census.failed, &mut census.crashed, &mut census.unloaded] {
        text::distinct(names);
    }
}
