//! The course of one run: take the request on, plan it, have it worked on until it is accepted, and record the ending.

use std::thread;

use jeden_changes::vouching;
use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::change::Change;
use jeden_contracts::completion::{Status, Summary};
use jeden_contracts::job::{NewRequest, Operation};
use jeden_contracts::remedy::Remedy;
use jeden_home::{OperationError, sandbox};
use jeden_verifier::controller::{has_runnable_work, unable_to_be_checked};
use jeden_verifier::work::WorkState;
use tracing::debug_span;

use crate::ending::{handover, kept_exam, receipt};
use crate::executor::claim::Executor;
use crate::run::budget::watching_the_clock;
use crate::run::halt::{Flow, Halt, Stop};
use crate::run::hooks;
use crate::run::state::Run;
use crate::stages::planning;
use crate::stages::verification::Rounds;

const CANNOT_BE_CHECKED: &str = "--require checked cannot be met, because no command check has a failure today that the \
    work could put right. Give a --check that fails until the work is done, such as a test of the new behaviour, or have \
    one written with --exam --allow-command";

pub fn perform(mut run: Run<'_>, operation: Operation, executor: &mut dyn Executor) -> Result<Summary, OperationError> {
    let kit = run.kit;
    kit.runner.warnings.iter().for_each(|warning| kit.reporter.warn(warning));
    let only_plan = matches!(operation, Operation::Plan(_));
    let had_verdict = operation == Operation::Continue && run.state().is_complete();

    let mut rounds = Rounds::default();
    watching_the_clock(run.budget.time_left(), &kit.cancel, || {
        take_on(&mut run, operation)?;
        let ending = pursue(&mut run, executor, &mut rounds, only_plan);
        record_ending(&mut run, ending)
    })?;

    let mut summary = run.journal.summary();
    // An earlier verdict may be out of date, and isolated work is about to be committed under this one.
    if had_verdict || summary.isolation.is_some() {
        let changed = vouching::changed_since_verdict(run.state(), &kit.tracker)?;
        if !changed.is_empty() {
            vouching::withhold_verdict(&mut summary.completion, changed);
        }
    }
    handover::commit(&run, &summary, rounds.handover)?;
    Ok(summary)
}

fn take_on(run: &mut Run<'_>, operation: Operation) -> Result<(), OperationError> {
    let NewRequest { mut prompt, mode, mut given } = match operation {
        Operation::Request(request) | Operation::Plan(request) => *request,
        Operation::Continue if run.state().requests.is_empty() => {
            return Err(OperationError::usage("this session has no request to continue; give it one"));
        }
        Operation::Continue => return Ok(()),
    };
    if let Some(folder) = &given.hidden_dir {
        given.hidden_files = Some(run.kit.tracker.import(folder).map_err(OperationError::machine)?.id());
    }
    // A request names its attachments, so that intake and the review can read them too.
    let attached: Vec<_> =
        run.journal.session.projection().tray.values().map(|file| file.path.to_string_lossy()).collect();
    if !attached.is_empty() {
        prompt += &format!("\n\nAttached: {}", attached.join(", "));
    }
    let workspace = run.kit.runner.workspace().to_owned();
    Ok(run.journal.change(|_| Change::Requested { prompt, workspace, mode, given })?)
}

/// Returns why work stays open, unless none does or the ledger says so already.
fn pursue(
    run: &mut Run<'_>,
    executor: &mut dyn Executor,
    rounds: &mut Rounds,
    only_plan: bool,
) -> Result<Option<Stop>, OperationError> {
    let kit = run.kit;
    let ending = thread::scope(|scope| {
        // Finding the sandbox's level takes a few milliseconds, which the first model call need not wait for.
        if run.may_run_commands() {
            scope.spawn(|| sandbox::warning(&kit.sandbox).map(|warning| kit.reporter.warn(warning)));
        }
        plan_and_work(run, executor, rounds, only_plan)
    });
    kit.tools.stop_background_processes();
    if ending.is_ok() {
        kept_exam::keep_exams(run, &mut rounds.handover);
    }
    let stop = ending.map_or_else(|halt| run.stop_for(halt), |()| Ok(None));
    let _ = run.recorder.end_period(run.journal.session);
    match stop? {
        Some(stop) => Ok(Some(executor.explain(stop))),
        None => receipt::conclude(run, rounds.handover.as_ref()),
    }
}

fn plan_and_work(run: &mut Run<'_>, executor: &mut dyn Executor, rounds: &mut Rounds, only_plan: bool) -> Flow<()> {
    if !only_plan {
        executor.prepare(run.kit);
    }
    run.begin()?;
    let does_work = !run.kit.runner.only_judges();
    if does_work {
        run.begin_period()?;
    }
    hooks::open(run)?;
    planning::plan_open_requests(run)?;
    if let Some(blocker) = grade_out_of_reach(run.state()).filter(|_| does_work) {
        return Err(Stop::blocked(blocker).into());
    }
    if only_plan {
        return Err(Halt::stop(
            Status::Paused,
            Cause::OnlyPlanned,
            "the contract is frozen, and the work has not begun",
        ));
    }

    let mut feedback = None;
    loop {
        let claim = debug_span!("execution").in_scope(|| executor.work(run, feedback.as_deref()))?;
        // The checks, the review and the controller. No feedback means that nothing is left to do.
        feedback = rounds.verify(run, &claim)?;
        if feedback.is_none() {
            return Ok(());
        }
    }
}

/// Why no work should begin, if a request requires a grade that it cannot reach.
fn grade_out_of_reach(state: &WorkState) -> Option<Blocker> {
    let id = unable_to_be_checked(state)?.id;
    let mut message = CANNOT_BE_CHECKED.to_owned();
    if state.open_requests().count() > 1 {
        message +=
            &format!(". That is so for request {id}, which holds up the others until it is amended or cancelled");
    }
    let task = state.tasks_of(id).find(|task| !task.criteria.is_empty());
    Some(Blocker::new(Activity::Intake, message).lifted_by(task.map(|task| Remedy::AddCheck(task.id))))
}

fn record_ending(run: &mut Run<'_>, ending: Result<Option<Stop>, OperationError>) -> Result<(), OperationError> {
    match ending {
        Ok(stop) => stop.map_or(Ok(()), |stop| record_stop(run, stop)),
        Err(error) => {
            // If the ledger is what failed, this fails too, and the first error says more.
            let _ = record_stop(run, Stop { status: Status::Failed, blocker: Blocker::new(Activity::Session, &error) });
            Err(error)
        }
    }
}

fn record_stop(run: &mut Run<'_>, Stop { status, mut blocker }: Stop) -> Result<(), OperationError> {
    blocker.missing_grants = run.inbox.missing_grants.iter().cloned().collect();
    if !blocker.missing_grants.is_empty() {
        blocker.message += &format!("\nCalls were refused for lack of {}.", blocker.missing_grants.join(" and "));
    }
    // If the operator has settled the work meanwhile, theirs is the last word.
    run.journal.offer(|state| has_runnable_work(state).then_some(Change::Stopped { status, blocker }))?;
    Ok(())
}
