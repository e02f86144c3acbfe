//! Reads what a model wrote as a tool's input. A slip with only one meaning is mended; anything else is named.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::error::{Result, ToolError, refused};
use crate::schema::{Manual, kind, properties, requires};

/// What other agents' tools call the same inputs, in folded spelling.
const ALIASES: &[(&str, &[&str])] = &[
    ("path", &["file", "filepath", "filename", "dir", "directory"]),
    ("patterns", &["pattern", "glob"]),
    ("expr", &["pattern", "regex", "query"]),
    ("query", &["pattern", "text"]),
    ("content", &["contents", "text"]),
    ("command", &["cmd"]),
    ("replacements", &["edits"]),
    ("old", &["oldstring", "oldstr", "oldtext"]),
    ("new", &["newstring", "newstr", "newtext"]),
    ("from", &["source"]),
    ("to", &["destination"]),
    ("input", &["arguments", "args", "patch", "patchtext", "diff"]),
    ("background", &["runinbackground", "isbackground"]),
    ("context", &["contextlines", "c", "a", "b", "after", "before", "aftercontext", "beforecontext"]),
    ("id", &["processid", "process", "pid", "shellid", "bashid", "taskid"]),
    ("args", &["arguments", "argv"]),
    ("task", &["taskid", "id"]),
    ("start", &["startline", "line"]),
    ("end", &["endline"]),
];

/// Inputs of other agents' tools that decide what a call does, in folded spelling. Dropping `append` would erase a
/// file, and dropping `cwd` would run a command in the wrong folder.
const DECISIVE: &[&str] = &[
    "append",
    "args",
    "arguments",
    "argv",
    "check",
    "count",
    "cwd",
    "dir",
    "directory",
    "dryrun",
    "encoding",
    "end",
    "endline",
    "env",
    "input",
    "line",
    "mode",
    "offset",
    "path",
    "preview",
    "selector",
    "start",
    "startline",
    "stdin",
    "workdir",
    "workingdir",
    "workingdirectory",
];

/// Values of those inputs that ask for what happens anyway.
const AS_ALWAYS: &[&str] =
    &["", "null", "false", "[]", "{}", ".", "./", "utf8", "utf-8", "UTF-8", "w", "write", "overwrite", "create"];

/// Parses the arguments of a call. No text at all is an empty input.
pub(crate) fn parse(arguments: &str) -> Result<Value, String> {
    if arguments.trim().is_empty() {
        return Ok(Value::Object(Map::new()));
    }
    serde_json::from_str(arguments).map_err(|error| match error.is_eof() {
        true => "the input stops mid-JSON; send it again whole, or split the work into smaller calls".into(),
        false => format!("the input is not JSON ({error}); send one JSON object"),
    })
}

/// Brings an input into the shape of its schema. Null is read as absent, and unknown fields are left alone.
pub(crate) fn mend(input: Value, schema: &Value) -> Result<Value, String> {
    mend_value(if input.is_null() { Value::Object(Map::new()) } else { input }, schema, "the input")
}

/// A field of a mended input that the tool lacks and that cannot safely be ignored.
pub(crate) fn unheeded<'a>(input: &'a Value, schema: &Value) -> Option<&'a str> {
    let is_decisive = |name: &str, value: &Value| {
        DECISIVE.contains(&folded(name).as_str()) && !AS_ALWAYS.contains(&value.to_string().trim_matches('"'))
    };
    match input {
        Value::Array(items) => items.iter().find_map(|item| unheeded(item, &schema["items"])),
        Value::Object(fields) => fields.iter().find_map(|(name, value)| match schema.get("properties")?.get(name) {
            Some(inner) => unheeded(value, inner),
            None => is_decisive(name, value).then_some(name.as_str()),
        }),
        _ => None,
    }
}

fn mend_value(value: Value, schema: &Value, name: &str) -> Result<Value, String> {
    let Some(kind) = kind(schema) else { return Ok(value) };
    match (kind, unquoted(value, kind)) {
        ("object", Value::Object(fields)) => mend_fields(fields, schema),
        ("array", value) => {
            let items = if let Value::Array(items) = value { items } else { vec![value] };
            let name = format!("each item of {name}");
            items.into_iter().map(|item| mend_value(item, &schema["items"], &name)).collect()
        }
        ("string", Value::String(text)) => Ok(spelled_as_listed(text, schema)),
        ("string", value @ (Value::Number(_) | Value::Bool(_))) => Ok(value.to_string().into()),
        ("integer", Value::Number(number)) if !number.is_f64() => Ok(number.into()),
        ("integer", Value::Number(number)) if number.as_f64().is_some_and(|float| float.fract() == 0.0) => {
            Ok((number.as_f64().unwrap_or_default() as i64).into())
        }
        ("number", value @ Value::Number(_)) | ("boolean", value @ Value::Bool(_)) | ("null", value) => Ok(value),
        ("object", _) => Err(format!("{name} must be a JSON object")),
        ("integer", _) => Err(format!("{name} must be a whole number")),
        _ => Err(format!("{name} must be a {kind}")),
    }
}

