//! What a request is held to. Terms are frozen before any work, and only the operator changes them.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules::{Approved, Requirement};
use crate::{CheckId, Digest, TaskId};

/// A test that plain code settles.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Check {
    /// A shell command that must exit 0.
    Command { command: String },
    /// A file that must exist, and hold a text if one is given.
    File {
        file: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        contains: Option<String>,
    },
    /// A path that must not exist.
    Absent { absent: String },
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command { command } => write!(f, "`{command}`"),
            Self::File { file, contains: Some(text) } => write!(f, "{file} contains {text:?}"),
            Self::File { file, contains: None } => write!(f, "{file} exists"),
            Self::Absent { absent } => write!(f, "{absent} is absent"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum CheckOrigin {
    /// `--check`
    Operator,
    /// The check of a criterion; `index` counts from 1.
    Criterion {
        task: TaskId,
        index: usize,
    },
    /// `--hidden-check`
    Hidden,
    Exam,
}

impl CheckOrigin {
    /// Whether the executor must see neither the check nor its output.
    pub fn is_hidden(self) -> bool {
        matches!(self, Self::Hidden | Self::Exam)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FrozenCheck {
    pub id: CheckId,
    pub origin: CheckOrigin,
    pub check: Check,
    /// A model wrote the command, so a failure anywhere in a pipe fails it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pipefail: bool,
}

impl FrozenCheck {
    /// One that the operator asks for.
    pub fn ordered(id: CheckId, check: Check) -> Self {
        Self { id, origin: CheckOrigin::Operator, check, pipefail: false }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedTask {
    pub text: String,
    #[serde(default)]
    pub kind: TaskKind,
    #[serde(default)]
    pub criteria: Vec<PlannedCriterion>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    #[default]
    Work,
    Answer,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum PlannedCriterion {
    Text(String),
    WithCheck {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        check: Option<Check>,
    },
}

impl PlannedCriterion {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::WithCheck { text, .. } => text,
        }
    }

    pub fn check(&self) -> Option<&Check> {
        match self {
            Self::Text(_) => None,
            Self::WithCheck { check, .. } => check.as_ref(),
        }
    }
}

/// What the operator lays down with a request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(rename = "Orders")]
pub struct GivenTerms {
    pub checks: Vec<String>,
    pub hidden_checks: Vec<String>,
    /// It stays out of the executor's reach in later invocations too.
    pub hidden_dir: Option<PathBuf>,
    /// The snapshot of `--hidden-dir`, in the session's store.
    pub hidden_files: Option<Digest>,
    pub may_edit: Vec<String>,
    /// Earlier tests that the work may change or remove.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub may_change: Vec<String>,
    pub protect: Vec<String>,
    pub known_failing: Vec<String>,
    /// `--exam` or `--no-exam`; without either, intake decides.
    pub exam: Option<bool>,
    /// The tasks of a written contract. With them there is no intake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Vec<PlannedTask>>,
    /// The least grade that the work may be accepted with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require: Option<Requirement>,
    /// The checks alone decide.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_review: bool,
    /// A passed exam is added to the project's tests.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_exam: bool,
    /// Under `jeden prove` the work is there already, and this is what came before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Box<Base>>,
    /// Present if the request is an item of a backlog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<Box<ItemTerms>>,
}

/// An item may take several sessions, each on a later tip of its branch. This is what one of them starts with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ItemTerms {
    pub name: String,
    pub branch: String,
    /// The commit that the work is proved on.
    pub tip: String,
    /// Somebody other than the operator wrote the request, so no model that reads it may make an exception.
    pub is_foreign: bool,
    /// What the operator has supplied so far.
    pub answers: Vec<String>,
    /// The terms that an earlier session froze.
    pub frozen: Option<Terms>,
    /// The review that accepted this very change on an earlier tip.
    pub review: Option<EarlierReview>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EarlierReview {
    pub session: String,
    pub struck: Vec<Strike>,
    pub approved: Vec<Approved>,
}

impl GivenTerms {
    pub fn is_foreign(&self) -> bool {
        self.item.as_ref().is_some_and(|item| item.is_foreign)
    }

    pub fn inherited_terms(&self) -> Option<&Terms> {
        self.item.as_ref()?.frozen.as_ref()
    }

    pub fn earlier_review(&self) -> Option<&EarlierReview> {
        self.item.as_ref()?.review.as_ref()
    }

    /// The commit that the work is judged against, if there is one.
    pub fn base_commit(&self) -> Option<&str> {
        self.base.as_ref().map(|base| base.commit.as_str()).or(self.item.as_ref().map(|item| item.tip.as_str()))
    }
}

/// The commit that a change starts from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Base {
    pub commit: String,
    /// Its files, with the working tree's ignored ones, in the session's store.
    pub snapshot: Digest,
    /// The folders outside the workspace in which the change touches a file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touched_outside: Vec<PathBuf>,
    /// What of the change the snapshot has too, so that it is not judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Terms {
    /// Every check of the request, the exam's command among them.
    pub checks: Vec<FrozenCheck>,
    /// The snapshot that is laid over the view of a hidden check.
    pub hidden_files: Option<Digest>,
    pub exam: Option<Exam>,
    pub protect: Vec<String>,
    /// The operator's exceptions.
    pub allowed: Allowances,
    /// Intake's exceptions, which `protect` beats.
    pub proposed: Allowances,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Allowances {
    pub may_edit: Vec<String>,
    pub known_failing: Vec<String>,
    /// Only the operator gives these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub may_change: Vec<String>,
}

impl Allowances {
    /// Those of these that `others` lacks.
    #[must_use]
    pub fn beyond(&self, others: &Self) -> Self {
        let lacking =
            |own: &[String], theirs: &[String]| own.iter().filter(|it| !theirs.contains(it)).cloned().collect();
        Self {
            may_edit: lacking(&self.may_edit, &others.may_edit),
            known_failing: lacking(&self.known_failing, &others.known_failing),
            may_change: lacking(&self.may_change, &others.may_change),
        }
    }
}

/// Hidden tests, written from the request before any work. This is also the exam stage's answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exam {
    /// New files only, laid over a scratch view.
    #[schemars(length(min = 1))]
    pub files: Vec<ExamFile>,
    #[schemars(length(min = 1))]
    pub command: String,
    /// The names that the exam assumes. The executor is told nothing else about it.
    #[serde(default)]
    pub interface: Vec<String>,
    /// Visible tests that contradict the request.
    #[serde(default)]
    pub conflicts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ExamFile {
    pub path: String,
    pub content: String,
}

/// An exam test that the review found the request not to support.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Strike {
    /// A unique suffix of the test's name.
    pub test: String,
    #[serde(default)]
    pub explanation: String,
}
