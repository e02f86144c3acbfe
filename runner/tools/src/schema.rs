//! A tool's description and input schema, in each form that a model may be shown.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// The conversation's own memory of a file stands in for this input, and small models only invent it.
const ON_REQUEST_ONLY: &str = "expectedSha256";

pub(crate) struct Manual {
    pub description: String,
    /// The whole schema, in which optional inputs are left out of `required`.
    pub schema: Value,
}

impl Manual {
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        let derived = settings.into_generator().into_root_schema_for::<T>().to_value();
        let paragraphs = derived["description"].as_str().unwrap_or_default().split("\n\n");
        let description = paragraphs.map(|text| text.replace('\n', " ")).collect::<Vec<_>>().join("\n");
        let mut schema = plain(&derived, true);
        schema["properties"] = Value::Object(properties(&schema).map(|(k, v)| (k.clone(), v.clone())).collect());
        if let Some(fields) = schema.as_object_mut() {
            fields.shift_remove("description");
        }
        Self { description, schema }
    }

    pub fn summary(&self) -> &str {
        self.description.lines().next().unwrap_or_default()
    }

    /// The schema without its explanations.
    pub fn brief(&self) -> Value {
        plain(&self.schema, false)
    }

    /// Such as `read_file(path, selector?)`.
    pub fn signature(&self, name: &str) -> String {
        format!("{name}({})", fields(&self.brief()))
    }
}

pub(crate) fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

pub(crate) fn requires(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name))
}

/// The type that a schema asks for, null aside.
pub(crate) fn kind(schema: &Value) -> Option<&str> {
    match &schema["type"] {
        Value::Array(kinds) => match kinds.iter().filter(|kind| *kind != "null").collect::<Vec<_>>()[..] {
            [only] => only.as_str(),
            _ => None,
        },
        kind => kind.as_str(),
    }
}

/// Keeps the few keywords that every provider accepts.
fn plain(schema: &Value, explained: bool) -> Value {
    let mut kept = Map::new();
    if let Some(kind) = kind(schema) {
        kept.insert("type".into(), kind.into());
    }
    if let Some(text) = schema["description"].as_str().filter(|_| explained) {
        kept.insert("description".into(), text.replace('\n', " ").into());
    }
    if let Some(choices) = schema["enum"].as_array() {
        kept.insert("enum".into(), choices.iter().filter(|choice| !choice.is_null()).cloned().collect());
    }
    if let Some(items) = schema.get("items") {
        kept.insert("items".into(), plain(items, explained));
    }
    if schema.get("properties").is_some() {
        let shown = properties(schema).filter(|(name, _)| explained || *name != ON_REQUEST_ONLY);
        kept.insert("properties".into(), shown.map(|(name, inner)| (name.clone(), plain(inner, explained))).collect());
        kept.insert("required".into(), schema.get("required").cloned().unwrap_or(json!([])));
        kept.insert("additionalProperties".into(), false.into());
    }
    Value::Object(kept)
}

/// The form that strict validators demand: every property is required, and optional means nullable. They allow no
/// free-form object, so one is asked for as JSON text.
pub(crate) fn strict(mut schema: Value) -> Value {
    if let Some(items) = schema.get_mut("items") {
        *items = strict(items.take());
    }
    if schema.get("properties").is_none() {
        return if kind(&schema) == Some("object") { json!({"type": "string"}) } else { schema };
    }
    let tightened = properties(&schema).map(|(name, inner)| {
        let inner = strict(inner.clone());
        (name.clone(), if requires(&schema, name) { inner } else { nullable(inner) })
    });
    let tightened: Map<String, Value> = tightened.collect();
    schema["required"] = tightened.keys().cloned().collect();
    schema["properties"] = Value::Object(tightened);
    schema
}

fn nullable(mut schema: Value) -> Value {
    schema["type"] = json!([schema["type"], "null"]);
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.push(Value::Null);
    }
    schema
}

fn fields(schema: &Value) -> String {
    let field = |(name, inner): (&String, &Value)| {
        let optional = if requires(schema, name) { "" } else { "?" };
        shape(inner).map_or_else(|| format!("{name}{optional}"), |shape| format!("{name}{optional}: {shape}"))
    };
    properties(schema).map(field).collect::<Vec<_>>().join(", ")
}

/// How a value is written, unless it is a plain one.
fn shape(schema: &Value) -> Option<String> {
    if let Some(choices) = schema["enum"].as_array() {
        return Some(choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("|"));
    }
    match kind(schema)? {
        "array" => Some(format!("[{}]", shape(&schema["items"]).unwrap_or_default())),
        "object" => Some(format!("{{{}}}", fields(schema))),
        _ => None,
    }
}
