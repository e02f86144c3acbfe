//! Tries a change under every rule. It knows no session, model or terminal, and runs nothing itself.
//!
//! The rules are in [`crate::rules`]. This module has what they share: the [`Case`], a [`Trial`] for each check, and
//! the means to ask a [`Lab`] for runs on altered trees.

mod assessment;
mod attendance;
mod case;
pub(crate) mod fate;
pub(crate) mod hunks;
mod lab;
pub mod patience;
mod relocation;
mod renames;
mod ruling;
pub(crate) mod selection;
pub mod selector;
pub(crate) mod test_changes;
mod trial;
mod variants;

use std::collections::BTreeSet;

pub(crate) use assessment::Assessment;
pub(crate) use attendance::Absence;
pub use case::{Case, Surroundings};
pub use fate::flaky;
use jeden_contracts::proof::{CheckResult, CheckRun, Proof};
use jeden_contracts::rules::{Rule, RuleOutcome};
use jeden_contracts::terms::FrozenCheck;
pub use lab::{Edit, Experiment, Lab, LabError, Purpose, Variant};
pub(crate) use ruling::{Judged, Outcome, Ruling};
pub use trial::CheckOnBase;
pub(crate) use trial::{Trial, each_check};

use crate::pinning::Reach;
use crate::rules::{Cost, RULES};

/// Checks are tried in the order given. Once a rule has refused, the rules that would cost a run are left out.
pub fn prove<'a>(case: &'a Case<'a>, checks: Vec<CheckOnBase<'a>>) -> Result<Proof, LabError> {
    let mut trials: Vec<Trial<'a>> = checks.into_iter().map(|check| Trial::new(case, check)).collect();
    let mut proof = Proof::of(case.tree);
    let mut is_refused = false;
    for (rule, cost, judge) in RULES {
        let ruling = match is_refused && *cost == Cost::Runs {
            true => Ruling::not_applied("an earlier rule refused the work"),
            false => tracing::debug_span!("rule", name = rule.title()).in_scope(|| judge(case, &mut trials))?,
        };
        // The review may yet strike the tests of the exam that fail.
        is_refused |= ruling.outcome() == RuleOutcome::Refused && *rule != Rule::Exam;
        ruling.record(*rule, &mut proof);
    }

    // A refusal that belongs to a check stands with that check's result.
    proof.refusals.retain(|refusal| trials.iter().all(|trial| trial.refusal.as_ref() != Some(refusal)));
    let changed_pins = trials.iter().flat_map(|trial| trial.plan.restored.iter().chain(&trial.plan.released));
    proof.changed_pins = Vec::from_iter(changed_pins.map(|pin| pin.path.clone()).collect::<BTreeSet<_>>());
    proof.results = trials.into_iter().filter_map(result).collect();
    Ok(proof)
}

/// The tree that the Originals rule is likely to run a check on, as far as that can be told before any run.
pub fn likely_originals<'a>(case: &'a Case<'a>, check: &'a FrozenCheck, reach: Reach) -> Option<Variant> {
    let unknown = CheckRun::default();
    let trial = Trial::new(case, CheckOnBase { check, run: &unknown, reach });
    Some(trial.restoring(trial.pins_to_restore())).filter(|tree| *tree != Variant::head())
}

fn result(trial: Trial<'_>) -> Option<CheckResult> {
    let Trial { shown, refusal, turned_green, .. } = trial;
    Some(CheckResult { run: shown?.as_ref().clone(), refusal, turned_green })
}
