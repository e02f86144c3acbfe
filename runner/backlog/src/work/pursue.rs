//! Has an item worked on until it is proved on the tip that it started from, or something stops it.

use std::time::{Duration, Instant};

use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::completion::{Completion, Status, TaskStatus};
use jeden_contracts::job::{Job, Limits, Operation, RunOptions};
use jeden_engine::{Runner, Spending};
use jeden_home::operator::{self, Act, Amendment, Intervention};
use jeden_ledger::Session;

use super::claim::Claim;
use super::crew::{Crew, News};
use super::explanation::{explained, old_failures};
use super::handing_on::{HandingOn, Inheritance, Opening};
use super::sitting::{self, Ending, Neighbours, Sitting, dismiss};
use crate::board::Result;
use crate::night::Night;
use crate::record::{Objection, Record, Spent, Stage, Waivers};

const UNFINISHED: &str = "An earlier attempt has left its work in the workspace. Look at it, and finish it.";
const NOT_THE_PROVED_TREE: &str = "The files changed after they were verified. Look at them, and answer again.";
const FAILED_BEFORE: &str = "Some tests failed before your work too, and the branch has moved on since. Answer again.";
/// An item that gets nowhere must not hold a job all night.
const USUAL_ROUNDS: u64 = 10;
const TIME_IS_UP: &str = "the night's time is up";

pub fn pursue(claim: &mut Claim<'_>, share: Option<f64>, crew: &Crew<'_>) -> Result<()> {
    let (backlog, started) = (claim.backlog, Instant::now());
    let (night, tip) = (backlog.night()?, backlog.tip()?);
    let earlier = earlier_session(claim, &tip)?;
    let own_limits = match limits_left(&claim.record, &night, crew.options.limits) {
        Ok(limits) => limits,
        Err(cause) => return claim.write(|record| record.stop(Stage::Paused, Activity::Run, cause)),
    };
    let limits = own_limits.within(Limits { max_cost: share, timeout: night.time_left(), ..Limits::default() });
    let mut sitting = take_a_seat(claim, earlier, RunOptions { limits, ..crew.options.clone() }, &tip)?;
    if !claim.holds() {
        return Ok(());
    }
    let (name, id) = (claim.record.item.name.clone(), sitting.session.id().to_owned());
    crew.tell(&name, News::Progress(&format!("working on {:.12}, in session {id}", sitting.tip)));

    let inheritance = inheritance(claim, &sitting)?;
    let opening = opening(&claim.record, &sitting, inheritance.as_ref());
    // Laying nothing would still wipe what the executor has done since.
    let tip_tree = backlog.repository.tree_of(&sitting.tip)?;
    let (worktree, spending) = (backlog.repository.in_worktree(&sitting.isolation.worktree), Spending::begin());
    sitting.runner.spending = Some(spending.clone());
    let ran = sitting.run(backlog, (&night, &name), crew, |runner| HandingOn {
        worktree,
        inheritance: inheritance.as_ref().filter(|inheritance| inheritance.tree != tip_tree),
        opening,
        executor: Some(runner.executor()),
        spending: spending.clone(),
        refusal: None,
    });
    let ran = ran.map(|(ending, executor)| (ending, executor.inheritance.is_none() && executor.opening.is_none()));
    let (ending, has_begun) = match (ran, sitting.session.work().blocker.clone()) {
        (Err(_), Some(blocker)) if blocker.cause == Cause::WrongTerms => {
            dismiss(backlog, &id);
            return claim.write(|record| (record.stage, record.blocker) = (Stage::Failed, Some(blocker.clone())));
        }
        (ran, _) => ran?,
    };

    keep_what_was_done(claim, &sitting, &ending, has_begun, (spending.cost(), started.elapsed()))?;
    let state = &ending.summary.completion;
    let old_failures = old_failures(state);
    match (state.status, ending.neighbours) {
        (Status::Complete, Neighbours::Object(objection)) => claim.send_back(&sitting.tip, &objection),
        (Status::Complete, _) if claim.record.acceptance().is_none() => {
            claim.send_back(&sitting.tip, &Objection::new(NOT_THE_PROVED_TREE))
        }
        (Status::Complete, _) => claim.write(|record| record.stage = Stage::Proved),
        (Status::Interrupted, _) => claim.write(|record| record.stage = Stage::Waiting),
        (Status::Paused, _) if spending.has_run_out() && limits.max_cost != own_limits.max_cost => {
            claim.write(|record| record.stage = Stage::Waiting)
        }
        (Status::Paused, _) if night.time_left() == Some(Duration::ZERO) => {
            claim.write(|record| record.stop(Stage::Paused, Activity::Run, TIME_IS_UP))
        }
        (Status::Blocked | Status::Paused, _) if !old_failures.is_empty() && backlog.tip()? != sitting.tip => {
            claim.send_back(&sitting.tip, &Objection::new(FAILED_BEFORE))
        }
        (status, _) => {
            let blocker = state.blocker.clone().map(|blocker| explained(blocker, &old_failures, &claim.record));
            claim.write(|record| (record.stage, record.blocker) = (stage_after(status), blocker.clone()))
        }
    }?;
    if claim.record.session.as_ref().is_none_or(|latest| latest.id != id || !latest.may_go_on) {
        dismiss(backlog, &id);
    }
    Ok(())
}

