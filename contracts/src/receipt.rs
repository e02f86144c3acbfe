//! A receipt: an in-toto statement about one tree, saying what was asked of it and what was checked.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::completion::{Assurance, Task, Usage};
use crate::proof::CheckRun;
use crate::rules::{Approved, Grade, Place, RuleReport};
use crate::terms::{Strike, Terms};
use crate::{CheckId, Digest, RequestId};

pub const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
pub const PREDICATE_TYPE: &str = "urn:jeden:receipt:v1";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    #[serde(rename = "_type")]
    pub statement_type: String,
    pub subject: [Subject; 1],
    pub predicate_type: String,
    pub predicate: Receipt,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub name: String,
    pub digest: TreeDigest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TreeDigest {
    /// Of the paths, modes and contents of the files that `.gitignore` does not exclude.
    pub sha256: Digest,
    /// What `git rev-parse COMMIT^{tree}` gives for a commit of this work. Absent where no commit could hold it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git_tree: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// The version of jeden that wrote it.
    pub jeden: String,
    pub session: String,
    pub assurance: Option<Assurance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    pub requests: Vec<Accepted>,
    /// Paths in the workspace that are no part of the tree, such as a hidden folder.
    pub excluded: Vec<PathBuf>,
    /// What confined the commands: `mounts`, `landlock` or `none`.
    pub sandbox: String,
    pub ledger: LedgerHead,
    /// The models and their cost.
    pub usage: Usage,
}

/// The last record of the transcript when the receipt was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LedgerHead {
    pub sequence: u64,
    pub checksum: Option<Digest>,
}

/// One verified request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    pub id: RequestId,
    pub prompt: String,
    pub answers: Vec<String>,
    pub assurance: Option<Assurance>,
    pub tasks: Vec<Task>,
    pub terms: Terms,
    pub baseline_tree: Digest,
    /// The commit that `jeden prove` or a backlog judged the tree against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
    /// Of the paths and contents of the files that hidden checks were given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hidden_tree: Option<Digest>,
    pub results: Vec<Outcome>,
    pub struck: Vec<Strike>,
    pub changed_pins: Vec<String>,
    pub exceptions: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    #[serde(default)]
    pub rules: Vec<RuleReport>,
    /// The changes to earlier tests that the review approved. The operator's are in the terms.
    #[serde(default)]
    pub approved: Vec<Approved>,
    #[serde(default)]
    pub unnoticed: Vec<Place>,
}

/// A check before and after the work. Its output stays in the session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub check: CheckId,
    pub baseline: CheckRun,
    #[serde(rename = "final")]
    pub last: CheckRun,
    pub turned_green: bool,
}
