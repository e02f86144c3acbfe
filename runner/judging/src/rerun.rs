//! Tries a receipt's request again: by the whole proof where its base can be had, else by its checks alone.

use jeden_contracts::proof::{CheckRun, Proof};
use jeden_contracts::receipt::Accepted;
use jeden_contracts::terms::{CheckOrigin, FrozenCheck, Terms};
use jeden_contracts::{CheckId, Digest};
use jeden_home::OperationError;
use jeden_proof::Trees;
use jeden_verifier::{receipt, verdict};
use jeden_workspace::{Repository, Snapshot};
use serde::Serialize;

use crate::checked_out::CheckedOut;
use crate::scratch::{Scratch, Watcher};

#[derive(Debug, Serialize)]
pub struct Rerun {
    pub id: CheckId,
    pub check: String,
    /// `None` if it was not run, which is a fault too.
    pub passed: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "by", rename_all = "camelCase")]
pub enum RerunMethod {
    /// Every rule, against the base commit.
    Proof { base: String },
    /// The checks, on this tree.
    Checks { because: String },
}

pub(crate) struct Repetition {
    pub method: RerunMethod,
    pub reruns: Vec<Rerun>,
    pub fault: Option<String>,
}

/// `hidden` is the snapshot of the request's own hidden files, if they were given.
pub(crate) fn repeat(
    scratch: &Scratch,
    request: &Accepted,
    tree: &Snapshot,
    hidden: Option<Digest>,
    watcher: Watcher<'_>,
) -> Result<Repetition, OperationError> {
    let mut terms = Terms { hidden_files: hidden, ..request.terms.clone() };
    if request.terms.hidden_files.is_some() && hidden.is_none() {
        terms.checks.retain(|check| check.origin != CheckOrigin::Hidden);
    }
    let (method, runs, objection) = match base_of(request, scratch) {
        Ok((base, snapshot)) => {
            let proof = scratch.prove(
                &terms,
                &scratch.baseline(&terms, Trees { base: &snapshot, head: None }, watcher)?,
                tree,
                watcher,
            )?;
            let objection = objection_of(&proof, request);
            (RerunMethod::Proof { base }, proof.results.into_iter().map(|result| result.run).collect(), objection)
        }
        Err(because) => (RerunMethod::Checks { because }, scratch.run(&terms, tree, watcher)?, None),
    };
    let (reruns, regression) = compare(request, &runs);
    Ok(Repetition { method, reruns, fault: regression.or(objection) })
}

/// The base's commit and its snapshot, or why they cannot be had.
fn base_of(request: &Accepted, scratch: &Scratch) -> Result<(String, Snapshot), String> {
    let commit = request.base_commit.clone().ok_or("the receipt names no base commit")?;
    let repository = Repository::open(scratch.sandbox.policy()).map_err(|_| "this is no git checkout")?;
    let commit = repository.resolve(&commit).ok_or_else(|| format!("this clone lacks the base commit {commit}"))?;
    let difference = repository.difference(&commit, &scratch.excluded).map_err(|error| error.to_string())?;
    let base = CheckedOut::of(&difference, &scratch.tracker).map_err(|error| error.to_string())?;
    Ok((commit, base.snapshot))
}

/// What the rules now hold against the tree. The strikes and approvals of the receipt's review still stand.
fn objection_of(proof: &Proof, request: &Accepted) -> Option<String> {
    let is_exam = |id| request.terms.checks.iter().any(|check| check.id == id && check.origin == CheckOrigin::Exam);
    let results = proof.results.iter().filter(|result| !is_exam(result.run.check) || request.struck.is_empty());
    if let Some(refusal) = proof.refusals.iter().chain(results.filter_map(|result| result.refusal.as_ref())).next() {
        return Some(format!("the proof now refuses the work: {}", refusal.cause));
    }
    let was_approved = |test: &String| request.approved.iter().any(|approved| approved.test == *test);
    if let Some(asked) = proof.approvals.iter().find(|asked| !was_approved(&asked.test)) {
        return Some(format!("the change to {} needs an approval that the receipt lacks", asked.test));
    }
    // What an exam earns depends on the strikes too, which only a review makes.
    let claimed = request.grade.filter(|_| request.terms.exam.is_none())?;
    let (_, earned) = verdict::weigh(&proof.rules);
    (earned < claimed).then(|| format!("the work is now graded {earned}, and the receipt says {claimed}"))
}

/// Each check beside its accepted run, and the first that fares worse.
fn compare(request: &Accepted, runs: &[CheckRun]) -> (Vec<Rerun>, Option<String>) {
    let known_failing = [&request.terms.allowed.known_failing[..], &request.terms.proposed.known_failing].concat();
    let (mut reruns, mut fault) = (Vec::new(), None);
    for FrozenCheck { id, check, .. } in &request.terms.checks {
        let accepted = request.results.iter().find(|outcome| outcome.check == *id);
        let compared = accepted.zip(runs.iter().find(|run| run.check == *id));
        let regression = compared.map(|(accepted, run)| receipt::regression(&accepted.last, &known_failing, run));
        reruns.push(Rerun { id: *id, check: check.to_string(), passed: regression.as_ref().map(Option::is_none) });
        if let Some(regression) = regression.flatten() {
            fault.get_or_insert(format!("the check {check} now {regression}"));
        }
    }
    (reruns, fault)
}
