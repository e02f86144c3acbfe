//! Holds a request to the grade that the operator requires.

use jeden_contracts::completion::{Blocker, Completion, Request};
use jeden_contracts::proof::{Baseline, Census, CheckRun};
use jeden_contracts::rules::{Grade, Requirement};
use jeden_contracts::terms::{Check, Terms};

use super::checks::active_terms;

/// Whether some command could go from red to green on tests that are not the executor's own.
pub fn can_be_checked(terms: &Terms, baseline: &Baseline) -> bool {
    let has_no_tests = |run: &CheckRun| run.census.as_ref().is_some_and(Census::is_empty);
    terms.checks.iter().filter(|check| matches!(check.check, Check::Command { .. })).any(|check| {
        // A check that the operator has just added is not yet known to be green.
        baseline.runs.iter().find(|run| run.check == check.id).is_none_or(|run| run.is_red() && !has_no_tests(run))
    })
}

/// Why no work should begin: a request requires `checked`, and cannot reach it.
pub fn unreachable_assurance(state: &Completion) -> Option<Blocker> {
    let request = state.open_requests().filter(|request| request.orders.require == Some(Requirement::Checked)).find(
        |request| {
            request
                .frozen
                .as_ref()
                .is_some_and(|frozen| !can_be_checked(&active_terms(state, request), &frozen.baseline))
        },
    )?;
    let message = "--require checked cannot be met, because no command check has a failure today that the work could \
                   put right. Give a --check that fails until the work is done, such as a test of the new behaviour, \
                   or have one written with --exam --allow-command";
    let task = state.tasks_of(request.id).find(|task| !task.criteria.is_empty());
    let amendment =
        |task: String| ["amend", &task, "--criterion", "1", "--check", "A COMMAND THAT FAILS TODAY"].map(String::from);
    let lifted_by = task.map(|task| amendment(task.id.to_string()).into()).unwrap_or_default();
    Some(Blocker { lifted_by, ..Blocker::new("intake", message) })
}

/// Why work that is otherwise acceptable is not.
pub(super) fn shortfall(request: &Request, reached: Grade) -> Option<String> {
    let required = request.orders.require?.least_grade();
    let lack = match required {
        Grade::Checked => "no check went from red to green on tests that were there before the work",
        Grade::Tested | Grade::Untested => {
            "the work brings no test that fails without it and catches a wrong value planted in its code"
        }
    };
    (reached < required).then(|| format!("--require {required} is not met: {lack}"))
}
