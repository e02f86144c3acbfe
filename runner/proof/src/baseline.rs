//! Runs the checks before the work.

use jeden_contracts::proof::{Baseline, CheckRun};
use jeden_contracts::terms::{Check, Terms};
use jeden_verifier::prove::Purpose;
use jeden_workspace::Snapshot;
use tokio_util::sync::CancellationToken;

use crate::execute::FIRST_TIMEOUT;
use crate::progress::Progress;
use crate::{Error, Prover};

impl Prover {
    /// Runs each check on `snapshot`, but for those that `earlier` already has.
    pub fn baseline(
        &self,
        terms: &Terms,
        snapshot: &Snapshot,
        earlier: &[CheckRun],
        progress: &mut dyn FnMut(Progress<'_>),
        cancel: &CancellationToken,
    ) -> Result<Baseline, Error> {
        let mut baseline = Baseline::new(snapshot.id(), Vec::new());
        for check in &terms.checks {
            let known = earlier.iter().find(|run| run.check == check.id).cloned();
            if known.is_none() && matches!(check.check, Check::Command { .. }) {
                progress(Progress { check, purpose: Purpose::Baseline });
            }
            let run = || self.run_check(terms, check, snapshot, Purpose::Baseline, FIRST_TIMEOUT, cancel);
            baseline.runs.push(known.map_or_else(run, Ok)?);
        }
        self.stamp_surroundings(terms, snapshot, &mut baseline);
        Ok(baseline)
    }
}