/// The item's latest session, if it is on this machine and better than a new one would be.
fn earlier_session(claim: &mut Claim<'_>, tip: &str) -> Result<Option<Session>> {
    let Some(latest) = claim.record.session.clone() else { return Ok(None) };
    let Ok(session) = claim.backlog.home.sessions().open_exactly(&latest.id) else { return Ok(None) };
    // A killed attempt has not said what it spent.
    claim.write(|record| record.count(Spent::of(&session.projection().usage)))?;

    let (state, work) = (session.state(), session.work());
    let is_usable = latest.may_go_on && state.cwd.is_dir() && !session.is_torn() && !session.is_running();
    let start = state.isolation.as_ref().and_then(|isolation| isolation.start.as_deref());
    let may_do_better_on_the_tip = start != Some(tip) && work.revision == latest.revision;
    let is_worth_it = match work.status {
        Status::Idle | Status::Cancelled => false,
        Status::Blocked | Status::Failed => !may_do_better_on_the_tip,
        Status::Running | Status::Interrupted | Status::Paused | Status::Complete => true,
    };
    // Before there are terms, there is nothing to keep.
    let is_frozen = work.requests.first().is_some_and(|request| request.frozen.is_some());
    Ok(Some(session).filter(|_| is_usable && is_worth_it && is_frozen))
}

/// What the item's own budget still allows, or why that is nothing.
fn limits_left(record: &Record, night: &Night, machine: Limits) -> std::result::Result<Limits, &'static str> {
    let (limits, spent) = (night.budget.each_item.within(machine), record.spent_of_its_budget);
    let whole_seconds = |left: Duration| Duration::from_secs_f64(left.as_secs_f64().ceil());
    let max_cost = limits.max_cost.map(|most| ((most - spent.cost) * 1e6).round() / 1e6);
    let timeout = limits.timeout.map(|most| whole_seconds(most.saturating_sub(spent.time())));
    match (max_cost, timeout) {
        _ if night.time_left() == Some(Duration::ZERO) => Err(TIME_IS_UP),
        (Some(..=0.0), _) => Err("it has spent its --max-cost"),
        (_, Some(Duration::ZERO)) => Err("it has used up its --timeout"),
        _ => Ok(Limits { max_cost, timeout, max_rounds: limits.max_rounds.or(Some(USUAL_ROUNDS)), ..limits }),
    }
}

fn take_a_seat(claim: &mut Claim<'_>, earlier: Option<Session>, options: RunOptions, tip: &str) -> Result<Sitting> {
    let backlog = claim.backlog;
    if let Some(mut session) = earlier
        && let Some(isolation) = session.state().isolation.clone()
        && let Some(start) = isolation.start.clone()
    {
        pass_on(&claim.record.waivers, &mut session)?;
        let job = Job { operation: Operation::Continue, options };
        let runner = Runner::prepare(&backlog.home, &session.state().cwd, &job, Some(&session))?;
        return Ok(Sitting::resume(runner, session, isolation, start));
    }
    let request = sitting::request_on(tip, &claim.record, backlog)?;
    let job = Job { operation: request.clone().into(), options };
    Sitting::begin(claim, &Runner::prepare(&backlog.home, &backlog.place.workspace, &job, None)?, request, tip)
}

