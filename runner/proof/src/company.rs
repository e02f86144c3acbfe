//! Runs of the whole suite, side by side.
//!
//! One run is made as always. If it lasts, the runs that the rules will want next start beside it, each in a view and on a
//! network of its own, so that no fixed port can make one answer another. Two things could still differ from a run
//! alone. A run that reached for the real network is thrown away. And a failure may come from the crowd, so it is
//! confirmed alone before any rule sees it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, SystemTime};

use jeden_contracts::Digest;
use jeden_contracts::proof::{Census, CheckRun};
use jeden_contracts::terms::{Check, FrozenCheck};
use jeden_process::Command;
use jeden_verifier::prove::Purpose;
use jeden_verifier::prove::patience::{MOST_RERUNS, Patience};
use jeden_verifier::prove::selector::{Selector, repeats};
use jeden_workspace::{Level, Snapshot, View};

use crate::execute::Order;
use crate::files::Files;
use crate::network_use::Meter;
use crate::reading::shell;
use crate::{Error, Prover};

/// A quicker check gains nothing from company.
const HEAD_START: Duration = Duration::from_millis(200);
/// About what a file costs to write into another view and to remove again.
const HEAD_START_FOR_A_FILE: Duration = Duration::from_micros(200);

/// The trees that the rules are likely to want next, and the base that a view must have shown before them.
pub struct Foresight<'a> {
    pub base: &'a Snapshot,
    /// It is asked only if the first run lasts.
    pub trees: &'a (dyn Fn() -> Vec<Snapshot> + Sync),
}

