//! What a summary means to a person: which checks hold, what must be noted, and what to do next.
//!
//! The terminal, the reports, the exports, the editor and the page only lay this out. None works any of it out again.

use serde::Serialize;

use crate::blocker::Blocker;
use crate::completion::{Completion, Criterion, Request, RequestStatus, Status, Summary, Task, TaskStatus};
use crate::proof::{CheckRun, Proof};
use crate::remedy::Remedy;
use crate::rules::{Grade, RuleOutcome};
use crate::terms::{CheckOrigin, FrozenCheck};
use crate::{CheckId, RequestId};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SummaryView<'s> {
    pub session: &'s str,
    pub status: Status,
    pub grade: Option<Grade>,
    /// The grade and what it means.
    pub grade_in_words: Option<String>,
    pub blocker: Option<&'s Blocker>,
    /// The files that have changed since the work was verified.
    pub outdated: &'s [String],
    pub calls: u64,
    /// The tokens, and the cost if it is known.
    pub spent: String,
    pub requests: Vec<RequestView<'s>>,
    /// In the order in which to try them. Empty unless work has stopped and is still open.
    #[serde(skip)]
    pub next_steps: Vec<NextStep<'s>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestView<'s> {
    pub id: RequestId,
    pub prompt: &'s str,
    pub status: RequestStatus,
    /// False if it was closed before a later request came.
    pub is_current: bool,
    pub tasks: Vec<&'s Task>,
    pub checks: Vec<CheckView<'s>>,
    #[serde(skip)]
    pub proof: Option<&'s Proof>,
    /// Each relaxation of the proof, and each decision of the review.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct CheckView<'s> {
    #[serde(flatten)]
    pub frozen: &'s FrozenCheck,
    /// The run before any work.
    pub before: Option<&'s CheckRun>,
    /// The run on the latest final answer.
    pub latest: Option<&'s CheckRun>,
    /// `None` until there is such a run.
    pub holds: Option<bool>,
    /// Why it does not hold.
    pub refusal: Option<&'s str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NextStep<'s> {
    /// Lift the operator's own pause.
    Resume,
    Continue,
    Apply(&'s Remedy),
}

impl<'s> SummaryView<'s> {
    pub fn of(Summary { session, completion: state, usage, .. }: &'s Summary) -> Self {
        let cost = usage.cost_in_words().map(|cost| format!(", {cost}")).unwrap_or_default();
        Self {
            session,
            status: state.status,
            grade: state.grade,
            grade_in_words: grade_in_words(state),
            blocker: state.blocker.as_ref(),
            outdated: if state.complete { &state.changed_since } else { &[] },
            calls: usage.calls,
            spent: format!("{} tokens{cost}", usage.total_tokens),
            requests: state.requests.iter().map(|request| RequestView::of(state, request)).collect(),
            next_steps: next_steps(state),
        }
    }

    /// The requests that decide the status.
    pub fn current_requests(&self) -> impl Iterator<Item = &RequestView<'s>> {
        self.requests.iter().filter(|request| request.is_current)
    }

    pub fn current_tasks(&self) -> impl Iterator<Item = &'s Task> {
        self.current_requests().flat_map(|request| request.tasks.iter().copied())
    }

    /// The status, and why if the work is open.
    pub fn status_with_cause(&self) -> String {
        self.blocker.map_or_else(|| self.status.to_string(), |blocker| format!("{}: {}", self.status, blocker.message))
    }
}

impl<'s> RequestView<'s> {
    fn of(state: &'s Completion, request: &'s Request) -> Self {
        let checks = request.frozen.iter().flat_map(|frozen| &frozen.terms.checks);
        Self {
            id: request.id,
            prompt: &request.prompt,
            status: request.status,
            is_current: !request.archived,
            tasks: state.tasks_of(request.id).collect(),
            checks: checks.map(|check| CheckView::of(request, check)).collect(),
            proof: request.proof.as_ref(),
            notes: notes(request),
        }
    }

    /// For an output that lists the rules too, each with why it was not applied.
    pub fn notes_beside_rules(&self) -> impl Iterator<Item = &String> {
        let reports = || self.proof.iter().flat_map(|proof| &proof.rules);
        let unapplied = move || reports().filter(|report| report.outcome == RuleOutcome::NotApplied);
        self.notes.iter().filter(move |note| unapplied().all(|report| !report.detail.contains(note.as_str())))
    }

