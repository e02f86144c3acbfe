//! Reads the events of a message: blocks that open, grow and close, each under its index.

use std::collections::HashMap;

use jeden_contracts::chat::{Api, ToolCall};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::answer::{Answer, Stop};
use crate::format::interface::{Reader, parse};
use crate::format::parts::Builder;
use crate::{Failure, Listener, Progress};

#[derive(Default)]
pub struct MessagesReader {
    blocks: Vec<Block>,
    /// Where the latest block of each index is. Some servers use one index for several blocks in turn.
    positions: HashMap<usize, usize>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    /// An unstreamed body.
    Message(Message),
    MessageStart {
        message: Message,
    },
    ContentBlockStart {
        index: usize,
        content_block: Value,
    },
    ContentBlockDelta {
        index: usize,
        delta: Delta,
    },
    MessageDelta {
        delta: Ending,
        #[serde(default)]
        usage: Value,
    },
    MessageStop,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    content: Option<Vec<Value>>,
    stop_reason: Option<String>,
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
struct Ending {
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        #[serde(default)]
        text: String,
    },
    Thinking {
        #[serde(default)]
        thinking: String,
        #[serde(default)]
        signature: String,
        #[serde(flatten)]
        other_fields: Map<String, Value>,
    },
    RedactedThinking(Map<String, Value>),
    ToolUse {
        #[serde(default)]
        id: String,
        name: String,
        /// Whole in an unstreamed body, and an empty object in a stream.
        input: Option<Value>,
        #[serde(skip)]
        streamed_input: String,
    },
    /// The work of a server's own tools, none of which is ever offered.
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Delta {
    #[serde(rename = "text_delta")]
    Text { text: String },
    #[serde(rename = "thinking_delta")]
    Thinking { thinking: String },
    #[serde(rename = "signature_delta")]
    Signature { signature: String },
    #[serde(rename = "input_json_delta")]
    Input { partial_json: String },
    #[serde(other)]
    Other,
}

impl Reader for MessagesReader {
    fn read(&mut self, event: &Value, answer: &mut Answer, listener: &mut Listener<'_>) -> Result<(), Failure> {
        match parse(event)? {
            Event::Message(message) | Event::MessageStart { message } => {
                answer.identify(message.id.as_deref(), message.model.as_deref());
                merge_usage(&message.usage, answer);
                answer.stop = stop(message.stop_reason);
                for (index, block) in message.content.iter().flatten().enumerate() {
                    self.open(index, block, answer, listener)?;
                }
            }
            Event::ContentBlockStart { index, content_block } => self.open(index, &content_block, answer, listener)?,
            Event::ContentBlockDelta { index, delta } => self.grow(index, delta, answer, listener)?,
            Event::MessageDelta { delta, usage } => {
                merge_usage(&usage, answer);
                answer.stop = stop(delta.stop_reason).or(answer.stop.take());
            }
            Event::MessageStop => answer.done = true,
            Event::Other => {}
        }
        Ok(())
    }

    fn finish(&mut self, answer: &mut Answer) -> Result<(), Failure> {
        if answer.stop.is_none() {
            return Err(Failure::ended_early());
        }
        let mut reply = Builder::new(Api::Messages);
        for block in self.blocks.drain(..) {
            match block {
                Block::Text { text } => reply.text(&text, None, None),
                Block::Thinking { thinking, signature, other_fields } => {
                    let block = json!({"type": "thinking", "thinking": thinking, "signature": signature});
                    reply.reasoning(with_fields(block, other_fields));
                }
                Block::RedactedThinking(fields) => {
                    reply.reasoning(with_fields(json!({"type": "redacted_thinking"}), fields));
                }
                Block::ToolUse { id, name, input, streamed_input } => {
                    let arguments = match input {
                        Some(whole) if streamed_input.is_empty() => whole.to_string(),
                        _ => streamed_input,
                    };
                    reply.call(ToolCall { id, name, arguments, ..ToolCall::default() }, None);
                }
                Block::Other => {}
            }
        }
        answer.reply = reply.build();
        Ok(())
    }
}

impl MessagesReader {
    fn open(
        &mut self,
        index: usize,
        block: &Value,
        answer: &mut Answer,
        listener: &mut Listener<'_>,
    ) -> Result<(), Failure> {
        answer.output_bytes += block.to_string().len();
        let block = parse(block)?;
        match &block {
            Block::Text { text } if !text.is_empty() => listener(Progress::Text(text)),
            Block::Thinking { thinking, .. } if !thinking.is_empty() => listener(Progress::Reasoning(thinking)),
            _ => {}
        }
        self.positions.insert(index, self.blocks.len());
        self.blocks.push(block);
        Ok(())
    }

    fn grow(
        &mut self,
        index: usize,
        delta: Delta,
        answer: &mut Answer,
        listener: &mut Listener<'_>,
    ) -> Result<(), Failure> {
        let block = self.positions.get(&index).and_then(|position| self.blocks.get_mut(*position));
        let (kept, piece) = match (block, delta) {
            (Some(Block::Text { text }), Delta::Text { text: piece }) => {
                listener(Progress::Text(&piece));
                (text, piece)
            }
            (Some(Block::Thinking { thinking, .. }), Delta::Thinking { thinking: piece }) => {
                listener(Progress::Reasoning(&piece));
                (thinking, piece)
            }
            (Some(Block::Thinking { signature, .. }), Delta::Signature { signature: piece }) => (signature, piece),
            (Some(Block::ToolUse { streamed_input, .. }), Delta::Input { partial_json }) => {
                (streamed_input, partial_json)
            }
            (Some(Block::Other), _) | (_, Delta::Other) => return Ok(()),
            _ => return Err(Failure::transient(format!("the endpoint sent a piece that fits no block {index}"))),
        };
        answer.output_bytes += piece.len();
        kept.push_str(&piece);
        Ok(())
    }
}

fn with_fields(mut block: Value, fields: Map<String, Value>) -> Value {
    for (name, value) in fields {
        block[name] = value;
    }
    block
}

fn stop(reason: Option<String>) -> Option<Stop> {
    Some(match reason?.as_str() {
        "" => return None,
        "max_tokens" => Stop::CutOff,
        "model_context_window_exceeded" => Stop::WindowFull,
        "refusal" => Stop::Filtered,
        "schema_enforcement_failed" => Stop::SchemaUnmet,
        _ => Stop::Finished,
    })
}

/// Later counts are totals, and replace earlier ones. One that is null, absent or zero says nothing new.
fn merge_usage(usage: &Value, answer: &mut Answer) {
    let mut tokens = answer.usage.unwrap_or_default();
    for (pointer, count) in [
        ("/input_tokens", &mut tokens.input_tokens),
        ("/output_tokens", &mut tokens.output_tokens),
        ("/cache_read_input_tokens", &mut tokens.cache_read_tokens),
        ("/cache_creation_input_tokens", &mut tokens.cache_write_tokens),
        ("/cache_creation/ephemeral_1h_input_tokens", &mut answer.hour_cache_tokens),
    ] {
        if let Some(reported @ 1..) = usage.pointer(pointer).and_then(Value::as_u64) {
            *count = reported;
        }
    }
    answer.count(tokens);
    answer.note_bill(usage);
}
