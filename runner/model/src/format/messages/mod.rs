//! Anthropic's Messages.

mod reader;

use jeden_contracts::chat::{Api, Effort, Image, ToolSpec};
use serde_json::{Map, Value, json};

use super::interface::{Binding, Format, PastReply, Reader, Terms};
use super::parts::{self, Part};
use super::portable::{self, never_blank};
use crate::Service;
use crate::body::Fields;
use crate::message::{CallResult, Prompt};

pub struct Messages;

impl Format for Messages {
    fn api(&self) -> Api {
        Api::Messages
    }

    fn maker(&self) -> Service {
        Service::Anthropic
    }

    /// Servers that follow Anthropic's older clients look only here.
    fn key_header(&self) -> Option<&'static str> {
        Some("x-api-key")
    }

    fn route(&self) -> &'static str {
        "messages"
    }

    /// The list is paged, and this is the largest page.
    fn catalog_route(&self) -> &'static str {
        "models?limit=1000"
    }

    /// This version refuses a temperature, so none is ever sent.
    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2026-10-21")]
    }

    fn list_key(&self) -> &'static str {
        "messages"
    }

    fn binding(&self) -> Binding {
        Binding::Conversation
    }

    fn prompt(&self, prompt: &Prompt) -> Value {
        json!({"role": "user", "content": content(&prompt.text, &prompt.images)})
    }

    fn reply(&self, past: &PastReply<'_>) -> Vec<Value> {
        let blocks: Vec<Value> = parts::of(past).into_iter().map(block).collect();
        vec![json!({"role": "assistant", "content": blocks})]
    }

    fn results(&self, batch: &[CallResult]) -> Vec<Value> {
        let blocks: Vec<Value> = batch.iter().map(tool_result).collect();
        vec![json!({"role": "user", "content": blocks})]
    }

    fn fields(&self, terms: &Terms<'_>) -> Fields {
        let quirks = terms.quirks;
        let cache_control = (!quirks.no_cache_hints).then(|| portable::cache_control(terms.cache_life));
        let mut fields = Fields::default();
        fields.add_some("system", terms.system.map(|text| system(text, cache_control.as_ref())));
        if !terms.tools.is_empty() {
            fields.add("tools", terms.tools.iter().map(tool).collect::<Value>());
        }
        fields.add("max_tokens", terms.max_tokens);
        fields.add_some("thinking", terms.effort.filter(|_| !quirks.no_thinking_switch).map(thinking));
        fields.add_some("output_config", output_config(terms.effort, terms.response_schema));
        fields.add_some("cache_control", cache_control);
        fields.add_some("stream", (!quirks.no_stream).then_some(true));
        fields
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reader::MessagesReader>::default()
    }
}

/// With a mark of its own, the tools and the prompt stay cached through a compaction and into the next review.
fn system(text: &str, cache_control: Option<&Value>) -> Value {
    match cache_control {
        Some(mark) => json!([{"type": "text", "text": never_blank(text), "cache_control": mark}]),
        None => never_blank(text).into(),
    }
}

fn tool(spec: &ToolSpec) -> Value {
    json!({"name": spec.name, "description": spec.description, "input_schema": spec.parameters})
}

fn thinking(effort: Effort) -> Value {
    json!({"type": if effort == Effort::None { "disabled" } else { "adaptive" }})
}

fn output_config(effort: Option<Effort>, schema: Option<&Value>) -> Option<Map<String, Value>> {
    let mut config = Map::new();
    if let Some(effort) = effort {
        // Anthropic's scale begins at `low`.
        let level = if matches!(effort, Effort::None | Effort::Minimal) { Effort::Low } else { effort };
        config.insert("effort".into(), level.as_str().into());
    }
    if let Some(schema) = schema {
        config.insert("format".into(), json!({"type": "json_schema", "schema": schema}));
    }
    (!config.is_empty()).then_some(config)
}

fn content(text: &str, images: &[Image]) -> Value {
    if images.is_empty() {
        return never_blank(text).into();
    }
    let mut blocks = vec![json!({"type": "text", "text": never_blank(text)})];
    for Image { media_type, base64 } in images {
        blocks.push(json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}}));
    }
    blocks.into()
}

fn block(part: Part<'_>) -> Value {
    match part {
        Part::Reasoning(block) => block.clone(),
        Part::Text { text, .. } => json!({"type": "text", "text": text}),
        Part::Call { call, .. } => {
            let input: Map<String, Value> = serde_json::from_str(&call.arguments).unwrap_or_default();
            let (id, name) = (portable::call_id(&call.id), portable::plain_name(&call.name));
            json!({"type": "tool_use", "id": id, "name": name, "input": input})
        }
    }
}

fn tool_result(result: &CallResult) -> Value {
    let (id, content) = (portable::call_id(&result.call_id), content(&result.text, &result.images));
    let mut block = json!({"type": "tool_result", "tool_use_id": id, "content": content});
    if result.failed {
        block["is_error"] = true.into();
    }
    block
}
