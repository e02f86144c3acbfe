//! One round after a claim: the checks, then the review, then the controller's word.

use std::fmt::Write;

use jeden_contracts::change::Change;
use jeden_contracts::completion::{Blocker, Completion, Frozen, Request, Status, TaskStatus};
use jeden_contracts::proof::{Baseline, CheckResult};
use jeden_contracts::{CheckId, Digest};
use jeden_verifier::controller::{self, active_terms, failed_checks, has_runnable_work};
use jeden_workspace::{Snapshot, diff};

use super::execution::Claim;
use super::inspection::inspect;
use super::review::Reviewer;
use crate::run::{During, Flow, Halt, Run};
use crate::window::Window;

/// The refused rounds of one invocation.
#[derive(Default)]
pub struct Rounds {
    last: Option<Standing>,
    /// Whether somebody else's write spoilt the last round.
    was_disturbed: bool,
}

/// Where a refused round left the work. Wording is no part of it.
#[derive(PartialEq, Eq)]
struct Standing {
    tree: Digest,
    failed: Vec<CheckId>,
    claim: controller::Claim,
}

impl Rounds {
    /// What to tell the executor, or `None` when nothing is left to run.
    pub fn verify(&mut self, run: &Run<'_>, claim: &Claim) -> Flow<Option<String>> {
        run.gate("checks")?;
        run.audit()?;
        run.budget.end_round();
        run.change(Change::Claimed { text: claim.text.clone(), report: claim.report.clone().map(Box::new) })?;
        let mut is_refused = claim.kind == controller::Claim::Final && run.is_held_back(&claim.text)?;
        let tree = run.snapshot("checks")?;
        is_refused = is_refused || claim.kind == controller::Claim::Final && run.cannot_be_handed_over(&tree)?;

        if claim.kind == controller::Claim::Final && !is_refused {
            self.run_checks(run, &tree)?;
            is_refused = run.decide(|state| failed_checks(state).ok_or(()))?.is_ok();
        }
        if !is_refused && run.read(|state| state.open_requests().all(|request| request.orders.no_review)) {
            let blocked = (claim.kind == controller::Claim::Blocked).then_some(claim.text.as_str());
            run.gate("checks")?;
            let now = run.tracker.snapshot().during(run, "checks")?.id();
            let _ = run.decide(|state| Ok::<_, ()>(controller::judge_by_checks(state, now, blocked)))?;
        } else if !is_refused {
            inspect(run, &mut Reviewer::new(run, claim, &tree))?;
        }

        let state = run.read(Completion::clone);
        let Some(cause) = state.blocker.clone().filter(|_| has_runnable_work(&state)) else { return Ok(None) };
        if let Some(status) = cause.awaited_decision() {
            return Err(Halt::Stop { status, blocker: cause });
        }
        if state.open_tasks().all(|task| matches!(task.status, TaskStatus::Blocked | TaskStatus::Done)) {
            return Err(Halt::awaiting_answer(cause));
        }
        let is_disturbed = cause.message == controller::WORKSPACE_MOVED;
        if std::mem::replace(&mut self.was_disturbed, is_disturbed) && is_disturbed {
            return Err(disturbance(run, &tree, cause)?);
        }
        let failed = refused_results(&state).map(|(_, result)| result.run.check).collect();
        let standing = Some(Standing { tree: tree.id(), failed, claim: claim.kind });
        if self.last == standing {
            let message = format!("no progress in two rounds: {}", cause.message);
            return Err(Halt::Stop { status: Status::Blocked, blocker: Blocker { message, ..cause } });
        }
        self.last = standing;
        run.status(format!("not accepted: {}", cause.message));
        Ok(Some(feedback(run, &state, &cause)))
    }

    fn run_checks(&self, run: &Run<'_>, tree: &Snapshot) -> Flow<()> {
        let last_failed = self.last.as_ref().and_then(|last| last.failed.first().copied());
        let state = run.read(Completion::clone);
        for request in state.open_requests() {
            let Some(frozen) = &request.frozen else { continue };
            let baseline = complete_baseline(run, request, frozen)?;
            let terms = active_terms(&state, request);
            let proof = run.prover.prove(
                &terms,
                &baseline,
                tree,
                last_failed,
                &mut |progress| run.status(progress),
                &run.cancel,
            );
            let proof = Box::new(proof.during(run, "checks")?);
            // Results on terms that the operator has since replaced would prove nothing.
            let is_current =
                |now: &Completion| now.request(request.id).is_some_and(|now| active_terms(&state, now) == terms);
            let _ =
                run.decide(|now| is_current(now).then_some(Change::Checked { request: request.id, proof }).ok_or(()))?;
        }
        Ok(())
    }
}

/// No further round would fare better, so the operator gets the names.
fn disturbance(run: &Run<'_>, tree: &Snapshot, cause: Blocker) -> Flow<Halt> {
    let changes = diff(tree, &run.snapshot("review")?);
    let names: Vec<_> = changes.iter().take(5).map(|change| change.path.to_string_lossy()).collect();
    let advice = "Stop the program that writes there, or have it write outside the workspace";
    let message = format!("{}, twice in a row: {}. {advice}", cause.message, names.join(", "));
    Ok(Halt::Stop { status: Status::Blocked, blocker: Blocker { message, ..cause } })
}

/// Runs on the stored baseline any check that the operator added after the freeze.
fn complete_baseline(run: &Run<'_>, request: &Request, frozen: &Frozen) -> Flow<Baseline> {
    let Frozen { terms, baseline, .. } = frozen;
    if terms.checks.iter().all(|check| baseline.runs.iter().any(|run| run.check == check.id)) {
        return Ok(baseline.clone());
    }
    let snapshot = run.tracker.load(baseline.snapshot).during(run, "baseline")?;
    let baseline =
        run.prover.baseline(terms, &snapshot, &baseline.runs, &mut |progress| run.status(progress), &run.cancel);
    // What surrounded the workspace before the work can no longer be seen.
    let baseline = Baseline { runs: baseline.during(run, "baseline")?.runs, ..frozen.baseline.clone() };
    let measured = Box::new(Frozen { baseline: baseline.clone(), ..frozen.clone() });
    let note = "ran the amended checks on the baseline".to_owned();
    let change = Change::Amended { request: request.id, tasks: Vec::new(), frozen: measured, note };
    let _ = run.decide(|now| {
        (now.request(request.id).map(|now| &now.frozen) == Some(&request.frozen)).then_some(change).ok_or(())
    })?;
    Ok(baseline)
}

fn refused_results(state: &Completion) -> impl Iterator<Item = (&Request, &CheckResult)> {
    let results = state
        .open_requests()
        .flat_map(|request| request.proof.iter().flat_map(|proof| &proof.results).map(move |result| (request, result)));
    results.filter(|(_, result)| result.refusal.is_some())
}

fn feedback(run: &Run<'_>, state: &Completion, cause: &Blocker) -> String {
    let budget = Window::of(run.runner, jeden_contracts::chat::Stage::Execution).material() / 6;
    let mut text = format!("Your answer is not accepted: {}\n", run.clip(&cause.message, budget));
    for (request, result) in refused_results(state) {
        let checks = request.frozen.iter().flat_map(|frozen| &frozen.terms.checks);
        for check in checks.filter(|check| check.id == result.run.check && !check.origin.is_hidden()) {
            if !result.run.output.trim().is_empty() {
                let _ = writeln!(text, "Output of {}:\n{}", check.check, run.quote(&result.run.output, budget));
            }
        }
    }
    text + "Put that right with your tools, then answer again."
}
