//! From a request to frozen terms: the baseline, intake and the exam. No work is done before they are stored.

use jeden_contracts::answer::{Plan, PlannedTask};
use jeden_contracts::change::{Change, Control, Target};
use jeden_contracts::completion::{Blocker, Request, Status};
use jeden_contracts::proof::Baseline;
use jeden_contracts::rules::Requirement;
use jeden_verifier::controller::{self, Draft};
use jeden_workspace::Snapshot;

use super::exam::ExamWriter;
use super::inspection::{inspect, try_inspect};
use super::intake::Intake;
use crate::run::{During, Flow, Halt, Run};
use crate::{EngineError, proving};

const UNREVIEWED: &str = "no model reviews this work (--no-review): the checks alone decide";

/// A draft, with each of its checks run on the workspace as it was before any work.
#[derive(Clone)]
pub struct Measured {
    pub draft: Draft,
    pub snapshot: Snapshot,
    pub baseline: Baseline,
}

impl Measured {
    /// Runs the checks that `draft` adds. The inner error says why it cannot be frozen.
    pub fn extend(&self, run: &Run<'_>, draft: Draft) -> Flow<Result<Self, String>> {
        let (snapshot, runs) = (&self.snapshot, &self.baseline.runs);
        let baseline =
            run.prover.baseline(&draft.terms, snapshot, runs, &mut |progress| run.status(progress), &run.cancel);
        let baseline = baseline.during(run, "baseline")?;
        let vetted = run.prover.vet(&draft.terms, &baseline).map_err(|objection| objection.cause);
        Ok(vetted.map(|()| Self { draft, snapshot: snapshot.clone(), baseline }))
    }
}

pub fn plan_open_requests(run: &Run<'_>) -> Flow<()> {
    while let Some(request) = run.read(|state| state.open_requests().find(|request| request.frozen.is_none()).cloned())
    {
        plan(run, &request)?;
    }
    Ok(())
}

fn plan(run: &Run<'_>, request: &Request) -> Flow<()> {
    let ordered = measure_orders(run, request)?;
    if let Some(base) = &request.orders.base {
        or_cancel(run, request, proving::vet_outside(base, &ordered.baseline, &request.workspace))?;
    }
    let is_proved_by_request = request.orders.base.is_some() && !request.orders.no_review;
    let (mut measured, wants_exam) = match &request.orders.tasks {
        Some(tasks) => (adopt_contract(run, request, &ordered, tasks)?, is_proved_by_request),
        None => inspect(run, &mut Intake { run, request, ordered: &ordered })?,
    };
    let needs_a_red_check = request.orders.require == Some(Requirement::Checked)
        && !controller::can_be_checked(&measured.draft.terms, &measured.baseline);
    let wants_exam = wants_exam || needs_a_red_check && run.runner.client.is_some();

    let mut exceptions = match &request.orders.base {
        Some(base) => base.exceptions.clone(),
        None => Vec::from_iter(request.orders.no_review.then(|| UNREVIEWED.to_owned())),
    };
    let is_required = request.orders.exam == Some(true);
    if is_required && !run.runner.options.grants.command {
        run.note_missing_grant("--allow-command");
        return Err(Halt::stop(Status::Blocked, "exam", "this request needs an exam, which is a command"));
    }
    if request.orders.exam.unwrap_or(wants_exam) && run.runner.options.grants.command {
        match try_inspect(run, &mut ExamWriter { run, request, planned: &measured })? {
            Ok(with_exam) => measured = with_exam,
            Err(cause) if is_required => return Err(Halt::stop(Status::Blocked, "exam", cause)),
            Err(cause) => exceptions.push(format!("there is no exam, because {cause}")),
        }
    }

    let Measured { draft, baseline, .. } = measured;
    // A refusal here means that the operator took the request away meanwhile, which the next gate sees.
    let _ = run.decide(|state| draft.freeze(state, baseline, exceptions).ok_or(()))?;
    Ok(())
}

/// The operator's own checks come first: a wrong one costs no model call, and intake sees what fails today.
fn measure_orders(run: &Run<'_>, request: &Request) -> Flow<Measured> {
    let present = run.snapshot("baseline")?;
    if run.may_run_commands() {
        run.prover.shortcomings(&present).during(run, "baseline")?.iter().for_each(|warning| run.warn(warning));
    }
    let snapshot = match &request.orders.base {
        Some(base) => run.tracker.load(base.snapshot).during(run, "baseline")?,
        None => present,
    };
    let draft = Draft::ordered(request);
    let baseline = Baseline::new(snapshot.id(), Vec::new());
    or_cancel(run, request, (Measured { draft: draft.clone(), snapshot, baseline }).extend(run, draft)?)
}

/// A contract's commands are the operator's own, so they need no grant.
fn adopt_contract(run: &Run<'_>, request: &Request, ordered: &Measured, tasks: &[PlannedTask]) -> Flow<Measured> {
    let plan = Plan { tasks: tasks.to_vec(), ..Plan::default() };
    let measured = match run.read(|state| ordered.draft.clone().with_plan(state, &plan, true)) {
        Ok(draft) => ordered.extend(run, draft)?,
        Err(fault) => Err(fault),
    };
    or_cancel(run, request, measured)
}

/// Nobody is there to correct what the operator got wrong.
fn or_cancel<T>(run: &Run<'_>, request: &Request, vetted: Result<T, String>) -> Flow<T> {
    match vetted {
        Ok(sound) => Ok(sound),
        Err(fault) => {
            let target = Some(Target::Request(request.id));
            let _ = run.decide(|state| controller::control(state, target, Control::Cancel, &fault))?;
            let stopped = Change::Stopped { status: Status::Cancelled, blocker: Blocker::new(Blocker::USAGE, &fault) };
            let _ = run.decide(|state| (state.status == Status::Cancelled).then_some(stopped).ok_or(()))?;
            Err(Halt::Error(EngineError::Usage(fault)))
        }
    }
}
