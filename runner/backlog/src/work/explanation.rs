//! What a backlog knows of why an item has stopped, and its session does not say.

use std::fmt::Write;

use jeden_contracts::blocker::Blocker;
use jeden_contracts::completion::Completion;
use jeden_contracts::proof::Census;
use jeden_contracts::remedy::Allowance;
use jeden_contracts::terms::CheckOrigin;

use crate::record::Record;

/// The failing tests, if all that holds the item up failed before its work too.
pub fn old_failures(state: &Completion) -> Vec<String> {
    let Some((frozen, proof)) = state.requests.first().and_then(|it| it.frozen.as_ref().zip(it.proof.as_ref())) else {
        return Vec::new();
    };
    let (mut failures, has_worked) = (Vec::new(), proof.tree != frozen.baseline.snapshot);
    for result in proof.results.iter().filter(|result| result.refusal.is_some()) {
        let id = result.run.check;
        let is_shared = frozen.terms.checks.iter().any(|check| check.id == id && check.origin == CheckOrigin::Operator);
        let before = frozen.baseline.runs.iter().filter(|run| run.check == id).flat_map(|run| &run.census);
        let (before, now): (Vec<&str>, Vec<&str>) =
            (before.flat_map(Census::faults).collect(), result.run.census.iter().flat_map(Census::faults).collect());
        if !has_worked || !is_shared || now.is_empty() || now.iter().any(|test| !before.contains(test)) {
            return Vec::new();
        }
        failures.extend(now.into_iter().map(str::to_owned));
    }
    failures
}

pub fn explained(mut blocker: Blocker, old_failures: &[String], record: &Record) -> Blocker {
    if !old_failures.is_empty() {
        blocker.message += "\nThose tests failed before this item's work too.";
        blocker.remedy = blocker.remedy.or_else(|| Allowance::KnownFailing.of(old_failures));
    }
    if !record.held_to.is_empty() {
        let names = Vec::from_iter(record.held_to.iter().map(String::as_str)).join(", ");
        let _ = write!(
            blocker.message,
            "\nIt is held to the checks of {names}. If it is meant to undo that work, give it `after: [{names}]`."
        );
    }
    blocker
}
