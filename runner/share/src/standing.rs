//! Retained work as guests see it. It has no field for a check, or for what one printed.

use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::completion::{Completion, Request, RequestStatus, Status, Summary, TaskStatus};
use jeden_contracts::view::SummaryView;
use jeden_contracts::{RequestId, TaskId};
use serde::{Deserialize, Serialize};

/// Of each kind, the latest are told.
const MAX_LINES: usize = 20;
const LINE_BYTES: usize = 200;
const TEXT_BYTES: usize = 8 << 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub session: String,
    pub status: Status,
    /// The grade and what it means.
    pub grade: Option<String>,
    pub requests: Vec<RequestLine>,
    pub tasks: Vec<TaskLine>,
    /// The final answer, once it is verified.
    pub answer: Option<String>,
    pub blocker: Option<String>,
    /// While the work is blocked, the revision that an answer must name.
    pub blocked_at: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RequestLine {
    pub id: RequestId,
    pub status: RequestStatus,
    pub prompt: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskLine {
    pub id: TaskId,
    pub status: TaskStatus,
    pub text: String,
    pub criteria: Vec<String>,
}

impl Standing {
    /// `fit` redacts a text, and cuts it to a number of bytes.
    pub(crate) fn of(summary: &Summary, fit: impl Fn(&str, usize) -> String) -> Self {
        let state = &summary.completion;
        let requests = latest(&state.requests).iter().map(|request| RequestLine {
            id: request.id,
            status: request.status,
            prompt: fit(&request.prompt, 5 * LINE_BYTES),
        });
        let tasks = latest(&state.tasks).iter().map(|task| TaskLine {
            id: task.id,
            status: task.status,
            text: fit(&task.text, LINE_BYTES),
            criteria: task.criteria.iter().take(MAX_LINES).map(|criterion| fit(&criterion.text, LINE_BYTES)).collect(),
        });
        Self {
            session: summary.session.clone(),
            status: state.status,
            grade: SummaryView::of(summary).grade_in_words,
            requests: requests.collect(),
            tasks: tasks.collect(),
            answer: state.complete.then(|| fit(&state.text, TEXT_BYTES)),
            blocker: state.blocker.as_ref().map(|blocker| fit(public_words(blocker, state), TEXT_BYTES)),
            blocked_at: (state.status == Status::Blocked).then_some(state.revision),
        }
    }

    /// A run stores other statuses on its way, and only the one that it ends with counts.
    pub(crate) fn under_way(self) -> Self {
        let blocker = self.blocker.filter(|_| self.status == Status::Running);
        Self { status: Status::Running, blocker, grade: None, answer: None, blocked_at: None, ..self }
    }
}

fn latest<T>(all: &[T]) -> &[T] {
    &all[all.len().saturating_sub(MAX_LINES)..]
}

/// What sends work back is written for the executor. What ends it elsewhere may quote a hidden check to the operator.
fn public_words<'b>(blocker: &'b Blocker, state: &Completion) -> &'b str {
    let may_quote = match blocker.cause {
        Cause::During(Activity::Exam) => true,
        Cause::WrongTerms | Cause::During(Activity::Baseline | Activity::Intake) => state.requests.iter().any(hides),
        Cause::During(Activity::Review) => state.status == Status::Failed && state.requests.iter().any(hides),
        _ => false,
    };
    if may_quote { "the cause may quote a hidden check, so only the host shows it" } else { &blocker.message }
}

fn hides(request: &Request) -> bool {
    request.given.hidden_dir.is_some() || hidden_commands(request).next().is_some()
}

pub(crate) fn hidden_commands(request: &Request) -> impl Iterator<Item = &String> {
    let exam = request.frozen.iter().flat_map(|frozen| &frozen.terms.exam).map(|exam| &exam.command);
    request.given.hidden_checks.iter().chain(exam)
}
