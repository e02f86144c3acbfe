//! Carries out a change that the controller decided on.

use jeden_contracts::RequestId;
use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::change::{Change, Control, Judgement, RequestJudgement, Target};
use jeden_contracts::completion::{Assurance, Finding, RequestStatus, Status, Task, TaskStatus};
use jeden_contracts::remedy::{Allowance, Remedy};

use crate::work::{Request, WorkState};

pub fn apply(state: &mut WorkState, change: Change) {
    state.revision += 1;
    if !matches!(change, Change::Controlled { .. } | Change::Answered { .. } | Change::Amended { .. }) {
        state.before_pause = None;
    }
    match change {
        Change::Requested { prompt, workspace, mode, given } => {
            for earlier in &mut state.requests {
                earlier.archived = matches!(earlier.status, RequestStatus::Done | RequestStatus::Cancelled);
            }
            state.requests.push(Request {
                id: RequestId(state.requests.len() + 1),
                prompt,
                workspace,
                mode,
                status: RequestStatus::Open,
                archived: false,
                answers: given.item.iter().flat_map(|item| item.answers.clone()).collect(),
                given,
                frozen: None,
                proof: None,
                struck: Vec::new(),
                grade: None,
                approved: Vec::new(),
            });
            (state.answer, state.report, state.receipt) = (String::new(), None, None);
            (state.status, state.blocker) =
                (Status::Paused, Some(Blocker::new(Activity::Intake, "the work has not begun")));
        }
        Change::Started => {
            (state.status, state.blocker) = (Status::Running, None);
            move_tasks(state, &[TaskStatus::Pending, TaskStatus::Blocked], TaskStatus::InProgress);
        }
        Change::Frozen { request, tasks, frozen } => {
            edit_request(state, request, |request| request.frozen = Some(*frozen));
            state.tasks.extend(tasks);
        }
        Change::VerificationRequested { task } => {
            edit_tasks(state, Target::Task(task), |task| task.status = TaskStatus::VerificationRequested);
        }
        Change::Claimed { text, report } => {
            (state.answer, state.report) = (text, report.map(|report| *report));
            move_tasks(state, &[TaskStatus::Pending, TaskStatus::InProgress], TaskStatus::VerificationRequested);
            for request in state.requests.iter_mut().filter(|request| request.status == RequestStatus::Open) {
                (request.proof, request.approved) = (None, Vec::new());
            }
        }
        Change::Checked { request, proof } => edit_request(state, request, |request| request.proof = Some(*proof)),
        Change::Judged(judgement) => judged(state, judgement),
        Change::Stopped { status, blocker } => {
            // A test that the executor had no means to fix is no known failure.
            let lacked_a_grant = !blocker.missing_grants.is_empty();
            (state.status, state.blocker) = (status, Some(blocker));
            withdraw_remedy(state, |remedy| {
                lacked_a_grant && matches!(remedy, Remedy::Allow(Allowance::KnownFailing, _))
            });
        }
        Change::Receipted { path } => state.receipt = Some(path),
        Change::Controlled { targets, action, reason } => controlled(state, &targets, action, &reason),
        Change::Answered { request, text } => answered(state, request, text),
        Change::Amended { request, tasks, frozen, note: _ } => {
            edit_request(state, request, |request| (request.frozen, request.proof) = (Some(*frozen), None));
            for amended in tasks {
                edit_tasks(state, Target::Task(amended.id), |task| task.clone_from(&amended));
            }
            // It was advice on terms that no longer stand.
            withdraw_remedy(state, |remedy| matches!(remedy, Remedy::Allow(..) | Remedy::AddCheck(_)));
        }
    }
    settle(state);
}

/// Whether an invocation would have anything to do.
pub fn has_runnable_work(state: &WorkState) -> bool {
    state.open_requests().any(|request| request.frozen.is_none())
        || state.open_tasks().any(|task| task.status != TaskStatus::Done)
}

fn judged(state: &mut WorkState, judgement: Judgement) {
    for verdict in judgement.tasks {
        edit_tasks(state, Target::Task(verdict.task), |task| {
            task.status = verdict.status;
            task.explanation.clone_from(&verdict.explanation);
            for (index, criterion) in task.criteria.iter_mut().enumerate() {
                criterion.finding = verdict.findings.get(index).cloned().unwrap_or_else(Finding::default);
            }
        });
    }
    for verdict in judgement.requests {
        edit_request(state, verdict.request, |request| conclude(request, verdict));
    }
    state.blocker = judgement.cause;
}

fn conclude(request: &mut Request, judgement: RequestJudgement) {
    let RequestJudgement { assurance, struck, grade, approved, rules, .. } = judgement;
    if let Some(proof) = &mut request.proof {
        proof.approvals.retain(|asked| approved.iter().all(|given| given.test != asked.test));
        for report in &mut proof.rules {
            if let Some(revised) = rules.iter().find(|revised| revised.rule == report.rule) {
                report.clone_from(revised);
            }
        }
    }
    (request.struck, request.approved) = (struck, approved);
    request.grade = grade.or(assurance.map(Assurance::least_grade));
    if assurance.is_some() {
        request.status = RequestStatus::Done;
    }
}

