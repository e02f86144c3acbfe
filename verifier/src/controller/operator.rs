//! What only the operator may do: pause, resume, cancel, answer and amend.

use jeden_contracts::change::{Change, Control, Target};
use jeden_contracts::completion::{Finding, RequestStatus, Task, TaskStatus};
use jeden_contracts::terms::{Check, CheckOrigin, Terms};
use jeden_contracts::{CheckId, RequestId, TaskId};

use super::plan::{Author, add_check};
use crate::work::{Request, WorkState};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OperatorError {
    #[error("revision {given} is stale: the session is at revision {current}")]
    Stale { given: u64, current: u64 },
    #[error("this session has no {0}")]
    Unknown(String),
    #[error("{target} is {status}, so it cannot be {wish}")]
    Illegal { target: Target, status: String, wish: &'static str },
    #[error("this session has no request that can be {0}")]
    NothingToDo(&'static str),
    #[error("request {0} has no criteria yet")]
    NotFrozen(RequestId),
    #[error("{0} is empty")]
    Empty(&'static str),
}

pub fn expect_revision(state: &WorkState, given: Option<u64>) -> Result<(), OperatorError> {
    match given {
        Some(given) if given != state.revision => Err(OperatorError::Stale { given, current: state.revision }),
        _ => Ok(()),
    }
}

/// Without a target, the action goes to every request that it fits.
pub fn control(
    state: &WorkState,
    target: Option<Target>,
    action: Control,
    reason: &str,
) -> Result<Change, OperatorError> {
    let targets: Vec<Target> = match target {
        Some(target) => vec![permit(state, target, action)?],
        None => state.requests.iter().filter_map(|own| permit(state, Target::Request(own.id), action).ok()).collect(),
    };
    if targets.is_empty() {
        return Err(OperatorError::NothingToDo(action.past_tense()));
    }
    Ok(Change::Controlled { targets, action, reason: reason.trim().to_owned() })
}

fn permit(state: &WorkState, target: Target, action: Control) -> Result<Target, OperatorError> {
    let unknown = || OperatorError::Unknown(target.to_string());
    let (legal, status) = match target {
        Target::Request(id) => {
            let status = state.request(id).ok_or_else(unknown)?.status;
            let has_paused_task = state.tasks_of(id).any(|task| task.status == TaskStatus::Paused);
            let legal = match (status, action) {
                (RequestStatus::Done | RequestStatus::Cancelled, _) | (RequestStatus::Paused, Control::Pause) => false,
                (RequestStatus::Open, Control::Resume) => has_paused_task,
                _ => true,
            };
            (legal, status.to_string())
        }
        Target::Task(id) => {
            let status = state.task(id).ok_or_else(unknown)?.status;
            let legal = match (status, action) {
                (TaskStatus::Done | TaskStatus::Cancelled, _) | (TaskStatus::Paused, Control::Pause) => false,
                (status, Control::Resume) => matches!(status, TaskStatus::Paused | TaskStatus::Blocked),
                _ => true,
            };
            (legal, status.to_string())
        }
    };
    legal.then_some(target).ok_or(OperatorError::Illegal { target, status, wish: action.past_tense() })
}

/// Supplies what a blocker asked for.
pub fn answer(state: &WorkState, target: Option<Target>, text: &str) -> Result<Change, OperatorError> {
    if text.trim().is_empty() {
        return Err(OperatorError::Empty("the answer"));
    }
    Ok(Change::Answered { request: unfinished(state, target, "answered")?.id, text: text.to_owned() })
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Amendment {
    /// Replaces a criterion's text, its check, or both. `Some(None)` takes the check away.
    Criterion {
        task: TaskId,
        index: usize,
        text: Option<String>,
        check: Option<Option<Check>>,
    },
    /// Replaces a check, or drops it.
    Check {
        id: CheckId,
        with: Option<Check>,
    },
    MayEdit(String),
    MayChange(String),
    KnownFailing(String),
}

/// New checks lack a baseline run until the next invocation makes one on the stored baseline.
pub fn amend(
    state: &WorkState,
    target: Option<Target>,
    amendments: &[Amendment],
    reason: &str,
) -> Result<Change, OperatorError> {
    let request = unfinished(state, target, "amended")?;
    let mut frozen = request.frozen.clone().ok_or(OperatorError::NotFrozen(request.id))?;
    let mut tasks: Vec<Task> = state.tasks_of(request.id).cloned().collect();
    let before = frozen.terms.checks.clone();

    let notes: Result<Vec<String>, _> =
        amendments.iter().map(|amendment| amend_one(&mut tasks, &mut frozen.terms, amendment)).collect();
    let mut note = notes?.join("; ");
    if note.is_empty() {
        return Err(OperatorError::Empty("the amendment"));
    }
    if !reason.trim().is_empty() {
        note += &format!(" ({})", reason.trim());
    }

    let kept = |id| before.iter().any(|check| check.id == id && frozen.terms.checks.contains(check));
    frozen.baseline.runs.retain(|run| kept(run.check));
    frozen.exceptions.push(format!("the operator {note}"));
    for task in tasks.iter_mut().filter(|task| !task.status.is_withheld()) {
        task.status = TaskStatus::Pending;
    }
    Ok(Change::Amended { request: request.id, tasks, frozen: Box::new(frozen), note })
}

fn amend_one(tasks: &mut [Task], terms: &mut Terms, amendment: &Amendment) -> Result<String, OperatorError> {
    match amendment {
        Amendment::MayEdit(glob) => {
            terms.allowed.may_edit.push(glob.clone());
            Ok(format!("allowed edits to {glob}"))
        }
        Amendment::MayChange(test) => {
            terms.allowed.may_change.push(test.clone());
            Ok(format!("approved the change to {test}"))
        }
        Amendment::KnownFailing(test) => {
            terms.allowed.known_failing.push(test.clone());
            Ok(format!("marked {test} as known to fail"))
        }
        Amendment::Check { id, with } => {
            let position = terms.checks.iter().position(|check| check.id == *id);
            let position = position.ok_or_else(|| OperatorError::Unknown(format!("check {id}")))?;
            let old = terms.checks[position].clone();
            let criteria = tasks.iter_mut().flat_map(|task| &mut task.criteria);
            for criterion in criteria.filter(|criterion| criterion.check.as_ref() == Some(&old.check)) {
                criterion.check.clone_from(with);
            }
            let Some(check) = with else {
                terms.checks.remove(position);
                terms.exam.take_if(|_| old.origin == CheckOrigin::Exam);
                return Ok(format!("dropped check {id}"));
            };
            terms.checks[position].check = check.clone();
            terms.checks[position].pipefail = false;
            Ok(format!("replaced check {id}"))
        }
        Amendment::Criterion { task, index, text, check } => {
            let owner = tasks.iter_mut().find(|own| own.id == *task);
            let criterion = owner.and_then(|own| own.criteria.iter_mut().find(|criterion| criterion.index == *index));
            let criterion =
                criterion.ok_or_else(|| OperatorError::Unknown(format!("criterion {index} in task {task}")))?;
            if text.as_ref().is_some_and(|text| text.trim().is_empty()) {
                return Err(OperatorError::Empty("the criterion"));
            }
            let note = format!("replaced criterion {index} of {task}, which was {:?}", criterion.text);
            criterion.finding = Finding::default();
            criterion.text = text.clone().unwrap_or_else(|| criterion.text.clone());
            criterion.check = check.clone().unwrap_or_else(|| criterion.check.clone());
            if let Some(check) = criterion.check.clone() {
                add_check(terms, CheckOrigin::Criterion { task: *task, index: *index }, check, Author::Operator);
            }
            let in_use =
                |check| tasks.iter().flat_map(|task| &task.criteria).any(|own| own.check == Some(Check::clone(check)));
            terms.checks = terms
                .checks
                .iter()
                .filter(|own| !matches!(own.origin, CheckOrigin::Criterion { .. }) || in_use(&own.check))
                .cloned()
                .collect();
            Ok(note)
        }
    }
}

/// The target's request, or else the latest that is open or paused.
fn unfinished<'a>(
    state: &'a WorkState,
    target: Option<Target>,
    wish: &'static str,
) -> Result<&'a Request, OperatorError> {
    let is_unfinished = |request: &&Request| matches!(request.status, RequestStatus::Open | RequestStatus::Paused);
    let Some(target) = target else {
        return state.requests.iter().rfind(is_unfinished).ok_or(OperatorError::NothingToDo(wish));
    };
    let request = match target {
        Target::Request(id) => state.request(id),
        Target::Task(id) => state.task(id).and_then(|task| state.request(task.request_id)),
    };
    let request = request.ok_or_else(|| OperatorError::Unknown(target.to_string()))?;
    Some(request).filter(is_unfinished).ok_or(OperatorError::Illegal {
        target,
        status: request.status.to_string(),
        wish,
    })
}
