//! What the controller found when it ran a request's checks.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::remedy::{self, Remedy};
use crate::rules::{Approval, Place, RuleReport};
pub use crate::runner::Runner;
use crate::{CheckId, Digest};

/// The workspace and its checks before any work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Baseline {
    /// The snapshot in the session's store.
    pub snapshot: Digest,
    pub runs: Vec<CheckRun>,
    /// A stamp of each dependency folder, which no snapshot holds.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<String, Digest>,
    /// The tests and fixtures that lie outside the workspace, by their path from it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub outside: BTreeMap<String, Digest>,
}

impl Baseline {
    pub fn new(snapshot: Digest, runs: Vec<CheckRun>) -> Self {
        Self { snapshot, runs, dependencies: BTreeMap::new(), outside: BTreeMap::new() }
    }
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
    /// `None` when no known test runner reported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub census: Option<Census>,
    /// Each report that the run wrote and the census could not read, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<String>,
    /// Which tool replayed a cached result instead of running, if the output shows that one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replayed: Option<String>,
    /// It is a run on the base that an earlier proof made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub remembered: bool,
}

impl Default for CheckRun {
    fn default() -> Self {
        Self {
            check: CheckId(0),
            succeeded: false,
            exit_code: None,
            duration_ms: 0,
            output: String::new(),
            census: None,
            unread: Vec::new(),
            replayed: None,
            remembered: false,
        }
    }
}

impl CheckRun {
    /// Whether it failed by its exit status or by what its test runner reported.
    pub fn is_red(&self) -> bool {
        !self.succeeded || self.census.as_ref().is_some_and(|census| !census.is_clean())
    }
}

/// The tests of one run, as its runners reported them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Census {
    pub runners: Vec<Runner>,
    /// How many tests passed or failed.
    pub ran: usize,
    /// How many of those failed.
    pub failures: usize,
    /// How many were skipped or expected to fail.
    pub skips: usize,
    /// The names that were printed, which may be fewer than the counts.
    pub passed: Vec<String>,
    pub failed: Vec<String>,
    /// Those of `failed` that ended in an uncaught error, a signal or a timeout rather than a failed assertion.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub crashed: Vec<String>,
    /// Those of `passed` that skipped a subtest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partly_skipped: Vec<String>,
    /// Files and suites whose tests could not be loaded or run to the end.
    pub unloaded: Vec<String>,
}

impl Census {
    pub fn is_clean(&self) -> bool {
        self.failures == 0 && self.unloaded.is_empty()
    }

    /// Whether the runner found nothing to run, and nothing that it could not load.
    pub fn is_empty(&self) -> bool {
        self.ran == 0 && self.is_clean()
    }

    /// Whether every test that ran is known by name.
    pub fn is_named(&self) -> bool {
        self.passed.len() + self.failed.len() >= self.ran
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.passed.iter().chain(&self.failed).map(String::as_str)
    }

    /// Everything that went wrong and has a name.
    pub fn faults(&self) -> impl Iterator<Item = &str> {
        self.failed.iter().chain(&self.unloaded).map(String::as_str)
    }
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
    #[serde(rename = "liftedBy", default, skip_serializing_if = "Option::is_none", with = "remedy::as_arguments")]
    #[schemars(with = "Vec<String>")]
    pub remedy: Option<Remedy>,
    /// The line at fault, if one is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

impl Refusal {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: None, place: None }
    }

    #[must_use]
    pub fn lifted_by(self, remedy: Option<Remedy>) -> Self {
        Self { remedy, ..self }
    }

    #[must_use]
    pub fn at(self, path: &str, line: usize) -> Self {
        Self { place: Some(Place { path: path.to_owned(), line }), ..self }
    }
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
    /// The pinned files that changed, appeared or vanished.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_pins: Vec<String>,
    /// Every rule, in the order in which they ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleReport>,
    /// What still waits for an approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvals: Vec<Approval>,
    /// Tests that the work made pass, though the exam says that they contradict the request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disputed: Vec<String>,
    /// Where each hunk begins that can be undone with every check still passing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unnoticed: Vec<Place>,
}

impl Proof {
    /// A proof in which no rule has spoken yet.
    pub fn of(tree: Digest) -> Self {
        Self {
            tree,
            results: Vec::new(),
            refusals: Vec::new(),
            findings: Vec::new(),
            exceptions: Vec::new(),
            changed_pins: Vec::new(),
            rules: Vec::new(),
            approvals: Vec::new(),
            disputed: Vec::new(),
            unnoticed: Vec::new(),
        }
    }
}
