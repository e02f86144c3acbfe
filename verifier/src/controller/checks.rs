//! What the checks decide by themselves. No review overrules it.

use jeden_contracts::Digest;
use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::change::{Change, Judgement, TaskJudgement};
use jeden_contracts::completion::{Finding, TaskStatus};
use jeden_contracts::proof::Refusal;
use jeden_contracts::terms::{CheckOrigin, FrozenCheck, Terms};

use crate::work::{Request, WorkState};

/// A request's terms, less the checks of tasks that the operator has paused or cancelled.
pub fn active_terms(state: &WorkState, request: &Request) -> Terms {
    let mut terms = request.frozen.as_ref().map(|frozen| frozen.terms.clone()).unwrap_or_default();
    let tasks = || state.tasks_of(request.id).filter(|task| !task.status.is_withheld());
    terms.checks.retain(|FrozenCheck { origin, check, .. }| {
        !matches!(origin, CheckOrigin::Criterion { .. })
            || tasks().flat_map(|task| &task.criteria).any(|criterion| criterion.check.as_ref() == Some(check))
    });
    terms
}

/// Sends every open task back, if a check other than the exam does not hold.
pub fn failed_checks(state: &WorkState) -> Option<Change> {
    let refusals: Vec<Refusal> = state.open_requests().flat_map(|request| refusals(state, request)).collect();
    let causes: Vec<&str> = refusals.iter().map(|refusal| refusal.cause.as_str()).collect();
    let remedy = refusals.first()?.remedy.clone();
    Some(send_back(state, Blocker::new(Activity::Checks, causes.join("\n")).lifted_by(remedy)))
}

/// Sends every open task back, if the checks ran on another tree than this.
pub(super) fn outdated_checks(state: &WorkState, tree: Digest) -> Option<Change> {
    let has_changed =
        state.open_requests().any(|request| request.proof.as_ref().is_none_or(|proof| proof.tree != tree));
    let moved = || Blocker::new(Cause::WorkspaceMoved, "the workspace changed while it was being verified");
    has_changed.then(|| send_back(state, moved()))
}

/// A round that ends without a review.
pub fn send_back(state: &WorkState, cause: Blocker) -> Change {
    let tasks = state.open_tasks().map(|task| TaskJudgement {
        task: task.id,
        status: TaskStatus::InProgress,
        explanation: String::new(),
        findings: vec![Finding::default(); task.criteria.len()],
    });
    Change::Judged(Judgement { tasks: tasks.collect(), requests: Vec::new(), cause: Some(cause) })
}

fn refusals(state: &WorkState, request: &Request) -> Vec<Refusal> {
    let missing = |cause: String| vec![Refusal::new(cause)];
    let Some(proof) = &request.proof else {
        return missing(format!("the checks of request {} have not run on this answer", request.id));
    };
    let mut refusals = proof.refusals.clone();
    let mut not_run = None;
    for check in active_terms(state, request).checks {
        match proof.results.iter().find(|result| result.run.check == check.id) {
            None => not_run = Some(check.id),
            // The review sees a failed exam, and may strike from it.
            Some(_) if check.origin == CheckOrigin::Exam => {}
            Some(result) => refusals.extend(result.refusal.clone()),
        }
    }
    match not_run {
        Some(id) if refusals.is_empty() => missing(format!("check {id} has not run on this answer")),
        _ => refusals,
    }
}
