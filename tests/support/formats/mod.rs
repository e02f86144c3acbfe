//! The same scripts in Anthropic's Messages and OpenAI's Responses, each as strict as its provider.
//!
//! A step that streams chat completions is translated. Any other, such as a refusal or [`events`], is sent as it is.

mod messages;
mod responses;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::{Request, Step, http_json, step, stream};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Chat,
    Messages,
    Responses,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Messages, Self::Responses];

    /// As `JEDEN_API` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Messages => "messages",
            Self::Responses => "responses",
        }
    }

    pub(crate) fn of_path(path: &str) -> Option<Self> {
        let routes =
            [("/chat/completions", Self::Chat), ("/messages", Self::Messages), ("/responses", Self::Responses)];
        routes.into_iter().find(|(route, _)| path.ends_with(route)).map(|(_, format)| format)
    }

    /// A request's conversation, spelled as chat completions.
    pub(crate) fn as_chat(self, body: &Value) -> Vec<Value> {
        match self {
            Self::Chat => list(&body["messages"]).to_vec(),
            Self::Messages => messages::as_chat(body),
            Self::Responses => responses::as_chat(body),
        }
    }
}

/// A stream of events that each name their type.
pub fn events(events: impl IntoIterator<Item = Value>) -> Step {
    stream(events.into_iter().map(|event| framed(&event)))
}

/// What a provider remembers between requests.
#[derive(Default)]
pub(crate) struct Provider {
    /// Why requests were refused as malformed.
    pub faults: Vec<String>,
    /// The tokens in each cached prefix, by its digest.
    cached: HashMap<String, usize>,
    answers: usize,
}

impl Provider {
    /// The refusal of a request that the real provider would not take.
    pub fn vet(&mut self, format: Format, request: &Request) -> Option<Step> {
        let fault = match format {
            Format::Chat => None,
            Format::Messages => messages::vet(request).err(),
            Format::Responses => responses::vet(request.body()).err(),
        }?;
        self.faults.push(fault.clone());
        Some(http_json(400, &json!({"type": "error", "error": {"type": "invalid_request_error", "message": fault}})))
    }

    pub fn translated(&mut self, format: Format, request: &Request, scripted: Step) -> Step {
        self.answers += 1;
        match format {
            Format::Chat => scripted,
            Format::Messages => {
                let usage = messages::input_usage(request.body(), &mut self.cached);
                translating(scripted, move |body, said| messages::answer(body, said, &usage))
            }
            Format::Responses => {
                let number = self.answers;
                translating(scripted, move |body, said| responses::answer(body, said, number))
            }
        }
    }
}

fn translating(scripted: Step, spell: impl Fn(&Value, &Said) -> Vec<Value> + Send + Sync + 'static) -> Step {
    step(move |request| {
        let mut response = scripted.play(request);
        if let Some(said) = Said::read(&response.body) {
            response.body = spell(request.body(), &said).iter().map(framed).collect();
        }
        Step::fixed(response)
    })
}

/// What a scripted chat stream says.
#[derive(Default)]
struct Said {
    text: String,
    calls: Vec<Call>,
    /// Absent from a stream that breaks off.
    finish_reason: Option<String>,
}

struct Call {
    id: String,
    name: String,
    arguments: String,
}

impl Said {
    fn read(stream: &str) -> Option<Self> {
        let chunks = stream.lines().filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
        let choices: Vec<Value> = chunks.filter_map(|chunk| chunk.pointer("/choices/0").cloned()).collect();
        let mut said = Self::default();
        for choice in &choices {
            said.text += text(&choice["delta"]["content"]);
            said.finish_reason = choice["finish_reason"].as_str().map(str::to_owned);
            for call in list(&choice["delta"]["tool_calls"]) {
                let [id, name, arguments] = [&call["id"], &call["function"]["name"], &call["function"]["arguments"]];
                said.calls.push(Call {
                    id: text(id).into(),
                    name: text(name).into(),
                    arguments: text(arguments).into(),
                });
            }
        }
        (!choices.is_empty()).then_some(said)
    }
}

fn framed(event: &Value) -> String {
    format!("event: {}\ndata: {event}\n\n", text(&event["type"]))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn digest(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

fn only_keys(body: &Value, known: &[&str]) -> Result<(), String> {
    match body.as_object().unwrap().keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(format!("{key}: Extra inputs are not permitted")),
        None => Ok(()),
    }
}

fn is_plain(name: &Value) -> bool {
    let name = text(name);
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

fn chat_call(id: &Value, name: &Value, arguments: Value) -> Value {
    json!({"id": id, "function": {"name": name, "arguments": arguments}})
}
