//! The bytes of a request. The conversation comes first, so that each body extends the one before.

use std::convert::Infallible;

use bytes::Bytes;
use serde::Serialize;
use serde_json::{Value, json};

use crate::quirks::{Quirks, Reasoning};
use crate::{BillingTarget, Request};

/// In pieces, so that a conversation of megabytes is sent from where it lies.
#[derive(Default)]
pub(crate) struct Body(pub [Bytes; 3]);

impl Body {
    pub fn len(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }
}

impl From<Body> for reqwest::Body {
    fn from(Body(pieces): Body) -> Self {
        Self::wrap_stream(futures_util::stream::iter(pieces.map(Ok::<_, Infallible>)))
    }
}

pub(crate) fn write_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("wire types have string keys, and a vector takes every write");
}

#[derive(Serialize)]
struct Tool<'a> {
    r#type: &'static str,
    function: &'a jeden_contracts::chat::ToolSpec,
}

pub(crate) fn build(request: &Request<'_>, quirks: &Quirks, billing: Option<&BillingTarget>) -> Body {
    let mut opening = b"{\"model\":".to_vec();
    write_json(&mut opening, &request.model);
    opening.extend_from_slice(b",\"messages\":[");
    let is_rewritten = quirks.no_images || quirks.reasoning != Reasoning::Echoed;
    let messages = if is_rewritten { rewritten_messages(request, quirks) } else { request.history.wire() };
    Body([opening.into(), messages, closing(request, quirks, billing).into()])
}

/// All that follows the last message.
fn closing(request: &Request<'_>, quirks: &Quirks, billing: Option<&BillingTarget>) -> Vec<u8> {
    let mut body = b"]".to_vec();
    if !request.tools.is_empty() {
        let tools: Vec<_> = request.tools.iter().map(|function| Tool { r#type: "function", function }).collect();
        field(&mut body, "tools", &tools);
    }
    if let Some(schema) = quirks.schema(request) {
        let format = json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}});
        field(&mut body, "response_format", &format);
    }
    field(
        &mut body,
        if quirks.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" },
        &request.max_tokens,
    );
    if let Some(temperature) = request.temperature.filter(|_| !quirks.no_temperature) {
        field(&mut body, "temperature", &temperature);
    }
    if !quirks.no_stream {
        field(&mut body, "stream", &true);
        if !quirks.no_stream_options {
            field(&mut body, "stream_options", &json!({"include_usage": true}));
        }
    }
    if let Some(target) = billing {
        field(&mut body, "billingTarget", target);
    }
    body.push(b'}');
    body
}

fn field(body: &mut Vec<u8>, name: &str, value: &impl Serialize) {
    body.push(b',');
    write_json(body, &name);
    body.push(b':');
    write_json(body, value);
}

/// The slow way, for the few models that refuse a conversation as it is kept.
fn rewritten_messages(request: &Request<'_>, quirks: &Quirks) -> Bytes {
    let kept = [b"[", &*request.history.wire(), b"]"].concat();
    let mut messages: Vec<Value> = serde_json::from_slice(&kept).unwrap_or_default();
    for message in messages.iter_mut().filter_map(Value::as_object_mut) {
        if message["role"] == "assistant" {
            match quirks.reasoning {
                Reasoning::Echoed => {}
                Reasoning::Demanded => _ = message.entry("reasoning_content").or_insert("".into()),
                Reasoning::Refused => {
                    message.retain(|key, _| ["role", "content", "tool_calls"].contains(&key.as_str()))
                }
            }
        } else if quirks.no_images && message["content"].is_array() {
            let text = message["content"][0]["text"].as_str().unwrap_or_default();
            message["content"] = format!("{text}\n[left out: this model takes no images]").into();
        }
    }
    messages.iter().map(Value::to_string).collect::<Vec<_>>().join(",").into()
}
