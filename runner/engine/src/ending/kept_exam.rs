//! `--keep-exam`: a passed exam joins the project's tests.
//!
//! That makes another tree than the one that was accepted. It is proved before a file is written, and the receipt is
//! then for that tree.

use std::error::Error;

use jeden_contracts::change::Change;
use jeden_contracts::proof::Proof;
use jeden_contracts::terms::Exam;
use jeden_verifier::census::name;
use jeden_verifier::controller::active_terms;
use jeden_verifier::work::{Request, WorkState};
use jeden_workspace::{Edit, Handover, Merging, Mode, Snapshot, Tracker, diff};

use crate::run::state::Run;

type Kept<T> = Result<T, Box<dyn Error>>;

/// The work stays verified if its exam cannot be kept.
pub fn keep_exams(run: &mut Run<'_>, handover: &mut Option<Handover>) {
    let state = run.state().clone();
    for request in state.accepted_requests().filter(|request| state.is_complete() && request.given.keep_exam) {
        match keep_exam(run, &state, request) {
            // What was prepared for an isolated session's commit lacks the exam.
            Ok(()) => *handover = None,
            Err(why) => run.kit.reporter.warn(format!("the exam is not added to the project's tests, because {why}")),
        }
    }
}

fn keep_exam(run: &mut Run<'_>, state: &WorkState, request: &Request) -> Kept<()> {
    let (kit, terms) = (run.kit, active_terms(state, request));
    let (Some(exam), Some(frozen), Some(accepted)) = (&terms.exam, &request.frozen, &request.proof) else {
        return Err("there is none".into());
    };
    if accepted.results.iter().any(|result| result.refusal.is_some()) {
        return Err("the review struck tests from it, which still fail".into());
    }
    let proved = kit.tracker.load(accepted.tree)?;
    let examined = with_exam(&kit.tracker, &proved, exam)?;
    let mut progress = |progress: jeden_proof::Progress<'_>| kit.reporter.status(progress);
    let proof = kit.prover.prove(&terms, &frozen.baseline, &examined, None, &mut progress, &kit.cancel)?;
    holds_as_before(&proof, accepted)?;

    if kit.tracker.snapshot()?.tree_digest() != proved.tree_digest() {
        return Err("the workspace has changed since the verdict".into());
    }
    let plan = kit.tracker.plan(Edit::between(&proved, &examined), Merging::Refuse)?;
    let mut write = |edit: &Edit| run.step(|_| kit.tracker.perform(edit)).map_err(|_| "the run was stopped");
    let refused = write(&plan.edit)?;
    let left = kit.tracker.snapshot()?;
    if !refused.is_empty() || left.tree_digest() != examined.tree_digest() {
        write(&plan.edit.reversed())?;
        return Err("its files could not be written as they were proved, or git ignores them".into());
    }
    let paths = name::list(exam.files.iter().map(|file| &file.path));
    let mut proof = Proof { tree: left.id(), ..accepted.clone() };
    proof.exceptions.push(format!("--keep-exam added the exam to the tree, which was then proved again: {paths}"));
    Ok(run.journal.change(|_| Change::Checked { request: request.id, proof: Box::new(proof) })?)
}

fn with_exam(tracker: &Tracker, tree: &Snapshot, exam: &Exam) -> Kept<Snapshot> {
    let mut entries = Vec::new();
    for file in &exam.files {
        let mode = if file.content.starts_with("#!") { Mode::Executable } else { Mode::File };
        entries.push(tracker.entry(&file.path, &file.content, mode)?);
    }
    let examined = tree.with(entries);
    if let Some(lost) = diff(tree, &examined).iter().find(|change| change.old.is_some()) {
        return Err(format!("it would replace the work's own {}", lost.path.display()).into());
    }
    tracker.save(&examined)?;
    Ok(examined)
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
