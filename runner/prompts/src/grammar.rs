//! Schemas for `response_format`. They steer a model as it writes; the answer is still read and judged as any other.

use jeden_contracts::answer::DeliveryReport;
use jeden_contracts::chat::ToolSpec;
use jeden_contracts::completion::Mode;
use serde_json::{Map, Value, json};

/// An object with exactly these keys, in this order.
pub fn object<'a>(properties: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<String, Value> = properties.into_iter().map(|(key, schema)| (key.to_owned(), schema)).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn word(word: impl ToString) -> Value {
    one_of([word])
}

pub fn one_of(words: impl IntoIterator<Item = impl ToString>) -> Value {
    json!({"type": "string", "enum": Value::from_iter(words.into_iter().map(|word| word.to_string()))})
}

pub fn text() -> Value {
    json!({"type": "string"})
}

/// Small models do not always find the end of a sentence.
pub fn short_text(characters: usize) -> Value {
    json!({"type": "string", "minLength": 1, "maxLength": characters})
}

pub fn boolean() -> Value {
    json!({"type": "boolean"})
}

pub fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

/// One item at least, and `most` at most.
pub fn some(items: Value, most: usize) -> Value {
    json!({"type": "array", "items": items, "minItems": 1, "maxItems": most})
}

/// Exactly these items, in this order.
pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
    let items = Vec::from_iter(items);
    json!({"type": "array", "minItems": items.len(), "maxItems": items.len(), "prefixItems": items})
}

pub fn any_of(choices: impl IntoIterator<Item = Value>) -> Value {
    json!({"anyOf": Value::from_iter(choices)})
}

pub fn tool_action(tool: ToolSpec) -> Value {
    object([("action", word("tool")), ("tool", word(tool.name)), ("input", tool.parameters)])
}

/// An executor's action that holds only a text.
pub fn action(name: &str, text: Value) -> Value {
    object([("action", word(name)), ("text", text)])
}

/// A final answer, which in a user's turn has a delivery report. `prose` is the form of its texts.
pub fn final_action(mode: Mode, prose: &Value) -> Value {
    if mode == Mode::Pursuit {
        return action("final", prose.clone());
    }
    let status = one_of(["done", "not_applicable", "blocked"]);
    let part = object([("status", status), ("explanation", prose.clone()), ("evidence", list(text()))]);
    let report = object(DeliveryReport::PARTS.map(|name| (name, part.clone())));
    object([("action", word("final")), ("text", prose.clone()), ("report", report)])
}