/// Gives a session the answers and the exceptions that it does not have yet.
fn pass_on(waivers: &Waivers, session: &mut Session) -> Result<()> {
    let Some(request) = session.work().open_requests().next() else { return Ok(()) };
    let answers = waivers.answers.iter().filter(|answer| !request.answers.contains(answer));
    let mut acts: Vec<Act> = answers.map(|text| Act::Answer { text: text.clone() }).collect();
    let new =
        waivers.allowed.beyond(&request.frozen.as_ref().map(|frozen| frozen.terms.allowed.clone()).unwrap_or_default());
    let amendments: Vec<_> = (new.may_edit.into_iter().map(Amendment::MayEdit))
        .chain(new.may_change.into_iter().map(Amendment::MayChange))
        .chain(new.known_failing.into_iter().map(Amendment::KnownFailing))
        .collect();
    acts.extend((!amendments.is_empty()).then_some(Act::Amend { amendments, reason: String::new() }));
    acts.into_iter()
        .try_for_each(|act| operator::intervene(session, &Intervention { target: None, revision: None, act }).map(drop))
}

/// The work of an earlier session, unless this one has it already.
fn inheritance(claim: &Claim<'_>, sitting: &Sitting) -> Result<Option<Inheritance>> {
    let backlog = claim.backlog;
    let Some(work) = claim.record.work.as_ref().filter(|work| work.session != sitting.session.id()) else {
        return Ok(None);
    };
    if sitting.tree(backlog)? != backlog.repository.tree_of(&sitting.tip)? {
        return Ok(None);
    }
    backlog.shelf.obtain(&work.commit)?;
    Inheritance::on(&sitting.tip, work, &backlog.repository).map(Some)
}

fn opening(record: &Record, sitting: &Sitting, inheritance: Option<&Inheritance>) -> Option<Opening> {
    let has_worked = sitting.session.projection().periods.iter().any(|period| period.left != Some(period.found));
    if has_worked && may_pass_as_it_is(&sitting.session.work().published(), sitting.runner.options()) {
        return Some(Opening::Claim);
    }
    let conflict = inheritance.and_then(|inheritance| inheritance.conflict.clone());
    if let Some(cause) = conflict.or_else(|| record.objection.as_ref().map(|objection| objection.message.clone())) {
        return Some(Opening::Tell(cause));
    }
    let work = inheritance.and(record.work.as_ref())?;
    Some(if work.is_finished { Opening::Claim } else { Opening::Tell(UNFINISHED.to_owned()) })
}

/// Another agent cannot be taken up where it stopped, and may have done everything by the time that it was stopped.
fn may_pass_as_it_is(state: &Completion, options: &RunOptions) -> bool {
    let was_cut_short = matches!(state.status, Status::Running | Status::Interrupted);
    state.complete
        || state.blocker.as_ref().is_some_and(|Blocker { cause, .. }| *cause == Cause::ApprovalsMissing)
        || state.tasks.iter().all(|task| task.status == TaskStatus::VerificationRequested)
        || was_cut_short && options.executor.is_some()
}

/// Even a cancelled item keeps these, for a retry.
fn keep_what_was_done(
    claim: &mut Claim<'_>,
    sitting: &Sitting,
    ending: &Ending,
    has_begun: bool,
    (cost, time): (f64, Duration),
) -> Result<()> {
    let (backlog, summary) = (claim.backlog, &ending.summary);
    let state = &summary.completion;
    let has_work = state.complete || has_begun && sitting.tree(backlog)? != backlog.repository.tree_of(&sitting.tip)?;
    let is_finished = may_pass_as_it_is(state, sitting.runner.options());
    let work = has_work.then(|| sitting.work(backlog, &claim.record.item, ending, is_finished)).transpose()?;
    let counted = claim.record.session.as_ref().map(|latest| latest.counted).unwrap_or_default();
    // The sessions that it delegated to are in `cost`, and not in its usage.
    let total =
        Spent { cost: counted.cost + cost, seconds: counted.seconds + time.as_secs_f64(), ..Spent::of(&summary.usage) };

    claim.write_unless_superseded(|record| {
        record.count(total);
        record.plan = sitting::plan(summary).or(record.plan.take());
        for answer in state.requests.iter().take(1).flat_map(|request| &request.answers) {
            if !record.waivers.answers.contains(answer) {
                record.waivers.answers.push(answer.clone());
            }
        }
        record.work = work.clone().or(record.work.take());
        record.objection.take_if(|_| has_begun || state.complete);
        if let Some(latest) = &mut record.session {
            latest.revision = state.revision;
            latest.may_go_on &= !state.complete;
        }
    })
}

fn stage_after(status: Status) -> Stage {
    match status {
        Status::Blocked => Stage::Blocked,
        Status::Paused => Stage::Paused,
        Status::Cancelled => Stage::Cancelled,
        _ => Stage::Failed,
    }
}