    /// Why a criterion's own check does not hold.
    pub fn refusal_of(&self, criterion: &Criterion) -> Option<&'s str> {
        self.checks.iter().find(|check| Some(&check.frozen.check) == criterion.check.as_ref())?.refusal
    }
}

impl<'s> CheckView<'s> {
    fn of(request: &'s Request, frozen: &'s FrozenCheck) -> Self {
        let mut baseline = request.frozen.iter().flat_map(|frozen| &frozen.baseline.runs);
        let result = request.proof.iter().flat_map(|proof| &proof.results).find(|it| it.run.check == frozen.id);
        // A request is done in spite of a failing exam when the review has struck the failing tests.
        let refusal = result.and_then(|it| it.refusal.as_ref()).filter(|_| request.status != RequestStatus::Done);
        Self {
            frozen,
            before: baseline.find(|run| run.check == frozen.id),
            latest: result.map(|result| &result.run),
            holds: result.map(|_| refusal.is_none()),
            refusal: refusal.map(|refusal| refusal.cause.as_str()),
        }
    }

    pub fn id(&self) -> CheckId {
        self.frozen.id
    }

    /// Whether what an executor may read must leave out its command and its output.
    pub fn is_hidden(&self) -> bool {
        self.frozen.origin.is_hidden()
    }

    /// A name that gives nothing hidden away.
    pub fn public_name(&self) -> String {
        match self.frozen.origin {
            CheckOrigin::Hidden => "a hidden check".to_owned(),
            CheckOrigin::Exam => "the exam".to_owned(),
            _ => self.frozen.check.to_string(),
        }
    }

    pub fn before_in_words(&self) -> Option<&'static str> {
        self.before.map(|run| match (run.is_red(), run.remembered) {
            (true, false) => "failed before the work",
            (false, false) => "passed before the work",
            (true, true) => "failed before the work, in an earlier proof",
            (false, true) => "passed before the work, in an earlier proof",
        })
    }
}

fn grade_in_words(state: &Completion) -> Option<String> {
    let was_reviewed = state.requests.iter().all(|request| request.archived || !request.given.no_review);
    Some(match state.grade? {
        Grade::Untested if was_reviewed => {
            "reviewed, untested: accepted on evidence, but no check went from red to green".to_owned()
        }
        grade => format!("{grade}: {}", grade.meaning()),
    })
}

fn notes(Request { approved, struck, frozen, proof, .. }: &Request) -> Vec<String> {
    let approved =
        approved.iter().map(|it| format!("the review approved the change to {}: {}", it.test, it.explanation));
    let struck = struck.iter().map(|it| format!("the review struck {} from the exam: {}", it.test, it.explanation));
    let conflicts = frozen.iter().flat_map(|frozen| &frozen.terms.exam).flat_map(|exam| &exam.conflicts);
    let conflicts = conflicts.map(|test| format!("a visible test may contradict the request: {test}"));
    let earlier = frozen.iter().flat_map(|frozen| frozen.exceptions.clone());
    let later = proof.iter().flat_map(|proof| proof.exceptions.clone());
    approved.chain(struck).chain(conflicts).chain(earlier).chain(later).collect()
}

fn next_steps(state: &Completion) -> Vec<NextStep<'_>> {
    if matches!(state.status, Status::Complete | Status::Cancelled | Status::Running | Status::Idle) {
        return Vec::new();
    }
    let is_on_hold = state.requests.iter().any(|request| request.status == RequestStatus::Paused)
        || state.tasks.iter().any(|task| task.status == TaskStatus::Paused);
    let mut steps = Vec::from_iter(is_on_hold.then_some(NextStep::Resume));
    match state.blocker.as_ref().and_then(|blocker| blocker.remedy.as_ref()) {
        None => steps.push(NextStep::Continue),
        Some(waiver) if waiver.is_a_waiver() => steps.extend([NextStep::Continue, NextStep::Apply(waiver)]),
        Some(remedy) => steps.extend([NextStep::Apply(remedy), NextStep::Continue]),
    }
    steps
}
