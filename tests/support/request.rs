use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::time::Instant;

use serde_json::Value;

use crate::Format;

/// A request as the endpoint received it.
#[derive(Debug)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// The `x-jeden-stage` header.
    pub stage: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub raw: String,
    pub received: Instant,
    /// Which connection carried it, counted from 0.
    pub connection: usize,
    pub(crate) parsed: OnceLock<Value>,
    pub(crate) as_chat: OnceLock<Vec<Value>>,
}

impl Request {
    pub fn body(&self) -> &Value {
        self.parsed.get_or_init(|| serde_json::from_str(&self.raw).expect("a request's body is JSON"))
    }

    pub fn format(&self) -> Format {
        Format::of_path(self.target.split('?').next().unwrap_or_default()).expect("a model call has a format")
    }

    /// Spelled as chat completions, whatever the format.
    pub fn messages(&self) -> &[Value] {
        self.as_chat.get_or_init(|| self.format().as_chat(self.body()))
    }

    pub fn system(&self) -> String {
        self.shown(|role| role == "system").join("\n")
    }

    /// All that the model is shown, its own calls included, but for the system prompt.
    pub fn text(&self) -> String {
        self.shown(|role| role != "system").join("\n")
    }

    /// The last message: a tool's result, a correction or a refusal.
    pub fn last(&self) -> String {
        self.shown(|_| true).pop().unwrap_or_default()
    }

    /// The results of the native tool calls, in order.
    pub fn tool_results(&self) -> Vec<String> {
        self.shown(|role| role == "tool")
    }

    pub fn tool_names(&self) -> Vec<&str> {
        items(&self.body()["tools"]).filter_map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str()).collect()
    }

    /// Every `obs-N` in sight.
    pub fn observations(&self) -> Vec<String> {
        let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok();
        let numbers: BTreeSet<_> = self.text().split("obs-").skip(1).filter_map(number).collect();
        numbers.iter().map(|number| format!("obs-{number}")).collect()
    }

    /// What providers demand: each call has an id of its own, and its result follows before any other message.
    #[track_caller]
    pub fn assert_paired(&self) {
        let mut used = BTreeSet::new();
        let mut messages = self.messages().iter();
        while let Some(message) = messages.next() {
            assert_ne!(message["role"], "tool", "a result without its call: {message}");
            for call in items(&message["tool_calls"]) {
                let id = call["id"].as_str().unwrap_or_default();
                assert!(!id.is_empty() && used.insert(id), "an empty or repeated id: {call}");
                let answered = messages.next().and_then(|result| result["tool_call_id"].as_str());
                assert_eq!(answered, Some(id), "a call without its result: {call}");
            }
        }
    }

    fn shown(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let text = |message: &Value| {
            let parts = items(&message["content"]).map(|part| &part["text"]);
            let inputs = items(&message["tool_calls"]).map(|call| &call["function"]["arguments"]);
            let pieces = [&message["content"]].into_iter().chain(parts).chain(inputs);
            pieces.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
        };
        self.messages().iter().filter(|message| wanted(message["role"].as_str().unwrap())).map(text).collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
