//! One round after a claim: the checks, then the review, then the controller's word.

use std::fmt::Write;

use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::change::Change;
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::{Frozen, Status, TaskStatus};
use jeden_contracts::proof::{Baseline, CheckResult};
use jeden_contracts::terms::FrozenCheck;
use jeden_contracts::{CheckId, Digest};
use jeden_prompts::common::REFUSAL;
use jeden_proof::{Progress, Trees};
use jeden_verifier::controller::{self, active_terms, failed_checks, has_runnable_work};
use jeden_verifier::work::{Request, WorkState};
use jeden_workspace::{Handover, Snapshot, diff};
use tracing::debug_span;

use super::inspection::inspect;
use super::review::Reviewer;
use crate::ending::handover;
use crate::executor::claim::Claim;
use crate::run::halt::{During, Flow, Halt, Stop};
use crate::run::hooks;
use crate::run::state::Run;

/// The rounds of one invocation.
#[derive(Default)]
pub struct Rounds {
    /// Under isolation, the last final answer's files as git would store them.
    pub handover: Option<Handover>,
    last_refused: Option<RefusedRound>,
    /// Whether somebody else's write spoilt the last round.
    was_disturbed: bool,
}

/// Where a refused round left the work. Wording is no part of it.
#[derive(PartialEq, Eq)]
struct RefusedRound {
    tree: Digest,
    failed: Vec<CheckId>,
    claim: controller::Claim,
}

impl Rounds {
    /// What to tell the executor, or `None` when nothing is left to run.
    pub fn verify(&mut self, run: &mut Run<'_>, claim: &Claim) -> Flow<Option<String>> {
        run.gate(Activity::Checks)?;
        run.audit()?.map_or(Ok(()), Err)?;
        run.budget.end_round();
        run.journal
            .change(|_| Change::Claimed { text: claim.text.clone(), report: claim.report.clone().map(Box::new) })?;

        let is_final = claim.kind == controller::Claim::Final;
        let is_held_back = is_final && hooks::hold_back(run, &claim.text)?;
        let tree = run.snapshot(Activity::Checks)?;
        let is_sent_back =
            is_held_back || is_final && (self.cannot_be_handed_over(run, &tree)? || self.checks_fail(run, &tree)?);
        if !is_sent_back {
            judge(run, claim, &tree)?;
        }
        match run.state().blocker.clone().filter(|_| has_runnable_work(run.state())) {
            Some(blocker) => self.try_again(run, claim, &tree, blocker).map(Some),
            None => Ok(None),
        }
    }

    /// Sends a final answer back if a commit of the worktree would lack a part of it.
    fn cannot_be_handed_over(&mut self, run: &mut Run<'_>, tree: &Snapshot) -> Flow<bool> {
        self.handover = handover::prepare(run, tree).during(Activity::Checks)?;
        let Some(handover) = self.handover.as_ref().filter(|handover| !handover.gaps.is_empty()) else {
            return Ok(false);
        };
        let cause = format!("The branch would not hold the work as it is. {}.", handover.gaps.join(". "));
        run.journal.change(|state| controller::send_back(state, Blocker::new(Activity::Checks, cause)))?;
        Ok(true)
    }

    /// Proves each open request, and sends the answer back unless all hold.
    fn checks_fail(&self, run: &mut Run<'_>, tree: &Snapshot) -> Flow<bool> {
        let _span = debug_span!("checks").entered();
        let (kit, state) = (run.kit, run.state().clone());
        let last_failed = self.last_refused.as_ref().and_then(|last| last.failed.first().copied());
        for request in state.open_requests() {
            let Some(frozen) = &request.frozen else { continue };
            let (terms, baseline) = (active_terms(&state, request), complete_baseline(run, request, frozen)?);
            let mut progress = |progress: Progress<'_>| kit.reporter.status(progress);
            let proof = kit.prover.prove(&terms, &baseline, tree, last_failed, &mut progress, &kit.cancel);
            let checked = Change::Checked { request: request.id, proof: Box::new(proof.during(Activity::Checks)?) };
            // Results on terms that the operator has since replaced would prove nothing.
            let is_current =
                |now: &WorkState| now.request(request.id).is_some_and(|now| active_terms(&state, now) == terms);
            run.journal.offer(|now| is_current(now).then_some(checked))?;
        }
        Ok(run.journal.offer(failed_checks)?)
    }

