//! The changes that make up retained work. Only the controller makes one; the ledger keeps them in order.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answer::DeliveryReport;
use crate::blocker::Blocker;
use crate::completion::{Assurance, Finding, Frozen, Mode, Status, Task, TaskStatus};
use crate::proof::Proof;
use crate::rules::{Approved, Grade, RuleReport};
use crate::terms::{GivenTerms, Strike};
use crate::{RequestId, TaskId};

/// A change holds the decision, not its inputs, so that an old ledger replays the same under newer rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Requested {
        prompt: String,
        workspace: PathBuf,
        mode: Mode,
        #[serde(rename = "orders")]
        given: GivenTerms,
    },
    /// An invocation takes up the open work, blocked tasks included.
    Started,
    Frozen {
        request: RequestId,
        tasks: Vec<Task>,
        frozen: Box<Frozen>,
    },
    /// The executor marked a task done, which only asks for verification.
    VerificationRequested {
        task: TaskId,
    },
    /// The executor gave a final answer or said that it is blocked.
    Claimed {
        text: String,
        report: Option<Box<DeliveryReport>>,
    },
    Checked {
        request: RequestId,
        proof: Box<Proof>,
    },
    Judged(Judgement),
    /// An invocation ends with work open.
    Stopped {
        status: Status,
        blocker: Blocker,
    },
    Receipted {
        path: PathBuf,
    },
    Controlled {
        targets: Vec<Target>,
        action: Control,
        reason: String,
    },
    Answered {
        request: RequestId,
        text: String,
    },
    /// The operator replaced criteria or terms; `note` says which.
    Amended {
        request: RequestId,
        tasks: Vec<Task>,
        frozen: Box<Frozen>,
        note: String,
    },
}

/// The outcome of one round.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    pub tasks: Vec<TaskJudgement>,
    pub requests: Vec<RequestJudgement>,
    /// Why work stays open, if any does.
    pub cause: Option<Blocker>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskJudgement {
    pub task: TaskId,
    pub status: TaskStatus,
    pub explanation: String,
    /// One for each criterion, in order.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestJudgement {
    pub request: RequestId,
    /// Present exactly when the request is accepted.
    pub assurance: Option<Assurance>,
    pub struck: Vec<Strike>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved: Vec<Approved>,
    /// The rules whose outcome the strikes and approvals have changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleReport>,
}

impl RequestJudgement {
    /// The request is not accepted.
    pub fn open(request: RequestId) -> Self {
        Self { request, assurance: None, struck: Vec::new(), grade: None, approved: Vec::new(), rules: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Control {
    Pause,
    Resume,
    Cancel,
}

impl Control {
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Pause => "paused",
            Self::Resume => "resumed",
            Self::Cancel => "cancelled",
        }
    }
}

/// A whole request, or one of its tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Target {
    Request(RequestId),
    Task(TaskId),
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let target = text.parse().map(Self::Request).or_else(|_| text.parse().map(Self::Task));
        target.map_err(|_| format!("`{text}` is neither a request id such as r1 nor a task id such as t1"))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Request(id) => write!(f, "request {id}"),
            Self::Task(id) => write!(f, "task {id}"),
        }
    }
}
