//! Do the tests that were written from the request pass, and does no visible test that the work made pass
//! contradict the request?

use jeden_contracts::proof::Census;
use jeden_contracts::terms::CheckOrigin;

use super::hidden_checks::judge_hidden;
use crate::census::name;
use crate::prove::{Case, Judged, Trial};

pub fn judge<'a>(case: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let ruling = judge_hidden(trials, CheckOrigin::Exam, "none was asked for")?;
    let claims = case.terms.exam.as_ref().map_or(&[][..], |exam| &exam.conflicts);
    let mut disputed: Vec<String> = Vec::new();
    for trial in trials.iter().filter(|trial| trial.is_visible_command()) {
        disputed.extend(claims.iter().flat_map(|claim| disputed_by(trial, claim)));
    }
    disputed.sort();
    disputed.dedup();
    Ok(ruling.with_disputed(disputed))
}

/// The tests that a claim names, which failed on the base and on which the operator has not ruled.
fn disputed_by(trial: &Trial<'_>, claim: &str) -> Vec<String> {
    let Some(before) = &trial.base.census else {
        // Without names, any claim may be about what failed.
        return Vec::from_iter((trial.base.is_red() && !has_ruled(trial, claim)).then(|| claim.to_owned()));
    };
    let now = trial.shown.as_ref().and_then(|run| run.census.as_ref());
    // A test in a file that did not load failed too.
    let newly_run = now.into_iter().flat_map(Census::names).filter(|_| !before.unloaded.is_empty());
    let failed = before.faults().chain(newly_run.filter(|test| before.names().all(|ran| ran != *test)));
    failed.filter(|test| names(claim, test) && !has_ruled(trial, test)).map(str::to_owned).collect()
}

/// A claim is a test's name, or a sentence that holds its title.
fn names(claim: &str, test: &str) -> bool {
    let (title, is_word) = (name::title(test), |c: char| c.is_alphanumeric() || c == '_');
    let stands_alone = |at: usize| !claim[..at].ends_with(is_word) && !claim[at + title.len()..].starts_with(is_word);
    name::ends_with(test, claim) || (!title.is_empty() && claim.match_indices(title).any(|(at, _)| stands_alone(at)))
}

fn has_ruled(trial: &Trial<'_>, test: &str) -> bool {
    let was_corrected = trial
        .case
        .test_changes()
        .find(test)
        .is_some_and(|earlier| earlier.has_changed() && trial.is_released(&earlier.old.path));
    trial.is_known_failing(test) || was_corrected
}
