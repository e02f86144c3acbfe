//! Do the checks that the executor never saw pass, with the original tests and settings back?

use jeden_contracts::proof::Refusal;
use jeden_contracts::terms::CheckOrigin;

use crate::pinning::Pin;
use crate::prove::{Assessment, Case, Judged, Purpose, Ruling, Trial, each_check};

pub fn judge<'a>(_: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    judge_hidden(trials, CheckOrigin::Hidden, "none was asked for")
}

pub(super) fn judge_hidden(trials: &mut [Trial<'_>], origin: CheckOrigin, why_not: &str) -> Judged {
    let has_new_expectations = trials.iter().any(|trial| trial.has_new_expectations);
    each_check(
        trials,
        |trial| trial.check.origin == origin,
        why_not,
        |trial| {
            if has_new_expectations {
                keep_rewritten_tests(trial);
            }
            judge_check(trial)
        },
    )
}

/// Their old forms fail or do not load, and the visible rules have decided on each.
fn keep_rewritten_tests(trial: &mut Trial<'_>) {
    let changes = trial.case.test_changes();
    let is_rewritten = |pin: &mut Pin| {
        let holds_a_rewritten_test = changes.earlier.iter().any(|test| test.old.path == pin.path && test.has_changed());
        pin.is_test() && holds_a_rewritten_test
    };
    let rewritten: Vec<Pin> = trial.plan.restored.extract_if(.., is_rewritten).collect();
    trial.plan.released.extend(rewritten);
}

/// The executor may read a refusal, so it says only that the check failed.
fn judge_check(trial: &mut Trial<'_>) -> Judged {
    trial.passes_on = trial.restoring(trial.pins_to_restore());
    let Assessment { run, passes } = trial.assess(&trial.passes_on.clone(), Purpose::Head)?;
    trial.shown = Some(run.clone());
    let subject = trial.subject();
    let ruling = match (passes, trial.attendance(&run)) {
        (Ok(excuses), Ok(absences)) if run.replayed.is_none() => {
            let was_relaxed = !excuses.is_empty() || absences.is_some();
            let exception = was_relaxed.then(|| format!("{subject} had failing or missing tests that were excused"));
            Ruling::held(format!("{subject} passes")).except(exception)
        }
        _ => trial.refuse_in_full(Refusal::new(format!(
            "The work fails {subject}. Make it right for every input that the request covers."
        ))),
    };
    // For a failed exam, this counts only once the review has struck the tests that still fail.
    trial.turned_green = trial.shows_progress(&run);
    Ok(ruling)
}
