//! Intake's answer: the request as tasks with criteria.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::normalise::{entries, keyword, listify, tidy};
use super::{Answer, Object, validator_of};
use crate::terms::Check;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    #[schemars(length(min = 1))]
    pub tasks: Vec<PlannedTask>,
    /// Globs of pinned files that the request calls for changing.
    #[serde(default)]
    pub may_edit: Vec<String>,
    /// Tests that fail at the baseline and lie outside the request.
    #[serde(default)]
    pub known_failing: Vec<String>,
    /// Whether the request adds or changes behaviour, and so deserves hidden tests.
    #[serde(default)]
    pub exam: bool,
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

impl Answer for Plan {
    const KEY: &'static str = "tasks";

    fn normalise(plan: &mut Object) {
        tidy(plan);
        listify(plan, "mayEdit");
        listify(plan, "knownFailing");
        for task in entries(plan, "tasks") {
            keyword(task, "kind");
            listify(task, "criteria");
            for criterion in entries(task, "criteria") {
                if let Some(Value::Object(check)) = criterion.get_mut("check") {
                    tidy(check);
                    if check.is_empty() {
                        criterion.shift_remove("check");
                    }
                }
            }
        }
    }

    validator_of!(Plan);
}
