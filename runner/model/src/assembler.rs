//! Builds one reply from the chunks of a stream, or from an unstreamed body.

use jeden_contracts::chat::{Reply, Tokens, ToolCall};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::sse::{Decoder, Event};
use crate::{Dialect, Failure, FailureKind, MAX_ANSWER_BYTES, MAX_CALLS_PER_ANSWER, Progress, refusal};

/// The fields of a message that some provider wants back.
const ECHOED: &[&str] = &["reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "extra_content"];

type Listener<'a> = dyn FnMut(Progress<'_>) + 'a;

pub(crate) struct Assembler {
    dialect: Dialect,
    decoder: Decoder,
    /// Decided by the first byte, since content types are often wrong.
    whole_body: Option<Vec<u8>>,
    started: bool,
    call_indexes: Vec<Option<u64>>,
    pub reply: Reply,
    pub model: Option<String>,
    pub usage: Option<Tokens>,
    pub finish_reason: Option<String>,
    /// The bytes of text, reasoning and calls so far.
    pub output_bytes: usize,
    pub done: bool,
}

impl Assembler {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            decoder: Decoder::default(),
            whole_body: None,
            started: false,
            call_indexes: Vec::new(),
            reply: Reply::default(),
            model: None,
            usage: None,
            finish_reason: None,
            output_bytes: 0,
            done: false,
        }
    }

    pub fn feed(&mut self, bytes: &[u8], listener: &mut Listener<'_>) -> Result<(), Failure> {
        if let Some(first) = bytes.trim_ascii_start().first().filter(|_| !self.started) {
            self.started = true;
            self.whole_body = b"{<".contains(first).then(Vec::new);
        }
        match &mut self.whole_body {
            Some(body) if body.len() > MAX_ANSWER_BYTES => Err(answer_too_large()),
            Some(body) => {
                body.extend_from_slice(bytes);
                Ok(())
            }
            None => self.decoder.feed(bytes)?.iter().try_for_each(|event| self.event(event, listener)),
        }
    }

    /// The body has ended.
    pub fn end(&mut self, listener: &mut Listener<'_>) -> Result<(), Failure> {
        if let Some(data) = self.whole_body.take() {
            if data.trim_ascii_start().starts_with(b"<") {
                let fix = format!("Check {}: it should be the API's address", self.dialect.url_variable());
                return Err(Failure::new(FailureKind::Setup, "the endpoint answered with a web page").with_fix(fix));
            }
            self.event(&Event { data, is_error: false }, listener)?;
            self.done = true;
        }
        self.decoder.finish().map_or(Ok(()), |event| self.event(&event, listener))
    }

    /// Whether the provider said that the answer is over. The gateway signals a failure by leaving out `[DONE]`.
    pub fn is_whole(&self) -> bool {
        self.done || (self.finish_reason.is_some() && self.dialect == Dialect::Compatible)
    }

    /// Checks that what has arrived is an answer that may be acted on.
    pub fn settle(&mut self) -> Result<(), Failure> {
        let calls = &mut self.reply.tool_calls;
        let nothing = calls.is_empty() && self.reply.content.trim().is_empty();
        let half_a_call = calls.iter().any(|call| stops_early(&call.arguments));
        for call in calls.iter_mut().filter(|call| call.arguments.trim().is_empty()) {
            call.arguments = "{}".to_owned();
        }
        match self.finish_reason.as_deref() {
            _ if !self.is_whole() => Err(Failure::transient("the stream ended before the answer did")),
            None if nothing || half_a_call => Err(Failure::transient("the stream ended without a whole answer")),
            Some(reason @ ("error" | "abort" | "insufficient_system_resource")) => {
                Err(Failure::transient(format!("the endpoint gave up in mid-answer ({reason})")))
            }
            Some("content_filter") => {
                Err(Failure::new(FailureKind::ModelUnavailable, "the provider's content filter stopped the answer")
                    .with_fix("Reword the request, or choose another model with --model"))
            }
            _ => Ok(()),
        }
    }

    fn event(&mut self, event: &Event, listener: &mut Listener<'_>) -> Result<(), Failure> {
        let data = event.data.trim_ascii();
        self.done |= data == b"[DONE]";
        if self.done {
            return Ok(());
        }
        let chunk: Value = match serde_json::from_slice(data) {
            Ok(chunk) => chunk,
            Err(_) if event.is_error => String::from_utf8_lossy(data).into(),
            Err(error) => return Err(Failure::transient(format!("the endpoint sent unreadable JSON ({error})"))),
        };
        if let Some(usage) = tokens(&chunk["usage"]) {
            self.usage = Some(usage);
        }
        let choice = &chunk["choices"][0];
        let reported = [&chunk["error"], &choice["error"]].into_iter().find(|error| is_said(error));
        if let Some(error) = reported.or((event.is_error || chunk["object"] == "error").then_some(&chunk)) {
            return Err(refusal::from_stream(error, self.dialect));
        }
        if let Some(model) = text(&chunk["model"]).filter(|_| self.model.is_none()) {
            self.model = Some(model.to_owned());
        }
        if let Some(reason) = text(&choice["finish_reason"]) {
            self.finish_reason = Some(reason.to_lowercase());
        }
        self.delta(if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] }, listener);
        if self.reply.tool_calls.len() > MAX_CALLS_PER_ANSWER {
            return Err(Failure::too_large("the number of tool calls in one answer", MAX_CALLS_PER_ANSWER));
        }
        if self.output_bytes > MAX_ANSWER_BYTES { Err(answer_too_large()) } else { Ok(()) }
    }

    fn delta(&mut self, delta: &Value, listener: &mut Listener<'_>) {
        if let Some(thought) = text(&delta["reasoning_content"]).or(text(&delta["reasoning"])) {
            listener(Progress::Reasoning(thought));
        }
        for &name in ECHOED.iter().filter(|&&name| !delta[name].is_null()) {
            self.output_bytes += delta[name].as_str().map_or_else(|| delta[name].to_string().len(), str::len);
            merge(self.reply.provider_fields.entry(name).or_insert(Value::Null), &delta[name]);
        }
        let parts = delta["content"].as_array().into_iter().flatten().map(|part| &part["text"]);
        for piece in parts.chain([&delta["content"], &delta["refusal"]]).filter_map(text) {
            self.output_bytes += piece.len();
            self.reply.content.push_str(piece);
            listener(Progress::Text(piece));
        }
        for entry in delta["tool_calls"].as_array().into_iter().flatten().filter_map(Value::as_object) {
            self.call_delta(entry);
        }
    }

    fn call_delta(&mut self, entry: &Map<String, Value>) {
        let field = |name: &str| entry.get(name).unwrap_or(&Value::Null);
        let (id, name) = (text(field("id")), text(&field("function")["name"]));
        let arguments = match &field("function")["arguments"] {
            Value::Null => String::new(),
            Value::String(piece) => piece.clone(),
            whole => whole.to_string(),
        };
        let index = field("index").as_u64();
        let position = self.continued_call(index, id, name, &arguments).unwrap_or_else(|| {
            self.call_indexes.push(index);
            self.reply.tool_calls.push(ToolCall::default());
            self.call_indexes.len() - 1
        });
        let call = &mut self.reply.tool_calls[position];
        if let Some(id) = id.filter(|_| call.id.is_empty()) {
            call.id = id.to_owned();
        }
        if let Some(piece) = name.filter(|piece| *piece != call.name) {
            self.output_bytes += piece.len();
            call.name.push_str(piece);
        }
        // Some servers open a call with `{}` and then stream its real input.
        if call.arguments == "{}" && arguments.starts_with('{') {
            call.arguments.clear();
        }
        self.output_bytes += arguments.len();
        call.arguments.push_str(&arguments);
        for (key, value) in entry {
            if !["index", "id", "type", "function"].contains(&key.as_str()) && !value.is_null() {
                self.output_bytes += value.to_string().len();
                call.provider_fields.insert(key.clone(), value.clone());
            }
        }
    }

    /// The call that a fragment belongs to. Indexes alone do not tell: some servers give every call index 0.
    fn continued_call(&self, index: Option<u64>, id: Option<&str>, name: Option<&str>, piece: &str) -> Option<usize> {
        let calls = &self.reply.tool_calls;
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

fn answer_too_large() -> Failure {
    Failure::too_large("the answer", format_args!("{} MiB", MAX_ANSWER_BYTES >> 20))
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn is_said(error: &Value) -> bool {
    text(error).is_some() || error.as_object().is_some_and(|fields| !fields.is_empty())
}

fn is_json(text: &str) -> bool {
    text.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn stops_early(text: &str) -> bool {
    !text.trim().is_empty() && serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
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

/// Counts that are all zero are a placeholder, not a report.
fn tokens(usage: &Value) -> Option<Tokens> {
    let count = |pointers: &[&str]| pointers.iter().filter_map(|at| usage.pointer(at)?.as_u64()).max().unwrap_or(0);
    let prompt = count(&["/prompt_tokens", "/input_tokens"]);
    let cache_read_tokens =
        count(&["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/cache_read_input_tokens"]);
    let cache_write_tokens = count(&["/prompt_tokens_details/cache_write_tokens", "/cache_creation_input_tokens"]);
    let tokens = Tokens {
        input_tokens: prompt.saturating_sub(cache_read_tokens).saturating_sub(cache_write_tokens),
        // Gemini bills thinking as output, yet counts it only in the total.
        output_tokens: count(&["/completion_tokens", "/output_tokens"])
            .max(count(&["/total_tokens"]).saturating_sub(prompt)),
        cache_read_tokens,
        cache_write_tokens,
    };
    (tokens.total() > 0).then_some(tokens)
}

#[cfg(test)]
mod properties;
