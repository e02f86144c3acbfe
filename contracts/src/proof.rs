//! What the controller found when it ran a request's checks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CheckId, Digest};

/// The workspace and its checks before any work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Baseline {
    /// The snapshot in the session's store.
    pub snapshot: Digest,
    pub runs: Vec<CheckRun>,
}

/// One run of one check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckRun {
    pub check: CheckId,
    /// What the run itself said, before any proof rule.
    pub succeeded: bool,
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
    /// The head and tail of what it printed.
    pub output: String,
}

/// A check on a final answer, after every proof rule.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    pub run: CheckRun,
    /// Why the check does not hold; `None` when it does.
    pub refusal: Option<Refusal>,
    /// It failed at the baseline, passes now, and does not rest only on tests that the executor wrote.
    pub turned_green: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Refusal {
    /// One or two sentences that name the files or tests concerned. The executor may read it.
    pub cause: String,
    /// The arguments of `jeden todo amend` that would lift it, if any would.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lifted_by: Vec<String>,
}

/// Every check of one request, on one tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proof {
    pub tree: Digest,
    /// A check that is missing here did not run, because an earlier one failed.
    pub results: Vec<CheckResult>,
    /// Faults in the diff that belong to no check.
    pub refusals: Vec<Refusal>,
    /// What the review is asked to look at, such as changed expectations.
    pub findings: Vec<String>,
    /// Each place where a proof rule was relaxed, for the summary and the receipt.
    pub exceptions: Vec<String>,
}
