//! Intake's answer: the request as tasks with criteria.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::normalise::{Object, entries, keyword, listify, tidy};
use super::reader::Answer;
use crate::terms::PlannedTask;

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

    fn is_filled(&self) -> bool {
        !self.tasks.is_empty()
    }
}
