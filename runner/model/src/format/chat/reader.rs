//! Reads the chunks of a chat completion. Every server spells them a little differently, so nothing is typed strictly.

use jeden_contracts::chat::{Api, OriginalForm, Tokens, ToolCall};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::thinking::has_claudes_thinking;
use crate::answer::{Answer, Stop};
use crate::format::interface::Reader;
use crate::{Failure, Listener, Progress};

/// The fields of a message that some provider wants back.
const ECHOED: &[&str] = &["reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "extra_content"];

#[derive(Default)]
pub struct ChatReader {
    /// The index that the server gave each call so far.
    call_indexes: Vec<Option<u64>>,
}

impl Reader for ChatReader {
    fn read(&mut self, chunk: &Value, answer: &mut Answer, listener: &mut Listener<'_>) -> Result<(), Failure> {
        answer.identify(text(&chunk["id"]), text(&chunk["model"]));
        answer.count(tokens(&chunk["usage"]));
        answer.note_bill(&chunk["usage"]);
        let choice = &chunk["choices"][0];
        if let Some(reason) = text(&choice["finish_reason"]) {
            answer.stop = Some(stop(&reason.to_lowercase()));
        }
        self.delta(if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] }, answer, listener);
        Ok(())
    }

    fn finish(&mut self, answer: &mut Answer) -> Result<(), Failure> {
        if has_claudes_thinking(&answer.reply.provider_fields) {
            answer.reply.original = Some(OriginalForm { api: Api::Chat, bound_to: None, parts: Vec::new() });
        }
        Ok(())
    }
}

impl ChatReader {
    fn delta(&mut self, delta: &Value, answer: &mut Answer, listener: &mut Listener<'_>) {
        if let Some(thought) = text(&delta["reasoning_content"]).or(text(&delta["reasoning"])) {
            listener(Progress::Reasoning(thought));
        }
        for &name in ECHOED.iter().filter(|&&name| !delta[name].is_null()) {
            answer.output_bytes += delta[name].as_str().map_or_else(|| delta[name].to_string().len(), str::len);
            merge(answer.reply.provider_fields.entry(name).or_insert(Value::Null), &delta[name]);
        }
        let parts = delta["content"].as_array().into_iter().flatten().map(|part| &part["text"]);
        for piece in parts.chain([&delta["content"], &delta["refusal"]]).filter_map(text) {
            answer.output_bytes += piece.len();
            answer.reply.content.push_str(piece);
            listener(Progress::Text(piece));
        }
        for entry in delta["tool_calls"].as_array().into_iter().flatten().filter_map(Value::as_object) {
            self.call_delta(entry, answer);
        }
    }

    fn call_delta(&mut self, entry: &Map<String, Value>, answer: &mut Answer) {
        let field = |name: &str| entry.get(name).unwrap_or(&Value::Null);
        let (id, name) = (text(field("id")), text(&field("function")["name"]));
        let arguments = match &field("function")["arguments"] {
            Value::Null => String::new(),
            Value::String(piece) => piece.clone(),
            whole => whole.to_string(),
        };
        let index = field("index").as_u64();
        let continued = self.continued_call(&answer.reply.tool_calls, index, id, name, &arguments);
        let position = continued.unwrap_or_else(|| {
            self.call_indexes.push(index);
            answer.reply.tool_calls.push(ToolCall::default());
            self.call_indexes.len() - 1
        });
        let call = &mut answer.reply.tool_calls[position];
        if let Some(id) = id.filter(|_| call.id.is_empty()) {
            call.id = id.to_owned();
        }
        if let Some(piece) = name.filter(|piece| *piece != call.name) {
            answer.output_bytes += piece.len();
            call.name.push_str(piece);
        }
        // Some servers open a call with `{}` and then stream its real input.
        if call.arguments == "{}" && arguments.starts_with('{') {
            call.arguments.clear();
        }
        answer.output_bytes += arguments.len();
        call.arguments.push_str(&arguments);
        for (key, value) in entry {
            if !["index", "id", "type", "function"].contains(&key.as_str()) && !value.is_null() {
                answer.output_bytes += value.to_string().len();
                call.provider_fields.insert(key.clone(), value.clone());
            }
        }
    }

    /// The call that a fragment belongs to. Indexes alone do not tell: some servers give every call index 0.
    fn continued_call(
        &self,
        calls: &[ToolCall],
        index: Option<u64>,
        id: Option<&str>,
        name: Option<&str>,
        piece: &str,
    ) -> Option<usize> {
        let at_index = |position: &usize| index.is_none() || self.call_indexes[*position] == index;
        let mut candidates = (0..calls.len()).rev().filter(at_index);
        let same_id = candidates.clone().find(|&position| Some(calls[position].id.as_str()) == id);
        let position = same_id.or_else(|| candidates.next())?;
        let call = &calls[position];
        let new_id = id.is_some() && same_id.is_none() && !call.id.is_empty();
        let follows_whole_call = || (!piece.is_empty() || id.is_none()) && is_json(&call.arguments);
        let starts_a_call = name.is_some() && (new_id || follows_whole_call());
        (!starts_a_call).then_some(position)
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "length" | "max_tokens" => Stop::CutOff,
        "content_filter" => Stop::Filtered,
        "error" | "abort" | "insufficient_system_resource" => Stop::GaveUp(reason.to_owned()),
        _ => Stop::Finished,
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn is_json(text: &str) -> bool {
    text.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Adds a fragment to a streamed field: text grows, and so does a list's last block while its kind stays the same.
fn merge(kept: &mut Value, fragment: &Value) {
    match (kept, fragment) {
        (Value::String(kept), Value::String(piece)) => kept.push_str(piece),
        (Value::Array(kept), Value::Array(blocks)) => {
            for block in blocks {
                let continues = |last: &&mut Value| {
                    block["data"].is_null() && ["type", "index", "id"].iter().all(|key| last[key] == block[key])
                };
                match (kept.last_mut().filter(continues), block) {
                    (Some(Value::Object(last)), Value::Object(block)) => merge_block(last, block),
                    _ => kept.push(block.clone()),
                }
            }
        }
        (kept, _) => *kept = fragment.clone(),
    }
}

fn merge_block(kept: &mut Map<String, Value>, fragment: &Map<String, Value>) {
    for (key, value) in fragment.iter().filter(|(_, value)| !value.is_null() && *value != "") {
        let field = kept.entry(key).or_insert(Value::Null);
        if ["text", "summary", "thinking"].contains(&key.as_str()) {
            merge(field, value);
        } else {
            *field = value.clone();
        }
    }
}

fn tokens(usage: &Value) -> Tokens {
    let count = |pointers: &[&str]| pointers.iter().filter_map(|at| usage.pointer(at)?.as_u64()).max().unwrap_or(0);
    let prompt = count(&["/prompt_tokens", "/input_tokens"]);
    let cache_read_tokens =
        count(&["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/cache_read_input_tokens"]);
    let cache_write_tokens = count(&["/prompt_tokens_details/cache_write_tokens", "/cache_creation_input_tokens"]);
    Tokens {
        input_tokens: prompt.saturating_sub(cache_read_tokens).saturating_sub(cache_write_tokens),
        // Gemini bills thinking as output, yet counts it only in the total.
        output_tokens: count(&["/completion_tokens", "/output_tokens"])
            .max(count(&["/total_tokens"]).saturating_sub(prompt)),
        cache_read_tokens,
        cache_write_tokens,
    }
}
