//! Reads the events of a response. Pieces are only shown; the reply is made of the items as they are when done.

use jeden_contracts::chat::{Api, Tokens, ToolCall};
use serde::Deserialize;
use serde_json::Value;

use crate::answer::{Answer, Stop};
use crate::format::interface::{Reader, parse};
use crate::format::parts::Builder;
use crate::{Failure, Listener, MAX_ANSWER_BYTES, Progress};

#[derive(Default)]
pub struct ResponsesReader {
    items: Vec<Value>,
    item_bytes: usize,
    streamed_text: String,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "response.created")]
    Created { response: Response },
    #[serde(rename = "response.output_text.delta", alias = "response.refusal.delta")]
    Text { delta: String },
    #[serde(rename = "response.reasoning_summary_text.delta", alias = "response.reasoning_text.delta")]
    Reasoning { delta: String },
    #[serde(rename = "response.function_call_arguments.delta")]
    Arguments { delta: String },
    #[serde(rename = "response.output_item.done")]
    ItemDone { item: Value },
    #[serde(rename = "response.completed", alias = "response.incomplete", alias = "response.failed")]
    Ended { response: Response },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Response {
    id: Option<String>,
    model: Option<String>,
    status: Option<String>,
    incomplete_details: Option<Incomplete>,
    output: Option<Vec<Value>>,
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    Message {
        id: Option<String>,
        phase: Option<String>,
        content: Option<Vec<Content>>,
    },
    FunctionCall {
        id: Option<String>,
        #[serde(default)]
        call_id: String,
        name: String,
        #[serde(default)]
        arguments: String,
    },
    Reasoning {
        encrypted_content: Option<String>,
        content: Option<Vec<Content>>,
    },
    /// The work of a server's own tools, none of which is ever offered.
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Content {
    text: Option<String>,
    refusal: Option<String>,
}

impl Reader for ResponsesReader {
    fn read(&mut self, event: &Value, answer: &mut Answer, listener: &mut Listener<'_>) -> Result<(), Failure> {
        let is_unstreamed = event.get("type").is_none() && event.get("output").is_some();
        let event = if is_unstreamed { Event::Ended { response: parse(event)? } } else { parse(event)? };
        match event {
            Event::Created { response } => answer.identify(response.id.as_deref(), response.model.as_deref()),
            Event::Text { delta } => {
                answer.output_bytes += delta.len();
                self.streamed_text.push_str(&delta);
                listener(Progress::Text(&delta));
            }
            Event::Reasoning { delta } => {
                answer.output_bytes += delta.len();
                listener(Progress::Reasoning(&delta));
            }
            Event::Arguments { delta } => answer.output_bytes += delta.len(),
            Event::ItemDone { item } => {
                self.item_bytes += item.to_string().len();
                self.items.push(item);
            }
            Event::Ended { response } => self.end(response, answer),
            Event::Other => {}
        }
        if self.item_bytes > MAX_ANSWER_BYTES { Err(Failure::answer_too_large()) } else { Ok(()) }
    }

    fn finish(&mut self, answer: &mut Answer) -> Result<(), Failure> {
        if answer.stop.is_none() {
            return Err(Failure::ended_early());
        }
        let mut reply = Builder::new(Api::Responses);
        let mut lost_reasoning = false;
        for item in std::mem::take(&mut self.items) {
            // An id whose reasoning is not sent back beside it is refused.
            let paired = |id: Option<String>| id.filter(|_| !lost_reasoning);
            match parse(&item)? {
                Item::Message { id, phase, content } => reply.text(&joined(content), paired(id), phase),
                Item::FunctionCall { id, call_id, name, arguments } => {
                    reply.call(ToolCall { id: call_id, name, arguments, ..ToolCall::default() }, paired(id));
                }
                Item::Reasoning { encrypted_content, content } => {
                    // Nothing is stored, so an item that holds only its id would not be found again.
                    if encrypted_content.is_some_and(|sealed| !sealed.is_empty()) || !joined(content).is_empty() {
                        reply.reasoning(item);
                    } else {
                        lost_reasoning = true;
                    }
                }
                Item::Other => {}
            }
        }
        // A message that was cut off may never be marked as done.
        if !reply.has_text() {
            reply.text(&self.streamed_text, None, None);
        }
        answer.reply = reply.build();
        Ok(())
    }
}

impl ResponsesReader {
    fn end(&mut self, response: Response, answer: &mut Answer) {
        answer.identify(response.id.as_deref(), response.model.as_deref());
        answer.count(tokens(&response.usage));
        answer.note_bill(&response.usage);
        answer.stop = Some(stop(&response));
        answer.done = true;
        if let Some(output) = response.output.filter(|output| output.len() > self.items.len()) {
            self.items = output;
        }
    }
}

fn joined(content: Option<Vec<Content>>) -> String {
    content.into_iter().flatten().filter_map(|piece| piece.text.or(piece.refusal)).collect()
}

fn stop(response: &Response) -> Stop {
    let reason = response.incomplete_details.as_ref().and_then(|details| details.reason.as_deref());
    match (response.status.as_deref(), reason) {
        (_, Some("max_output_tokens" | "max_tokens")) => Stop::CutOff,
        (_, Some("content_filter")) => Stop::Filtered,
        (None | Some("completed"), _) => Stop::Finished,
        (Some(status), reason) => Stop::GaveUp(reason.unwrap_or(status).to_owned()),
    }
}

/// OpenAI's count of the input includes what was cached.
fn tokens(usage: &Value) -> Tokens {
    let count = |pointer: &str| usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    let cache_read_tokens = count("/input_tokens_details/cached_tokens");
    let cache_write_tokens = count("/input_tokens_details/cache_write_tokens");
    Tokens {
        input_tokens: count("/input_tokens").saturating_sub(cache_read_tokens).saturating_sub(cache_write_tokens),
        output_tokens: count("/output_tokens"),
        cache_read_tokens,
        cache_write_tokens,
    }
}
