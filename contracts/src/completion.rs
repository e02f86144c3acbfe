//! Retained work as it is published: in `completion.json`, and by every command. The controller has its own state,
//! from which these are made.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answer::{DeliveryReport, TaskKind};
use crate::blocker::{Blocker, Cause};
use crate::chat::{Spend, Tokens};
use crate::isolation::Isolation;
use crate::proof::{Baseline, Proof};
use crate::rules::{Approval, Approved, Grade, Place, RuleReport};
use crate::terms::{Base, Check, GivenTerms, Strike, Terms};
use crate::{ObservationId, RequestId, TaskId};

/// The sum of a ledger's changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Completion {
    pub status: Status,
    /// True only with the status `complete`.
    pub complete: bool,
    /// How many changes led here.
    pub revision: u64,
    /// The latest final answer.
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<DeliveryReport>,
    pub assurance: Option<Assurance>,
    /// Null until the work is complete.
    #[serde(default)]
    pub grade: Option<Grade>,
    /// What each rule made of the latest request that has been through the proof.
    #[serde(default)]
    pub rules: Vec<RuleReport>,
    /// What still waits for an approval.
    #[serde(default)]
    pub approvals: Vec<Approval>,
    /// Changed lines that no check notices.
    #[serde(default)]
    pub unnoticed: Vec<Place>,
    pub receipt: Option<PathBuf>,
    pub requests: Vec<Request>,
    pub tasks: Vec<Task>,
    pub blocker: Option<Blocker>,
    /// Up to 100 files that differ from those which were verified. It is found when asked for, and never stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_since: Vec<String>,
}

/// What every command that runs or lists retained work prints.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub session: String,
    #[serde(flatten)]
    pub completion: Completion,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Nothing has been asked yet.
    #[default]
    Idle,
    Running,
    Complete,
    Failed,
    Blocked,
    Paused,
    Cancelled,
    Interrupted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Assurance {
    /// The grade is `tested` or `untested`.
    Reviewed,
    /// A check that failed before the work passes now.
    Checked,
}

impl Assurance {
    pub fn of(grade: Grade) -> Self {
        if grade == Grade::Checked { Self::Checked } else { Self::Reviewed }
    }

    /// The grade of work that was accepted before there were grades.
    pub fn least_grade(self) -> Grade {
        if self == Self::Checked { Grade::Checked } else { Grade::Untested }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub id: RequestId,
    pub prompt: String,
    pub workspace: PathBuf,
    pub mode: Mode,
    pub status: RequestStatus,
    /// It was closed before a later request came, so it no longer decides the session's status.
    pub archived: bool,
    #[serde(rename = "orders")]
    pub given: GivenTerms,
    /// Absent until intake's plan is accepted.
    pub frozen: Option<Frozen>,
    /// What the operator has supplied since.
    pub answers: Vec<String>,
    /// The checks on the latest final answer.
    pub proof: Option<Proof>,
    pub struck: Vec<Strike>,
    pub assurance: Option<Assurance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    /// The changes to earlier tests that the review approved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved: Vec<Approved>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Pursuit,
    /// A user's turn: it carries the task contract, and its final answer a delivery report.
    Turn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RequestStatus {
    Open,
    Paused,
    Cancelled,
    Done,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Frozen {
    pub terms: Terms,
    pub baseline: Baseline,
    /// Relaxations from before the work, such as a dropped exam.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub id: TaskId,
    pub request_id: RequestId,
    pub text: String,
    pub kind: TaskKind,
    pub status: TaskStatus,
    /// The review's or the operator's reason for the status.
    pub explanation: String,
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Pending,
    InProgress,
    VerificationRequested,
    Done,
    Blocked,
    Paused,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    /// Counts from 1.
    pub index: usize,
    pub text: String,
    pub check: Option<Check>,
    #[serde(flatten)]
    pub finding: Finding,
}

/// What the controller made of the review's word on a criterion.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Null until it is reviewed.
    pub satisfied: Option<bool>,
    pub explanation: String,
    /// The cited observations that count.
    pub evidence: Vec<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub id: ObservationId,
    /// What was observed, such as `the diff`.
    pub subject: String,
}

/// What a session's model calls have used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub calls: u64,
    #[serde(flatten)]
    pub tokens: Tokens,
    pub total_tokens: u64,
    /// US dollars, where a price is known.
    pub cost: Option<f64>,
    /// How many calls `cost` leaves out, for want of a price.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unpriced_calls: u64,
    pub models: Vec<String>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Usage {
    /// `None` if no call has a price.
    pub fn cost_in_words(&self) -> Option<String> {
        let bound = if self.unpriced_calls > 0 { "at least " } else { "" };
        self.cost.map(|cost| format!("{bound}${cost:.4}"))
    }

    /// Adds what a session has used since an earlier point of its own.
    pub fn add_since(&mut self, now: &Self, earlier: &Self) {
        let since = |count: fn(&Tokens) -> u64| count(&now.tokens) - count(&earlier.tokens);
        self.calls += now.calls - earlier.calls;
        self.unpriced_calls += now.unpriced_calls - earlier.unpriced_calls;
        self.tokens += Tokens {
            input_tokens: since(|tokens| tokens.input_tokens),
            output_tokens: since(|tokens| tokens.output_tokens),
            cache_read_tokens: since(|tokens| tokens.cache_read_tokens),
            cache_write_tokens: since(|tokens| tokens.cache_write_tokens),
        };
        self.total_tokens = self.tokens.total();
        if let Some(cost) = now.cost {
            *self.cost.get_or_insert(0.0) += cost - earlier.cost.unwrap_or_default();
        }
        let new: Vec<_> = now.models.iter().filter(|model| !self.models.contains(model)).cloned().collect();
        self.models.extend(new);
    }

    pub fn add(&mut self, spend: &Spend) {
        self.calls += 1;
        self.unpriced_calls += u64::from(spend.cost.is_none());
        self.tokens += spend.tokens;
        self.total_tokens = self.tokens.total();
        if let Some(cost) = spend.cost {
            *self.cost.get_or_insert(0.0) += cost.total;
        }
        if !self.models.contains(&spend.model) {
            self.models.push(spend.model.clone());
        }
    }
}

impl Completion {
    pub fn is_only_planned(&self) -> bool {
        self.blocker.as_ref().is_some_and(|blocker| blocker.cause == Cause::OnlyPlanned)
    }

    /// The base, if this is a verdict of `jeden prove` on work that somebody else did.
    pub fn proved_base(&self) -> Option<&Base> {
        self.requests.first()?.given.base.as_deref()
    }

    pub fn tasks_of(&self, request: RequestId) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(move |task| task.request_id == request)
    }
}

impl TaskStatus {
    /// Whether the operator has taken the task out of the runner's hands.
    pub fn is_withheld(self) -> bool {
        matches!(self, Self::Paused | Self::Cancelled)
    }
}

/// People read these words as they are stored.
macro_rules! display_as_stored {
    ($($word:ty),*) => {$(
        impl fmt::Display for $word {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

display_as_stored!(Status, Assurance, RequestStatus, TaskStatus, TaskKind, crate::answer::PartStatus);