/// The value inside a string, where the schema wants something else and the string holds just that.
fn unquoted(value: Value, kind: &str) -> Value {
    let Some(text) = value.as_str().filter(|_| kind != "string") else { return value };
    match (kind, serde_json::from_str(text)) {
        ("array" | "object", Ok(inner @ (Value::Array(_) | Value::Object(_))))
        | ("integer" | "number" | "boolean", Ok(inner)) => inner,
        _ => value,
    }
}

fn mend_fields(mut fields: Map<String, Value>, schema: &Value) -> Result<Value, String> {
    let mut mended = Map::new();
    for (name, inner) in properties(schema) {
        let required = requires(schema, name);
        let blank = |value: &Value| value.is_null() || (!required && value == "" && kind(inner) != Some("string"));
        let given = key_for(name, &fields, schema).and_then(|key| fields.shift_remove(&key));
        match given.filter(|value| !blank(value)) {
            Some(value) => _ = mended.insert(name.clone(), mend_value(value, inner, &format!("`{name}`"))?),
            None if required => return Err(format!("`{name}` is missing")),
            None => {}
        }
    }
    mended.extend(fields);
    Ok(Value::Object(mended))
}

/// The key under which a property was given.
fn key_for(name: &str, fields: &Map<String, Value>, schema: &Value) -> Option<String> {
    if fields.contains_key(name) {
        return Some(name.to_owned());
    }
    let aliases = ALIASES.iter().find(|(known, _)| *known == name).map_or(&[][..], |(_, aliases)| aliases);
    let means_name = |key: &str| folded(key) == folded(name) || aliases.contains(&folded(key).as_str());
    fields.keys().find(|key| schema["properties"].get(key).is_none() && means_name(key)).cloned()
}

fn spelled_as_listed(text: String, schema: &Value) -> Value {
    let mut choices = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let listed = choices.clone().find(|choice| *choice == text);
    listed.or_else(|| choices.find(|choice| folded(choice) == folded(&text))).map_or(text.into(), Value::from)
}

pub(crate) fn folded(word: &str) -> String {
    word.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(crate) fn mended(input: Value, name: &str, manual: &Manual) -> Result<Value> {
    mend(input, &manual.schema).map_err(|fault| unfit(fault, name, manual))
}

/// Refuses an input, and shows the right form.
pub(crate) fn unfit(fault: impl Display, name: &str, manual: &Manual) -> ToolError {
    refused(format!("{fault}. Call {}", manual.signature(name)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schema() -> Value {
        json!({"type": "object", "required": ["path"], "properties": {
            "path": {"type": "string"},
            "timeoutMs": {"type": "integer"},
            "patterns": {"type": "array", "items": {"type": "string"}},
            "op": {"type": "string", "enum": ["insert_after"]},
        }})
    }

    #[test]
    fn slips_with_one_meaning_are_mended() {
        let loose = json!({"file_path": 7, "timeout_ms": "50", "pattern": "[ab].rs", "op": "InsertAfter"});
        let clean = json!({"path": "7", "timeoutMs": 50, "patterns": ["[ab].rs"], "op": "insert_after"});
        assert_eq!(mend(loose, &schema()), Ok(clean));
        let quoted = json!(r#"{"path": "a", "timeoutMs": "", "patterns": "[\"x\"]", "op": null}"#);
        assert_eq!(mend(quoted, &schema()), Ok(json!({"path": "a", "patterns": ["x"]})));
    }

    #[test]
    fn other_faults_are_named() {
        assert_eq!(mend(json!({"path": null}), &schema()).unwrap_err(), "`path` is missing");
        let error = mend(json!({"path": "a", "timeoutMs": 1.5}), &schema()).unwrap_err();
        assert_eq!(error, "`timeoutMs` must be a whole number");
        assert!(parse(r#"{"path": "a"#).unwrap_err().contains("mid-JSON"));
    }
}