impl Prover {
    /// The run that was made ahead for this order, or else a new one with company.
    pub(crate) fn run_with_foresight(
        &self,
        order: Order<'_>,
        foresight: Option<Foresight<'_>>,
    ) -> Result<CheckRun, Error> {
        let Check::Command { command } = &order.check.check else { return self.run_check(order) };
        let script = script(order.check, command);
        let is_visible = !order.check.origin.is_hidden();
        if is_visible && !order.purpose.needs_a_fresh_run() && !self.spare.ahead().is_empty() {
            let made_ahead = self.spare.ahead().remove(&(script, order.tree.id()));
            if let Some(run) = made_ahead {
                return self.confirmed(run, order);
            }
        }
        let Some(foresight) = foresight.filter(|_| is_visible && self.can_have_company(order.tree)) else {
            return self.run_check(order);
        };

        let dismissal = order.cancel.child_token();
        let (run, beside) = thread::scope(|scope| {
            let (is_running, has_ended) = mpsc::channel::<()>();
            let (head_start, dismissal) =
                (HEAD_START + HEAD_START_FOR_A_FILE * order.tree.entries().len() as u32, &dismissal);
            let company = scope.spawn(move || match has_ended.recv_timeout(head_start) {
                Err(RecvTimeoutError::Timeout) => {
                    self.run_beside(Order { cancel: dismissal, ..order }, command, foresight)
                }
                _ => Vec::new(),
            });
            let run = self.run_check(order);
            drop(is_running);
            // No rule looks further than a head that fails.
            if !run.as_ref().is_ok_and(|run| order.purpose == Purpose::Baseline || !run.is_red()) {
                dismissal.cancel();
            }
            (run, company.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let run = run?;
        if beside.is_empty() {
            return Ok(run);
        }
        // Tests may skip themselves when they find something taken.
        let skips = |run: &CheckRun| run.census.as_ref().map_or(0, |census| census.skips);
        let usable = beside.into_iter().flatten().filter(|(_, other)| skips(other) == skips(&run));
        self.spare.ahead().extend(usable.map(|(tree, other)| ((script, tree), other)));
        self.confirmed(run, order)
    }

    fn can_have_company(&self, tree: &Snapshot) -> bool {
        // Cargo uses every core by itself, and would build once more for each view.
        let is_built_by_cargo = || tree.entries().iter().any(|entry| entry.path.ends_with("Cargo.toml"));
        self.shortcuts.side_by_side
            && !self.spare.is_in_vain.load(Ordering::Relaxed)
            && self.sandbox.policy().writable.is_empty()
            && self.sandbox.level() == Level::Mounts
            && thread::available_parallelism().map_or(1, NonZeroUsize::get) > 1
            && !is_built_by_cargo()
    }

    /// An entry for each run that was started: its tree and its result, if that is of any use.
    fn run_beside(&self, order: Order<'_>, line: &str, foresight: Foresight<'_>) -> Vec<Option<(Digest, CheckRun)>> {
        let mut trees = (foresight.trees)();
        let is_made = |tree: &Snapshot| self.spare.ahead().contains_key(&(script(order.check, line), tree.id()));
        trees.retain(|tree| tree.id() != order.tree.id() && !is_made(tree));
        thread::scope(|scope| {
            let start =
                |(tree, view)| scope.spawn(move || self.run_apart(Order { tree, ..order }, line, view, foresight.base));
            let runs: Vec<_> = trees.iter().zip(&self.spare.views).map(start).collect();
            // Whatever went wrong will go wrong again when a rule asks for that run, and is reported then.
            runs.into_iter().zip(&trees).map(|(run, tree)| Some((tree.id(), run.join().ok()?.ok()??))).collect()
        })
    }

    /// `None` if the run missed the network.
    fn run_apart(&self, order: Order<'_>, line: &str, view: &View, base: &Snapshot) -> Result<Option<CheckRun>, Error> {
        let _span = tracing::debug_span!("check_ahead", id = %order.check.id).entered();
        let (Self { tracker, sandbox, .. }, cancelled) = (self, || order.cancel.is_cancelled());
        // Files get their dates by how they differ from the last run's.
        view.run(tracker, sandbox, base, Command::shell(":"), &cancelled)?;
        let (meter, started) = (Meter::new(), SystemTime::now());
        let mut output =
            view.run(tracker, sandbox, order.tree, meter.around(shell(order.check, line, order.timeout)), &cancelled)?;
        let has_missed_it = meter.take_reading(&mut output).is_none_or(|missed| missed && sandbox.policy().network);
        let run = self.read(order.check, order.tree, &output, (&view.files(), started))?;
        self.spare.is_in_vain.fetch_or(has_missed_it, Ordering::Relaxed);
        Ok(Some(run).filter(|_| !has_missed_it))
    }

    /// A run that was made in a crowd, unless it has a failure that does not repeat alone. One pass alone does not blame
    /// the crowd, for that would give code that fails only sometimes a second chance.
    fn confirmed(&self, run: CheckRun, order: Order<'_>) -> Result<CheckRun, Error> {
        if !run.is_red() {
            return Ok(run);
        }
        let (files, failures) =
            (Files::new(&self.tracker, order.tree), Vec::from_iter(run.census.iter().flat_map(Census::faults)));
        let patience = || Patience::new(MOST_RERUNS, Duration::from_millis(run.duration_ms));
        if let Some(others) = Selector::default().beside_failures(&files, &failures) {
            let few = order.tree.without(others.iter().map(Path::new));
            let fails_alike = |rerun: &CheckRun| repeats(&run, rerun);
            if fails_alike(&self.run_until(fails_alike, Order { tree: &few, ..order }, patience())?) {
                return Ok(run);
            }
        }
        self.run_until(CheckRun::is_red, order, patience())
    }

    /// The first run that `is_sought`, or else the last one that there is patience for.
    fn run_until(
        &self,
        is_sought: impl Fn(&CheckRun) -> bool,
        order: Order<'_>,
        mut patience: Patience,
    ) -> Result<CheckRun, Error> {
        loop {
            let run = self.run_check(order)?;
            if is_sought(&run) || !patience.outlasts(&run) {
                return Ok(run);
            }
        }
    }
}

fn script(check: &FrozenCheck, line: &str) -> Digest {
    Digest::of(format!("{} {line}", check.pipefail))
}
