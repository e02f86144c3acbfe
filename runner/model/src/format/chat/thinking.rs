//! Claude's reasoning, as routers pass it through chat completions.

use serde_json::{Map, Value};

/// Other providers' reasoning is bound to nothing, and some demand it back in every case.
pub(super) fn drop_claudes_thinking(message: &mut Map<String, Value>) {
    message.shift_remove("thinking_blocks");
    if has_claudes_thinking(message) {
        message.shift_remove("reasoning_details");
    }
}

pub(super) fn has_claudes_thinking(message: &Map<String, Value>) -> bool {
    let is_claudes = |detail: &Value| detail["format"].as_str().is_some_and(|format| format.starts_with("anthropic"));
    let details = message.get("reasoning_details").and_then(Value::as_array);
    message.contains_key("thinking_blocks") || details.is_some_and(|details| details.iter().any(is_claudes))
}
