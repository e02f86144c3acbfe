//! `--keep-exam`: a passed exam joins the project's tests.
//!
//! That makes another tree than the one that was accepted. It is proved before a file is written, and the receipt is
//! then for that tree.

use std::error::Error;

use jeden_contracts::change::Change;
use jeden_contracts::completion::{Completion, Request};
use jeden_contracts::proof::Proof;
use jeden_contracts::terms::Exam;
use jeden_verifier::census::name;
use jeden_verifier::controller::active_terms;
use jeden_workspace::{Edit, Merging, Mode, Snapshot, diff};

use super::{Run, locked};
use crate::vouching::accepted_requests;

type Kept<T> = Result<T, Box<dyn Error>>;

impl Run<'_> {
    /// The work stays verified if its exam cannot be kept.
    pub(super) fn keep_exams(&self) {
        let state = self.read(Completion::clone);
        for request in accepted_requests(&state).filter(|request| state.complete && request.orders.keep_exam) {
            if let Err(why) = self.keep_exam(&state, request) {
                self.warn(format!("the exam is not added to the project's tests, because {why}"));
            }
        }
    }

    fn keep_exam(&self, state: &Completion, request: &Request) -> Kept<()> {
        let terms = active_terms(state, request);
        let (Some(exam), Some(frozen), Some(accepted)) = (&terms.exam, &request.frozen, &request.proof) else {
            return Err("there is none".into());
        };
        if accepted.results.iter().any(|result| result.refusal.is_some()) {
            return Err("the review struck tests from it, which still fail".into());
        }
        let proved = self.tracker.load(accepted.tree)?;
        let examined = self.with_exam(&proved, exam)?;
        let mut progress = |progress: jeden_proof::Progress<'_>| self.status(progress);
        let proof = self.prover.prove(&terms, &frozen.baseline, &examined, None, &mut progress, &self.cancel)?;
        holds_as_before(&proof, accepted)?;

        if self.tracker.snapshot()?.tree_digest() != proved.tree_digest() {
            return Err("the workspace has changed since the verdict".into());
        }
        let plan = self.tracker.plan(Edit::between(&proved, &examined), Merging::Refuse)?;
        let write = |edit: &Edit| self.step(|| self.tracker.perform(edit)).map_err(|_| "the run was stopped");
        let refused = write(&plan.edit)?;
        let left = self.tracker.snapshot()?;
        if !refused.is_empty() || left.tree_digest() != examined.tree_digest() {
            write(&plan.edit.reversed())?;
            return Err("its files could not be written as they were proved, or git ignores them".into());
        }
        // What was prepared for an isolated session's commit lacks the exam.
        locked(&self.handover).take();
        let paths = name::list(exam.files.iter().map(|file| &file.path));
        let mut proof = Proof { tree: left.id(), ..accepted.clone() };
        proof.exceptions.push(format!("--keep-exam added the exam to the tree, which was then proved again: {paths}"));
        Ok(self.change(Change::Checked { request: request.id, proof: Box::new(proof) })?)
    }

    fn with_exam(&self, tree: &Snapshot, exam: &Exam) -> Kept<Snapshot> {
        let mut entries = Vec::new();
        for file in &exam.files {
            let mode = if file.content.starts_with("#!") { Mode::Executable } else { Mode::File };
            entries.push(self.tracker.entry(&file.path, &file.content, mode)?);
        }
        let examined = tree.with(entries);
        if let Some(lost) = diff(tree, &examined).iter().find(|change| change.old.is_some()) {
            return Err(format!("it would replace the work's own {}", lost.path.display()).into());
        }
        self.tracker.save(&examined)?;
        Ok(examined)
    }
}

fn holds_as_before(proof: &Proof, accepted: &Proof) -> Kept<()> {
    let of_checks = proof.results.iter().filter_map(|result| result.refusal.as_ref());
    if let Some(refusal) = proof.refusals.iter().chain(of_checks).next() {
        return Err(format!("with it {}", refusal.cause).into());
    }
    match proof.approvals.iter().find(|asked| accepted.approvals.iter().all(|earlier| earlier.test != asked.test)) {
        Some(asked) => Err(format!("with it {} would need an approval", asked.test).into()),
        None => Ok(()),
    }
}
