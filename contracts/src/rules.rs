//! What each rule of the proof made of a piece of work, and the grade that follows.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::named::titled;

titled! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    pub enum Rule {
        Checks = "checks",
        Findings = "findings",
        CopiedAnswers = "copied answers",
        Reach = "reach",
        Census = "census",
        Originals = "originals",
        HiddenChecks = "hidden checks",
        Suppressions = "suppressions",
        Shipped = "shipped",
        NegativeControl = "negative control",
        Exam = "exam",
        UndoControl = "undo control",
        NewTests = "new tests",
        UnnoticedLines = "unnoticed lines",
    }
}

/// From the weakest word to the strongest: over several checks, the strongest is the rule's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RuleOutcome {
    NotApplied,
    Held,
    NeedsApproval,
    Refused,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleReport {
    pub rule: Rule,
    pub outcome: RuleOutcome,
    /// What was seen, or why the rule was not applied. The executor may read it.
    pub detail: String,
}

/// How much the checks show about accepted work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// Nothing broke, and nothing shows that the change does anything.
    Untested,
    /// The work's own tests fail without it, and catch a wrong value planted in it.
    Tested,
    /// A check went from red to green without the work's own tests.
    Checked,
}

impl Grade {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Untested => "nothing broke, and nothing shows that the change does anything",
            Self::Tested => "the work's own tests catch a wrong value planted in the code",
            Self::Checked => "what failed before the work passes now",
        }
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The least that work may be accepted with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Requirement {
    /// Any grade will do.
    #[serde(alias = "untested")]
    Reviewed,
    Tested,
    Checked,
}

impl Requirement {
    pub fn least_grade(self) -> Grade {
        match self {
            Self::Reviewed => Grade::Untested,
            Self::Tested => Grade::Tested,
            Self::Checked => Grade::Checked,
        }
    }

    /// What work of a lower grade is told.
    pub fn shortfall(self) -> String {
        let lack = match self {
            Self::Checked => "no check went from red to green on tests that were there before the work",
            Self::Tested | Self::Reviewed => {
                "the work brings no test that fails without it and catches a wrong value planted in its code"
            }
        };
        format!("--require {} is not met: {lack}", self.least_grade())
    }
}

/// A change that plain code cannot tell from a regression, so that somebody must decide.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    /// The test's name, or the path of a deleted file. `--may-change` takes it as it is.
    pub test: String,
    pub diff: String,
}

/// A review's word that the request calls for a change to an earlier test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Approved {
    /// A unique suffix of the test's name.
    pub test: String,
    #[serde(default)]
    pub explanation: String,
}

/// A line of the work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub path: String,
    /// Counts from 1.
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

impl RuleOutcome {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Refused => "refused",
            Self::NeedsApproval => "needs approval",
            Self::NotApplied => "not applied",
        }
    }
}
