//! Holds a request to the grade that the operator requires.

use jeden_contracts::proof::{Baseline, Census, CheckRun};
use jeden_contracts::rules::Requirement;
use jeden_contracts::terms::{Check, Terms};

use super::checks::active_terms;
use crate::work::{Request, WorkState};

/// Whether some command could go from red to green on tests that are not the executor's own.
pub fn can_be_checked(terms: &Terms, baseline: &Baseline) -> bool {
    let has_no_tests = |run: &CheckRun| run.census.as_ref().is_some_and(Census::is_empty);
    terms.checks.iter().filter(|check| matches!(check.check, Check::Command { .. })).any(|check| {
        // A check that the operator has just added is not yet known to be green.
        baseline.runs.iter().find(|run| run.check == check.id).is_none_or(|run| run.is_red() && !has_no_tests(run))
    })
}

/// An open request that requires the grade `checked`, and cannot reach it. No work should begin on it.
pub fn unable_to_be_checked(state: &WorkState) -> Option<&Request> {
    let mut demanding = state.open_requests().filter(|request| request.given.require == Some(Requirement::Checked));
    demanding.find(|request| {
        request.frozen.as_ref().is_some_and(|frozen| !can_be_checked(&active_terms(state, request), &frozen.baseline))
    })
}