fn withdraw_remedy(state: &mut WorkState, is_wrong: impl Fn(&mut Remedy) -> bool) {
    blockers(state).for_each(|blocker| drop(blocker.remedy.take_if(&is_wrong)));
}

/// The present one, and the one that a pause has set aside.
fn blockers(state: &mut WorkState) -> impl Iterator<Item = &mut Blocker> {
    state.blocker.iter_mut().chain(state.before_pause.iter_mut().map(|(_, blocker)| blocker))
}

fn answered(state: &mut WorkState, request: RequestId, text: String) {
    edit_request(state, request, |request| request.answers.push(text));
    for blocker in blockers(state).filter(|blocker| blocker.remedy == Some(Remedy::Answer)) {
        blocker.remedy = None;
        blocker.message += " (answered since)";
    }
}

fn controlled(state: &mut WorkState, targets: &[Target], action: Control, reason: &str) {
    let (request_status, task_status) = match action {
        Control::Pause => (RequestStatus::Paused, TaskStatus::Paused),
        Control::Resume => (RequestStatus::Open, TaskStatus::Pending),
        Control::Cancel => (RequestStatus::Cancelled, TaskStatus::Cancelled),
    };
    for &target in targets {
        edit_tasks(state, target, |task| {
            let untouched =
                task.status == TaskStatus::Cancelled || (action == Control::Resume && !task.status.is_withheld());
            if !untouched {
                (task.status, task.explanation) = (task_status, reason.to_owned());
            }
        });
        let request = match target {
            Target::Request(id) => Some(id),
            Target::Task(id) => state.task(id).map(|task| task.request_id).filter(|_| action == Control::Resume),
        };
        if let Some(id) = request {
            edit_request(state, id, |request| request.status = request_status);
        }
    }

    let is_a_stop = |blocker: &Blocker| state.status != Status::Running && blocker.cause != Activity::Operator.into();
    let stop = state.blocker.clone().filter(is_a_stop).map(|blocker| (state.status, blocker));
    state.before_pause = stop.or(state.before_pause.take()).filter(|_| action != Control::Cancel);
    if action == Control::Resume
        && has_runnable_work(state)
        && let Some((status, blocker)) = state.before_pause.take()
    {
        (state.status, state.blocker) = (status, Some(blocker));
        return;
    }

    let named: Vec<String> = targets.iter().map(Target::to_string).collect();
    let reason = if reason.is_empty() { String::new() } else { format!(": {reason}") };
    let message = format!("the operator {} {}{reason}", action.past_tense(), named.join(" and "));
    state.blocker = Some(Blocker::new(Activity::Operator, message));
}

/// Derives what follows from the tasks and requests. This is the only code that makes work complete.
fn settle(state: &mut WorkState) {
    for request in state.requests.iter_mut().filter(|request| request.status != RequestStatus::Done) {
        let mut tasks = state.tasks.iter().filter(|task| task.request_id == request.id).map(|task| task.status);
        if tasks.clone().any(|status| status == TaskStatus::Cancelled)
            && tasks.all(|status| matches!(status, TaskStatus::Cancelled | TaskStatus::Done))
        {
            request.status = RequestStatus::Cancelled;
        }
    }

    let any = |status| state.current_requests().any(|request| request.status == status);
    state.status = match state.status {
        status if state.requests.is_empty() || has_runnable_work(state) => status,
        _ if any(RequestStatus::Open) || any(RequestStatus::Paused) => Status::Paused,
        _ if any(RequestStatus::Cancelled) => Status::Cancelled,
        _ => Status::Complete,
    };
    if state.is_complete() {
        state.blocker = None;
    } else if matches!(state.status, Status::Paused | Status::Cancelled) && state.blocker.is_none() {
        state.blocker =
            Some(Blocker::new(Activity::Operator, format!("the operator {} part of the work", state.status)));
    }
}

fn edit_request(state: &mut WorkState, id: RequestId, edit: impl FnOnce(&mut Request)) {
    state.requests.iter_mut().find(|request| request.id == id).map(edit);
}

fn edit_tasks(state: &mut WorkState, target: Target, edit: impl FnMut(&mut Task)) {
    let aimed_at = |task: &&mut Task| target == Target::Task(task.id) || target == Target::Request(task.request_id);
    state.tasks.iter_mut().filter(aimed_at).for_each(edit);
}

fn move_tasks(state: &mut WorkState, from: &[TaskStatus], to: TaskStatus) {
    state.tasks.iter_mut().filter(|task| from.contains(&task.status)).for_each(|task| task.status = to);
}
