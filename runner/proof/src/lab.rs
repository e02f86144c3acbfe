//! Makes the runs that the rules ask for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use jeden_contracts::CheckId;
use jeden_contracts::proof::CheckRun;
use jeden_contracts::terms::{Check, Terms};
use jeden_verifier::prove::{Edit, Experiment, Lab, LabError, Purpose, Variant};
use jeden_workspace::{Change, Mode, Snapshot};
use tokio_util::sync::CancellationToken;

use crate::company::Foresight;
use crate::execute::Order;
use crate::{Error, Progress, Prover};

pub struct ViewLab<'a> {
    pub prover: &'a Prover,
    pub terms: &'a Terms,
    pub base: &'a Snapshot,
    pub head: &'a Snapshot,
    /// From the base to the head, by the path that the rules know each under.
    pub changes: HashMap<&'a str, &'a Change>,
    pub progress: RefCell<&'a mut dyn FnMut(Progress<'_>)>,
    pub cancel: &'a CancellationToken,
    /// Several rules need the same run.
    pub done: RefCell<HashMap<(CheckId, Variant), Rc<CheckRun>>>,
}

impl Lab for ViewLab<'_> {
    fn run(&self, &Experiment { check, tree, purpose, timeout }: &Experiment<'_>) -> Result<Rc<CheckRun>, LabError> {
        let key = (check.id, tree.clone());
        if let Some(run) = self.done.borrow().get(&key).filter(|_| !purpose.needs_a_fresh_run()) {
            return Ok(run.clone());
        }
        if matches!(check.check, Check::Command { .. }) {
            (self.progress.borrow_mut())(Progress { check, purpose });
        }
        let Self { prover, terms, base, head, cancel, .. } = *self;
        let order = Order { terms, check, tree: &self.snapshot(tree)?, purpose, timeout, cancel };
        let originals = || Vec::from_iter(prover.likely_originals(order, base, head));
        let foresight =
            (purpose == Purpose::Head && *tree == Variant::head()).then_some(Foresight { base, trees: &originals });
        let run = Rc::new(prover.run_with_foresight(order, foresight)?);
        self.done.borrow_mut().entry(key).or_insert_with(|| run.clone());
        Ok(run)
    }
}

impl ViewLab<'_> {
    pub fn snapshot(&self, tree: &Variant) -> Result<Snapshot, Error> {
        if tree.edits.is_empty() {
            return Ok(self.head.clone());
        }
        let (mut entries, mut removed) = (Vec::new(), Vec::new());
        for (name, edit) in &tree.edits {
            let change = self.changes.get(name.as_str());
            // A name that is not UTF-8 is known to the rules only by its likeness.
            let path = change.map_or(Path::new(name), |change| &change.path);
            let on_base = change.map_or_else(|| self.head.get(path), |change| change.old.as_ref());
            match (edit, on_base) {
                (Edit::AsOnBase, Some(entry)) => entries.push(entry.clone()),
                (Edit::AsOnBase, None) | (Edit::Removed, _) => removed.push(path),
                (Edit::Text(text), _) => {
                    let is_executable = self.head.get(path).or(on_base).is_some_and(|old| old.mode == Mode::Executable);
                    let mode = if is_executable { Mode::Executable } else { Mode::File };
                    entries.push(self.prover.tracker.entry(path, text, mode)?);
                }
            }
        }
        Ok(self.head.without(removed).with(entries))
    }
}
