//! Does some test run, and every earlier one?

use jeden_contracts::proof::{CheckRun, Refusal};
use jeden_contracts::remedy::Allowance;

use super::expectations::{self, Decision};
use super::reasons::NO_TESTS;
use crate::prove::test_changes::EarlierTest;
use crate::prove::{Absence, Case, Judged, Ruling, Trial, each_check};

pub fn judge<'a>(_: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    each_check(trials, Trial::may_run_tests, NO_TESTS, |trial| {
        let head = trial.head()?;
        Ok(judge_check(trial, &head).except(head.unread.clone()))
    })
}

fn judge_check(trial: &mut Trial<'_>, head: &CheckRun) -> Ruling {
    let (subject, absence) = (trial.subject(), trial.absence(head));
    if let Some(Absence::Total(cause)) = absence {
        return trial.refuse(Refusal::new(cause));
    }
    let Some(census) = &head.census else {
        let why = format!("{subject} reported through no known test runner");
        return Ruling::not_applied(&why).except([format!("{why}, so its exit status and the pinned files decide")]);
    };
    let ran = match &trial.base.census {
        Some(before) => format!("tests run by {subject}: {}, and before the work {}", census.ran, before.ran),
        None => format!("tests run by {subject}: {}; the base gave no count, so their text was compared", census.ran),
    };

    let are_named = census.is_named() && trial.base.census.as_ref().is_some_and(|before| before.is_named());
    let decisions: Vec<Decision> = match &absence {
        Some(Absence::Tests(tests)) => tests.iter().map(|test| expectations::on_missing(trial, head, test)).collect(),
        _ if are_named => Vec::new(),
        // New tests can make up the count.
        _ => missing_from_the_text(trial).map(|test| expectations::on_missing_test(trial, head, test)).collect(),
    };
    if let Some(Absence::Unnamed { before, now }) = absence
        && (decisions.is_empty() || trial.has_new_skips(head))
    {
        return trial.refuse(trial.refusal_of_fewer(before, now));
    }
    if let Some((tests, reason)) = expectations::refused(&decisions) {
        let Refusal { cause, remedy, .. } = trial.refusal_of_missing(&tests);
        let remedy = remedy.or_else(|| Allowance::MayEdit.of(trial.plan.restored.iter().map(|pin| &pin.path)));
        return trial.refuse(Refusal::new(format!("{cause}. {reason}")).lifted_by(remedy));
    }
    let released = match absence {
        Some(Absence::Released(exception)) => Some(exception),
        _ => None,
    };
    expectations::ruling(trial, ran, decisions).except(released)
}

/// The earlier tests of pinned files that were deleted or are now marked as skipped.
fn missing_from_the_text<'t>(trial: &'t Trial<'_>) -> impl Iterator<Item = &'t EarlierTest> {
    trial.case.test_changes().earlier.iter().filter(|test| {
        let ran_before = !test.old.form.is_skipped && !test.old.form.is_script;
        let is_pinned = trial.plan.restored.iter().any(|pin| pin.path == test.old.path);
        ran_before && is_pinned && test.new.as_ref().is_none_or(|new| new.form.is_skipped)
    })
}
