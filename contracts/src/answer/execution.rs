//! The executor's answers, and the delivery report that a user turn's final answer carries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::normalise::{Object, alias, keyword, listify, tidy};
use super::reader::{Answer, from_object};
use super::unusable::Unusable;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    /// A claim that the work is done.
    Final {
        #[serde(default)]
        text: String,
        /// Read on its own, as a `DeliveryReport`, because its faults earn more than one correction.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        report: Option<Value>,
    },
    /// A claim that only the operator can supply what is missing.
    Blocked { text: String },
    /// Progress or an interim answer; it ends no round.
    Message { text: String },
    Tool {
        tool: String,
        #[serde(default)]
        input: Value,
    },
}

impl Answer for Action {
    const KEY: &'static str = "action";

    fn normalise(action: &mut Object) {
        tidy(action);
        keyword(action, "action");
        alias(action, "tool", &["name"]);
        alias(action, "input", &["arguments", "args"]);
        alias(action, "text", &["message", "reason"]);
        if action.get("action").is_some_and(|word| word == "tool") {
            action.entry("input").or_insert_with(|| Object::new().into());
        }
    }
}

/// The executor's account of its work. It is a claim, never evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryReport {
    pub functionality: ReportPart,
    pub diagnostics: ReportPart,
    pub cli: ReportPart,
    pub gui: ReportPart,
    pub documentation: ReportPart,
    pub tests: ReportPart,
    pub delivery: ReportPart,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReportPart {
    pub status: PartStatus,
    #[schemars(length(min = 1))]
    pub explanation: String,
    #[serde(default)]
    pub evidence: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PartStatus {
    Done,
    NotApplicable,
    Blocked,
}

impl DeliveryReport {
    pub const PARTS: [&str; 7] = ["functionality", "diagnostics", "cli", "gui", "documentation", "tests", "delivery"];

    /// Reads the `report` of a final answer.
    pub fn read(report: Option<Value>) -> Result<Self, Unusable> {
        match report {
            Some(Value::Object(object)) => from_object(object),
            _ => Err(Unusable::new("has no `report` object", "")),
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &ReportPart)> {
        let Self { functionality, diagnostics, cli, gui, documentation, tests, delivery } = self;
        Self::PARTS.into_iter().zip([functionality, diagnostics, cli, gui, documentation, tests, delivery])
    }
}

impl Answer for DeliveryReport {
    const KEY: &'static str = "functionality";

    fn normalise(report: &mut Object) {
        for part in report.values_mut().filter_map(Value::as_object_mut) {
            tidy(part);
            keyword(part, "status");
            listify(part, "evidence");
        }
    }

    fn is_filled(&self) -> bool {
        self.parts().all(|(_, part)| !part.explanation.is_empty())
    }
}
