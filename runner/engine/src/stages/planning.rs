//! From a request to frozen terms: the baseline, intake and the exam. No work is done before they are stored.

use jeden_contracts::answer::Plan;
use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::change::{Change, Control, Target};
use jeden_contracts::completion::Status;
use jeden_contracts::proof::Baseline;
use jeden_contracts::rules::Requirement;
use jeden_home::OperationError;
use jeden_verifier::controller::{self, Draft};
use jeden_verifier::work::{Request, WorkState};

use super::exam::ExamWriter;
use super::inspection::{inspect, try_inspect};
use super::intake::Intake;
use super::proposal::Proposal;
use crate::run::halt::{During, Flow, Halt};
use crate::run::state::Run;

const UNREVIEWED: &str = "no model reviews this work (--no-review): the checks alone decide";

pub fn plan_open_requests(run: &mut Run<'_>) -> Flow<()> {
    let unplanned = |state: &WorkState| state.open_requests().find(|request| request.frozen.is_none()).cloned();
    while let Some(request) = unplanned(run.state()) {
        plan(run, &request)?;
    }
    Ok(())
}

fn plan(run: &mut Run<'_>, request: &Request) -> Flow<()> {
    let (runner, given) = (run.kit.runner, &request.given);
    let laid_down = try_given_terms(run, request)?;
    let (mut proposal, wants_exam) = match given.tasks.clone() {
        Some(tasks) => {
            // A contract's commands are the operator's own, so they need no grant.
            let adopted = laid_down.with_plan(run, &Plan { tasks, ..Plan::default() }, true)?;
            (or_cancel(run, request, adopted)?, given.base.is_some() && !given.no_review)
        }
        None => inspect(run, Intake { request, given: &laid_down })?,
    };
    let needs_a_red_check = given.require == Some(Requirement::Checked)
        && !controller::can_be_checked(&proposal.draft.terms, &proposal.baseline);
    let wants_exam = wants_exam || needs_a_red_check && runner.client().is_some();

    let mut exceptions = match (&given.base, given.earlier_review()) {
        (Some(base), _) => base.exceptions.clone(),
        (None, Some(review)) => vec![format!("the review was on an earlier tip, in session {}", review.session)],
        (None, None) => Vec::from_iter(given.no_review.then(|| UNREVIEWED.to_owned())),
    };
    let (is_required, may_run) = (given.exam == Some(true), runner.options().grants.command);
    if is_required && !may_run {
        run.inbox.missing_grants.insert("--allow-command".to_owned());
        return Err(Halt::stop(Status::Blocked, Activity::Exam, "this request needs an exam, which is a command"));
    }
    if given.exam.unwrap_or(wants_exam) && may_run {
        match try_inspect(run, ExamWriter { request, planned: &proposal })? {
            Ok(with_exam) => proposal = with_exam,
            Err(cause) if is_required => return Err(Halt::stop(Status::Blocked, Activity::Exam, cause)),
            Err(cause) => exceptions.push(format!("there is no exam, because {cause}")),
        }
    }

    // A refusal here means that the operator took the request away meanwhile, which the next gate sees.
    run.journal.offer(|state| proposal.draft.freeze(state, proposal.baseline, exceptions))?;
    Ok(())
}

/// The operator's own checks come first: a wrong one costs no model call, and intake sees what fails today.
fn try_given_terms(run: &mut Run<'_>, request: &Request) -> Flow<Proposal> {
    let (kit, base, present) = (run.kit, request.given.base.as_ref(), run.snapshot(Activity::Baseline)?);
    if run.may_run_commands() {
        kit.prover
            .shortcomings(&present)
            .during(Activity::Baseline)?
            .iter()
            .for_each(|warning| kit.reporter.warn(warning));
    }
    let head = base.map(|_| present.clone());
    let snapshot = base.map_or(Ok(present), |base| kit.tracker.load(base.snapshot)).during(Activity::Baseline)?;
    let (baseline, is_inherited) =
        (Baseline::new(snapshot.id(), Vec::new()), request.given.inherited_terms().is_some());
    let untried = Proposal { draft: Draft::given(request), baseline, snapshot, head, is_inherited };
    let tried = or_cancel(run, request, untried.extend(kit, untried.draft.clone())?)?;
    if let Some(base) = base {
        or_cancel(run, request, jeden_proof::vet_outside(base, &tried.baseline, &request.workspace))?;
    }
    Ok(tried)
}

/// Nobody is there to correct what the operator got wrong.
fn or_cancel<T>(run: &mut Run<'_>, request: &Request, vetted: Result<T, String>) -> Flow<T> {
    vetted.or_else(|fault| {
        run.journal.offer(|state| {
            controller::control(state, Some(Target::Request(request.id)), Control::Cancel, &fault).ok()
        })?;
        let stopped = Change::Stopped { status: Status::Cancelled, blocker: Blocker::new(Cause::WrongTerms, &fault) };
        run.journal.offer(|state| (state.status == Status::Cancelled).then_some(stopped))?;
        Err(Halt::Error(OperationError::Usage(fault)))
    })
}