    /// The feedback for another round, unless none would fare better.
    fn try_again(&mut self, run: &mut Run<'_>, claim: &Claim, tree: &Snapshot, blocker: Blocker) -> Flow<String> {
        match blocker.cause {
            Cause::ApprovalsMissing => return Err(Stop { status: Status::Paused, blocker }.into()),
            Cause::Dispute => return Err(Stop::blocked(blocker).into()),
            _ if run.state().open_tasks().all(|task| matches!(task.status, TaskStatus::Blocked | TaskStatus::Done)) => {
                return Err(Halt::awaiting_answer(blocker));
            }
            Cause::WorkspaceMoved if self.was_disturbed => return Err(disturbance(run, tree, blocker)?.into()),
            cause => self.was_disturbed = cause == Cause::WorkspaceMoved,
        }
        let failed = refused_results(run.state()).map(|(check, _)| check.id).collect();
        let round = RefusedRound { tree: tree.id(), failed, claim: claim.kind };
        if self.last_refused.replace(round) == self.last_refused {
            let message = format!("no progress in two rounds: {}", blocker.message);
            return Err(Stop::blocked(Blocker { message, ..blocker }).into());
        }
        run.kit.reporter.status(format!("not accepted: {}", blocker.message));
        Ok(feedback(run, &blocker))
    }
}

fn judge(run: &mut Run<'_>, claim: &Claim, tree: &Snapshot) -> Flow<()> {
    if run.state().open_requests().any(|request| !request.given.no_review) {
        return inspect(run, Reviewer::new(run.state(), claim, tree));
    }
    let blocked = (claim.kind == controller::Claim::Blocked).then_some(claim.text.as_str());
    run.gate(Activity::Checks)?;
    let now = run.kit.tracker.snapshot().during(Activity::Checks)?.id();
    Ok(run.journal.change(|state| controller::judge_by_checks(state, now, blocked))?)
}

/// Names the files that somebody keeps writing.
fn disturbance(run: &mut Run<'_>, tree: &Snapshot, blocker: Blocker) -> Flow<Stop> {
    let changes = diff(tree, &run.snapshot(Activity::Review)?);
    let names: Vec<_> = changes.iter().take(5).map(|change| change.path.to_string_lossy()).collect();
    let advice = "Stop the program that writes there, or have it write outside the workspace";
    let message = format!("{}, twice in a row: {}. {advice}", blocker.message, names.join(", "));
    Ok(Stop::blocked(Blocker { message, ..blocker }))
}

/// Runs on the stored baseline any check that the operator added after the freeze.
fn complete_baseline(run: &mut Run<'_>, request: &Request, frozen: &Frozen) -> Flow<Baseline> {
    let (kit, Frozen { terms, baseline, .. }) = (run.kit, frozen);
    if terms.checks.iter().all(|check| baseline.runs.iter().any(|run| run.check == check.id)) {
        return Ok(baseline.clone());
    }
    let snapshot = kit.tracker.load(baseline.snapshot).during(Activity::Baseline)?;
    let mut progress = |progress: Progress<'_>| kit.reporter.status(progress);
    let runs = kit
        .prover
        .baseline(terms, Trees { base: &snapshot, head: None }, &baseline.runs, &mut progress, &kit.cancel)
        .during(Activity::Baseline)?
        .runs;
    // What surrounded the workspace before the work can no longer be seen.
    let baseline = Baseline { runs, ..baseline.clone() };
    let completed = Box::new(Frozen { baseline: baseline.clone(), ..frozen.clone() });
    let note = "ran the amended checks on the baseline".to_owned();
    let change = Change::Amended { request: request.id, tasks: Vec::new(), frozen: completed, note };
    run.journal.offer(|now| now.request(request.id).filter(|now| now.frozen == request.frozen).map(|_| change))?;
    Ok(baseline)
}

fn refused_results(state: &WorkState) -> impl Iterator<Item = (&FrozenCheck, &CheckResult)> {
    state.open_requests().flat_map(Request::results).filter(|(_, result)| result.refusal.is_some())
}

fn feedback(run: &Run<'_>, blocker: &Blocker) -> String {
    let budget = run.kit.runner.window(Stage::Execution).material() / 6;
    let mut text = format!("{REFUSAL} {}\n", run.kit.clip(&blocker.message, budget));
    for (check, result) in refused_results(run.state()) {
        if !check.origin.is_hidden() && !result.run.output.trim().is_empty() {
            let _ = writeln!(text, "Output of {}:\n{}", check.check, run.kit.quote(&result.run.output, budget));
        }
    }
    text + "Put that right with your tools, then answer again."
}
