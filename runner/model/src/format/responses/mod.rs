//! OpenAI's Responses, used without its storage: each request holds the whole conversation.

mod reader;

use jeden_contracts::chat::{Api, ToolSpec};
use serde_json::{Value, json};

use super::interface::{Binding, Format, PastReply, Reader, Terms};
use super::parts::{self, Part};
use super::portable::{self, never_blank};
use crate::Service;
use crate::body::Fields;
use crate::message::{CallResult, Prompt};

pub struct Responses;

impl Format for Responses {
    fn api(&self) -> Api {
        Api::Responses
    }

    fn maker(&self) -> Service {
        Service::OpenAi
    }

    fn route(&self) -> &'static str {
        "responses"
    }

    fn list_key(&self) -> &'static str {
        "input"
    }

    fn binding(&self) -> Binding {
        Binding::Model
    }

    fn prompt(&self, prompt: &Prompt) -> Value {
        let mut content = vec![json!({"type": "input_text", "text": never_blank(&prompt.text)})];
        for image in &prompt.images {
            content.push(json!({"type": "input_image", "image_url": portable::data_url(image), "detail": "auto"}));
        }
        json!({"type": "message", "role": "user", "content": content})
    }

    fn reply(&self, past: &PastReply<'_>) -> Vec<Value> {
        parts::of(past).into_iter().map(item).collect()
    }

    /// OpenAI takes images inside a result, but local servers take only text there.
    fn results(&self, batch: &[CallResult]) -> Vec<Value> {
        let mut items = Vec::new();
        for CallResult { call_id, text, .. } in batch {
            let call_id = portable::call_id(call_id);
            items.push(json!({"type": "function_call_output", "call_id": call_id, "output": never_blank(text)}));
        }
        items.extend(portable::images_of(batch).map(|images| self.prompt(&images)));
        items
    }

    fn fields(&self, terms: &Terms<'_>) -> Fields {
        let quirks = terms.quirks;
        let mut fields = Fields::default();
        fields.add_some("instructions", terms.system);
        if !terms.tools.is_empty() {
            fields.add("tools", terms.tools.iter().map(tool).collect::<Value>());
        }
        if let Some(schema) = terms.response_schema {
            let format = json!({"type": "json_schema", "name": "answer", "schema": schema, "strict": false});
            fields.add("text", json!({"format": format}));
        }
        fields.add("max_output_tokens", terms.max_tokens);
        fields.add_some("temperature", terms.temperature);
        fields.add_some("reasoning", terms.effort.map(|effort| json!({"effort": effort})));
        fields.add("store", false);
        fields.add_some("include", (!quirks.no_include).then_some(["reasoning.encrypted_content"]));
        fields.add_some("prompt_cache_key", terms.session.filter(|_| !quirks.no_cache_hints));
        fields.add_some("stream", (!quirks.no_stream).then_some(true));
        fields
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reader::ResponsesReader>::default()
    }
}

/// Left unsaid, `strict` would make every optional parameter a required one.
fn tool(ToolSpec { name, description, parameters }: &ToolSpec) -> Value {
    json!({"type": "function", "name": name, "description": description, "parameters": parameters, "strict": false})
}

fn item(part: Part<'_>) -> Value {
    match part {
        Part::Reasoning(item) => item.clone(),
        Part::Text { text, id, phase } => {
            let mut message = assistant_message(text, id);
            if let Some(phase) = phase {
                message["phase"] = phase.into();
            }
            message
        }
        Part::Call { call, id } => {
            let mut item = json!({
                "type": "function_call",
                "call_id": portable::call_id(&call.id),
                "name": portable::plain_name(&call.name),
                "arguments": portable::arguments(call),
            });
            if let Some(id) = id {
                item["id"] = id.into();
            }
            item
        }
    }
}

/// The long form is that of an output item, and needs its id.
fn assistant_message(text: &str, id: Option<&str>) -> Value {
    let Some(id) = id else { return json!({"type": "message", "role": "assistant", "content": text}) };
    let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
    json!({"type": "message", "id": id, "role": "assistant", "status": "completed", "content": content})
}
