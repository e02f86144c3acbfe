//! Do the checks load this tree, and really run?
//!
//! A view redirects the installs that it knows, and switches result caches off. This rule refuses what is left.

use jeden_contracts::proof::Refusal;

use super::reasons::NO_COMMAND;
use crate::prove::{Case, Judged, Ruling, Trial, each_check};

pub fn judge<'a>(case: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let strays = &case.surroundings.strays;
    if !strays.is_empty() && trials.iter().any(Trial::may_run_tests) {
        return Ok(Ruling::refused(Refusal::new(format!(
            "The checks may load another copy of the project than the work: {}. Install it from this folder instead.",
            strays.join("; ")
        ))));
    }
    each_check(trials, Trial::is_visible_command, NO_COMMAND, judge_check)
}

fn judge_check(trial: &mut Trial<'_>) -> Judged {
    Ok(match &trial.head()?.replayed {
        Some(replay) => trial.refuse(Refusal::new(format!("did not really run ({replay}). Switch that cache off"))),
        None => Ruling::held("no install leads to another copy of the project, and no result came from a cache"),
    })
}
