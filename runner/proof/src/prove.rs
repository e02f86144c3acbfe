//! Gathers what the rules need to know about a base and a head, and has them judge.

use std::cell::RefCell;

use jeden_contracts::CheckId;
use jeden_contracts::proof::{Baseline, Proof};
use jeden_contracts::terms::{Check, FrozenCheck, Terms};
use jeden_verifier::prove::{Case, CheckOnBase, Surroundings, likely_originals, prove};
use jeden_verifier::tree::Work;
use jeden_workspace::{Change, Snapshot, diff};
use tokio_util::sync::CancellationToken;

use crate::execute::Order;
use crate::files::Files;
use crate::lab::ViewLab;
use crate::{Error, Progress, Prover};

impl Prover {
    /// Judges the change from the baseline to `head` by every rule. The check that `last_failed` is tried first.
    pub fn prove(
        &self,
        terms: &Terms,
        baseline: &Baseline,
        head: &Snapshot,
        last_failed: Option<CheckId>,
        progress: &mut dyn FnMut(Progress<'_>),
        cancel: &CancellationToken,
    ) -> Result<Proof, Error> {
        let base = if baseline.snapshot == head.id() { head.clone() } else { self.tracker.load(baseline.snapshot)? };
        let mut checks: Vec<&FrozenCheck> = terms.checks.iter().collect();
        checks.sort_by_key(|check| (Some(check.id) != last_failed, matches!(check.check, Check::Command { .. })));
        let mut on_base = Vec::new();
        for check in checks {
            let run = baseline.runs.iter().find(|run| run.check == check.id).ok_or(Error::NoBaseline(check.id))?;
            on_base.push(CheckOnBase { check, run, reach: crate::reach(check, &Files::new(&self.tracker, &base)) });
        }
        let surroundings = |changes: &[Change]| self.surroundings(terms, baseline, (&base, head), changes);
        self.with_case(terms, (&base, head), surroundings, (progress, cancel), |case, _| prove(case, on_base))?
            .map_err(Error::Run)
    }

    /// It is only a guess, and a wrong one costs only time.
    pub(crate) fn likely_originals(
        &self,
        Order { terms, check, cancel, .. }: Order<'_>,
        base: &Snapshot,
        head: &Snapshot,
    ) -> Option<Snapshot> {
        let reach = crate::reach(check, &Files::new(&self.tracker, base));
        let guess = self.with_case(
            terms,
            (base, head),
            |_| Surroundings::default(),
            (&mut |_| {}, cancel),
            |case, lab| lab.snapshot(&likely_originals(case, check, reach)?).ok(),
        );
        guess.ok()?
    }

    fn with_case<T>(
        &self,
        terms: &Terms,
        (base, head): (&Snapshot, &Snapshot),
        surroundings: impl FnOnce(&[Change]) -> Surroundings,
        (progress, cancel): (&mut dyn FnMut(Progress<'_>), &CancellationToken),
        judge: impl for<'c> FnOnce(&'c Case<'c>, &ViewLab<'_>) -> T,
    ) -> Result<T, Error> {
        let changes = diff(base, head);
        let changed: Vec<String> = changes.iter().map(|change| change.path.to_string_lossy().into_owned()).collect();
        let lab = ViewLab {
            prover: self,
            terms,
            base,
            head,
            changes: changed.iter().map(String::as_str).zip(&changes).collect(),
            progress: RefCell::new(progress),
            cancel,
            done: RefCell::default(),
        };
        let (before, after) = (Files::new(&self.tracker, base), Files::new(&self.tracker, head));
        let work = Work { before: &before, after: &after, changed: &changed };
        Ok(judge(&Case::new(terms, work, head.id(), surroundings(&changes), &lab)?, &lab))
    }
}
