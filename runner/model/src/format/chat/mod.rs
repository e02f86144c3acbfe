//! Chat completions, which nearly every server speaks.

mod reader;
mod thinking;

use jeden_contracts::chat::{Api, ToolCall, ToolSpec};
use serde::Serialize;
use serde_json::{Value, json};
use thinking::drop_claudes_thinking;

use super::interface::{Binding, Format, PastReply, Reader, Terms};
use super::portable::{self, never_blank};
use crate::Service;
use crate::body::Fields;
use crate::message::{CallResult, Prompt};
use crate::quirks::Reasoning;

pub struct Chat;

#[derive(Serialize)]
struct Tool<'a> {
    r#type: &'static str,
    function: &'a ToolSpec,
}

impl Format for Chat {
    fn api(&self) -> Api {
        Api::Chat
    }

    fn maker(&self) -> Service {
        Service::OpenAi
    }

    fn route(&self) -> &'static str {
        "chat/completions"
    }

    fn list_key(&self) -> &'static str {
        "messages"
    }

    /// It matters only for Claude behind a router: see [`drop_claudes_thinking`].
    fn binding(&self) -> Binding {
        Binding::Conversation
    }

    fn system(&self, text: &str) -> Option<Value> {
        Some(json!({"role": "system", "content": never_blank(text)}))
    }

    fn prompt(&self, prompt: &Prompt) -> Value {
        let text = never_blank(&prompt.text);
        if prompt.images.is_empty() {
            return json!({"role": "user", "content": text});
        }
        let mut parts = vec![json!({"type": "text", "text": text})];
        for image in &prompt.images {
            parts.push(json!({"type": "image_url", "image_url": {"url": portable::data_url(image)}}));
        }
        json!({"role": "user", "content": parts})
    }

    fn reply(&self, past: &PastReply<'_>) -> Vec<Value> {
        let reply = past.reply;
        let mut message = reply.provider_fields.clone();
        if !past.is_bound_here {
            drop_claudes_thinking(&mut message);
        }
        match past.reasoning {
            Reasoning::Echoed => {}
            Reasoning::Demanded => _ = message.entry("reasoning_content").or_insert("".into()),
            Reasoning::Refused => message.clear(),
        }
        let only_calls = reply.content.trim().is_empty() && !reply.tool_calls.is_empty();
        message.insert("role".into(), "assistant".into());
        message.insert("content".into(), if only_calls { Value::Null } else { never_blank(&reply.content).into() });
        if !reply.tool_calls.is_empty() {
            message.insert("tool_calls".into(), reply.tool_calls.iter().map(tool_call).collect());
        }
        vec![message.into()]
    }

    fn results(&self, batch: &[CallResult]) -> Vec<Value> {
        let mut messages = Vec::new();
        for CallResult { call_id, text, .. } in batch {
            messages.push(json!({"role": "tool", "tool_call_id": call_id, "content": never_blank(text)}));
        }
        messages.extend(portable::images_of(batch).map(|images| self.prompt(&images)));
        messages
    }

    fn fields(&self, terms: &Terms<'_>) -> Fields {
        let quirks = terms.quirks;
        let mut fields = Fields::default();
        if !terms.tools.is_empty() {
            let tools: Vec<_> = terms.tools.iter().map(|function| Tool { r#type: "function", function }).collect();
            fields.add("tools", tools);
        }
        if let Some(schema) = terms.response_schema {
            let format = json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}});
            fields.add("response_format", format);
        }
        let budget_key = if quirks.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
        fields.add(budget_key, terms.max_tokens);
        fields.add_some("temperature", terms.temperature);
        fields.add_some("reasoning_effort", terms.effort);
        if !quirks.no_stream {
            fields.add("stream", true);
            if !quirks.no_stream_options {
                fields.add("stream_options", json!({"include_usage": true}));
            }
        }
        if !quirks.no_cache_hints {
            add_cache_hints(&mut fields, terms);
        }
        fields
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reader::ChatReader>::default()
    }
}

/// Claude is cached only when asked, and a router must send each request of a session to the same provider.
fn add_cache_hints(fields: &mut Fields, terms: &Terms<'_>) {
    let model = terms.model;
    let has_routers_name = model.contains("anthropic/");
    if has_routers_name || model.contains("claude") {
        fields.add("cache_control", portable::cache_control(terms.cache_life));
    }
    if has_routers_name || terms.endpoint.is_openrouter() {
        fields.add_some("session_id", terms.session);
    }
}

fn tool_call(call: &ToolCall) -> Value {
    let mut entry = call.provider_fields.clone();
    entry.insert("id".into(), call.id.as_str().into());
    entry.insert("type".into(), "function".into());
    let (name, arguments) = (portable::dotted_name(&call.name), portable::arguments(call));
    entry.insert("function".into(), json!({"name": name, "arguments": arguments}));
    entry.into()
}
