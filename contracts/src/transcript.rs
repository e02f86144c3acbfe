//! What a session stores: `state.json`, and the records of `transcript.jsonl`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::change::Change;
use crate::chat::{Image, Reply, Spend, Stage, ToolCall};
use crate::completion::Usage;
use crate::guest::{GuestAct, GuestRole};
pub use crate::isolation::Isolation;
use crate::tool::ToolOutcome;

/// The version of `state.json`, `transcript.jsonl` and `completion.json`.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionState {
    pub version: u32,
    pub id: String,
    pub cwd: PathBuf,
    #[schemars(with = "String")]
    pub created_at: jiff::Timestamp,
    /// The session that this one continues.
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
    /// The session whose executor handed this one its request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegated_by: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
pub enum Record {
    /// The first record, and the first of a child's own after those that it inherits.
    SessionStarted(SessionState),
    CompletionChanged(Change),
    /// A conversation begins, or an invocation takes up the execution conversation again.
    SystemPrompt {
        stage: Stage,
        content: String,
    },
    Prompt(Prompt),
    Reply(Box<ModelReply>),
    ToolResult(ToolResult),
    /// The execution conversation now consists of these turns.
    ContextReplaced {
        reason: String,
        turns: Vec<Turn>,
    },
    /// A question that is no request: nothing is planned or verified for it. It empties the tray.
    Asked {
        question: String,
    },
    /// The unverified answer to the latest question.
    Replied {
        text: String,
    },
    /// The operator's words to the executor at work. They are no part of any request.
    Interjected {
        text: String,
    },
    /// Somebody who joined by a link did this. What came of it is in the records that follow.
    GuestActed {
        role: GuestRole,
        act: GuestAct,
        text: String,
    },
    /// The model for later invocations that name none. Without one, the settings decide again.
    ModelChosen {
        model: Option<String>,
    },
    /// The operator marks the execution conversation as it stands. The record's checksum is the checkpoint's id.
    Checkpoint {
        label: String,
    },
    /// A new lineage starts from a checkpoint, with the turns and the knowledge of files that the model had then.
    Rewound {
        checkpoint: Digest,
        turns: Vec<Turn>,
        seen: BTreeMap<PathBuf, Digest>,
    },
    /// A file goes into the tray, which the next request empties. Attachments count up from 1 in a session.
    Attached(Attachment),
    Detached {
        ids: Vec<usize>,
    },
    /// An invocation after the first takes up the workspace in this state. The first finds it at the baseline.
    WorkspaceFound {
        snapshot: Digest,
    },
    WorkspaceLeft {
        snapshot: Digest,
    },
    /// Who changed some paths since the workspace was found.
    WorkspaceTouched(Touch),
    /// `jeden apply` brought the work so far into this folder.
    Applied {
        into: PathBuf,
    },
    /// A child session has ended, and what it used counts for this one too.
    Delegated {
        session: String,
        usage: Usage,
    },
    /// An inspection's answer was refused.
    CompletionRejected {
        stage: Stage,
        refusal: String,
        excerpt: String,
    },
    /// The executor's answer was refused.
    ContractViolation {
        rule: Rule,
        message: String,
        excerpt: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    ModelAnswer,
    DeliveryReport,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Touch {
    pub by: Hand,
    /// Files and folders, relative to the workspace.
    pub paths: Vec<String>,
}

impl Touch {
    pub fn new(by: Hand, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_string_lossy().into_owned()).collect();
        paths.sort_unstable();
        Self { by, paths }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Hand {
    /// They changed while this step of the session ran.
    Step(Step),
    /// They changed while none of its steps ran.
    Others,
    /// They changed after a killed step was last known to run.
    Unknown,
}

impl Hand {
    pub fn step(&self) -> Option<&Step> {
        match self {
            Self::Step(step) => Some(step),
            Self::Others | Self::Unknown => None,
        }
    }
}

/// A time in which a session may have written: a tool call, a hook, or a round of an outside executor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// The same for all steps of one invocation, those of its delegates included.
    pub invocation: String,
    #[schemars(with = "String")]
    pub from: jiff::Timestamp,
    #[schemars(with = "String")]
    pub until: jiff::Timestamp,
    /// The files that a writing tool reported as its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<String>,
}

impl Step {
    /// Whether two invocations took these steps at the same time.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.invocation != other.invocation && self.from <= other.until && other.from <= self.until
    }
}

/// A file of the workspace, as it was when the operator attached it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    pub path: PathBuf,
    pub bytes: usize,
    pub content: Attached,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Attached {
    Text(String),
    Image(Image),
}

/// One entry of a conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "turn", rename_all = "snake_case")]
pub enum Turn {
    Prompt(Prompt),
    Reply(Box<ModelReply>),
    ToolResult(ToolResult),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prompt {
    pub stage: Stage,
    pub content: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

/// It is stored before any of its calls runs, so a call without a result may have run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelReply {
    pub stage: Stage,
    pub message: Reply,
    /// A call that the model wrote as a JSON action in its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inline_call: Option<ToolCall>,
    pub spend: Spend,
}

impl ModelReply {
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.message.tool_calls.iter().chain(&self.inline_call)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub stage: Stage,
    pub call_id: String,
    pub tool: String,
    /// It answers an inline call, so the model gets it as a user message.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inline: bool,
    pub outcome: ToolOutcome,
}

impl Turn {
    pub fn stage(&self) -> Stage {
        match self {
            Self::Prompt(Prompt { stage, .. }) | Self::ToolResult(ToolResult { stage, .. }) => *stage,
            Self::Reply(reply) => reply.stage,
        }
    }
}

impl From<Turn> for Record {
    fn from(turn: Turn) -> Self {
        match turn {
            Turn::Prompt(prompt) => Self::Prompt(prompt),
            Turn::Reply(reply) => Self::Reply(reply),
            Turn::ToolResult(result) => Self::ToolResult(result),
        }
    }
}
