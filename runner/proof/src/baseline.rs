//! Runs the checks before the work.

use jeden_contracts::proof::{Baseline, CheckRun};
use jeden_contracts::terms::{Check, FrozenCheck, Terms};
use jeden_verifier::prove::Purpose;
use jeden_workspace::{Level, Snapshot};
use tokio_util::sync::CancellationToken;

use crate::company::Foresight;
use crate::execute::{FIRST_TIMEOUT, Order};
use crate::memory::Memory;
use crate::progress::Progress;
use crate::{Error, Prover};

/// The trees of a proof.
#[derive(Clone, Copy)]
pub struct Trees<'a> {
    pub base: &'a Snapshot,
    /// If the work is there already, its runs can be made beside the base's.
    pub head: Option<&'a Snapshot>,
}

impl Prover {
    /// Runs each check on the base, but for those that `earlier` already has.
    pub fn baseline(
        &self,
        terms: &Terms,
        Trees { base, head }: Trees<'_>,
        earlier: &[CheckRun],
        progress: &mut dyn FnMut(Progress<'_>),
        cancel: &CancellationToken,
    ) -> Result<Baseline, Error> {
        let known = |check: &FrozenCheck| earlier.iter().find(|run| run.check == check.id).cloned();
        let is_command = |check: &FrozenCheck| matches!(check.check, Check::Command { .. });
        let has_runs_to_make = terms.checks.iter().any(|check| is_command(check) && known(check).is_none());
        let mut baseline = Baseline::new(base.id(), Vec::new());
        let folder = self.shortcuts.memory.as_deref().filter(|_| has_runs_to_make && self.is_repeatable(terms, base));
        let memory = folder.map(|folder| {
            self.stamp_surroundings(terms, base, &mut baseline);
            Memory::new(folder, &baseline, self.sandbox.policy(), self.sandbox.level().name())
        });

        for check in &terms.checks {
            if let Some(run) = known(check).or_else(|| memory.as_ref()?.recall(check)) {
                baseline.runs.push(run);
                continue;
            }
            if is_command(check) {
                progress(Progress { check, purpose: Purpose::Baseline });
            }
            let order = Order { terms, check, tree: base, purpose: Purpose::Baseline, timeout: FIRST_TIMEOUT, cancel };
            let with_originals =
                |head: &Snapshot| [head.clone()].into_iter().chain(self.likely_originals(order, base, head)).collect();
            let trees = || head.map(with_originals).unwrap_or_default();
            let run = self.run_with_foresight(order, head.map(|_| Foresight { base, trees: &trees }))?;
            memory.iter().for_each(|memory| memory.keep(check, &run));
            baseline.runs.push(run);
        }
        // Without a sandbox, the runs may have changed them.
        if memory.is_none() {
            self.stamp_surroundings(terms, base, &mut baseline);
        }
        Ok(baseline)
    }

    /// Runs each check on a tree, now and alone.
    pub fn run_all(
        &self,
        terms: &Terms,
        tree: &Snapshot,
        progress: &mut dyn FnMut(Progress<'_>),
        cancel: &CancellationToken,
    ) -> Result<Vec<CheckRun>, Error> {
        let run = |check: &FrozenCheck| {
            if matches!(check.check, Check::Command { .. }) {
                progress(Progress { check, purpose: Purpose::Head });
            }
            self.run_check(Order { terms, check, tree, purpose: Purpose::Head, timeout: FIRST_TIMEOUT, cancel })
        };
        terms.checks.iter().map(run).collect()
    }

    /// Whether a run depends on little but the tree, and no command can forge what is remembered of it.
    fn is_repeatable(&self, terms: &Terms, base: &Snapshot) -> bool {
        let names_a_neighbour = |check: &FrozenCheck| check.check.to_string().contains("../");
        self.sandbox.policy().writable.is_empty()
            && self.sandbox.level() > Level::None
            && !terms.checks.iter().any(names_a_neighbour)
            && self.visible.is_self_contained(&self.tracker, &self.sandbox, base)
    }
}
