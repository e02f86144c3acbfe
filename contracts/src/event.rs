//! What a running engine tells its front end. No event means that the work is complete; only a summary's status does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::chat::Stage;
use crate::completion::Summary;
use crate::tool::ToolOutcome;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Event {
    /// A stage's conversation begins or goes on.
    Stage {
        stage: Stage,
    },
    /// What the controller is doing or has found.
    Status {
        message: String,
    },
    Warning {
        message: String,
    },
    /// A piece of the executor's text, which nothing has verified yet.
    TextDelta {
        text: String,
    },
    ReasoningDelta {
        text: String,
    },
    AssistantMessage {
        text: String,
    },
    /// The executor has been given these words, which the operator said while it worked.
    Interjection {
        text: String,
    },
    ToolCall {
        id: String,
        tool: String,
        input: Value,
    },
    ToolResult {
        id: String,
        tool: String,
        result: ToolOutcome,
    },
    /// Retained work changed.
    Completion {
        state: Box<Summary>,
    },
}
