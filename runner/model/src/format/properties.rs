use jeden_contracts::chat::{Reply, ToolCall};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::parts::{self, Builder, Part};
use super::*;
use crate::assembler::Assembler;
use crate::quirks::Reasoning;
use crate::{Failure, FailureKind, Service};

fn read(api: Api, bytes: &[u8], chunk_size: usize) -> Result<Reply, Failure> {
    let mut assembler = Assembler::new(api, Service::OpenAi);
    bytes.chunks(chunk_size).try_for_each(|chunk| assembler.feed(chunk, &mut |_| {}))?;
    assembler.end(&mut |_| {})?;
    assembler.settle()?;
    Ok(Reply { original: None, ..assembler.answer.reply })
}

/// One of the ways in which servers spell a reply.
#[derive(Debug, Clone)]
struct Spelling {
    api: Api,
    piece_size: usize,
    line_end: &'static str,
    index_always_zero: bool,
    keep_alive: bool,
}

impl Spelling {
    /// The stream, and the offset at which its last event of substance begins.
    fn stream(&self, reply: &Reply) -> (Vec<u8>, usize) {
        let (events, ending) = match self.api {
            Api::Chat => (self.chat(reply), json!({"choices": [{"finish_reason": "stop"}]})),
            Api::Messages => {
                (self.messages(reply), json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}))
            }
            Api::Responses => (self.responses(reply), json!({"type": "response.completed", "response": {}})),
        };
        let comment = if self.keep_alive { ": ping\n\n" } else { "" };
        let line = |event: &Value| format!("{comment}data: {event}\n\n").replace('\n', self.line_end);
        let body: String = events.iter().map(line).collect();
        ([body.as_bytes(), line(&ending).as_bytes()].concat(), body.len())
    }

    fn chat(&self, reply: &Reply) -> Vec<Value> {
        let mut deltas: Vec<_> = self.pieces(&reply.content).map(|piece| json!({"content": piece})).collect();
        for (index, call) in reply.tool_calls.iter().enumerate() {
            let index = if self.index_always_zero { 0 } else { index };
            deltas.push(json!({"tool_calls": [{"index": index, "id": call.id, "function": {"name": call.name}}]}));
            for piece in self.pieces(&call.arguments) {
                deltas.push(json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}));
            }
        }
        deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]})).collect()
    }

    fn messages(&self, reply: &Reply) -> Vec<Value> {
        let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
        let delta = |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        let mut events = vec![start(0, json!({"type": "text", "text": ""}))];
        events.extend(self.pieces(&reply.content).map(|text| delta(0, json!({"type": "text_delta", "text": text}))));
        for (call, index) in reply.tool_calls.iter().zip(1..) {
            events.push(start(index, json!({"type": "tool_use", "id": call.id, "name": call.name, "input": {}})));
            for piece in self.pieces(&call.arguments) {
                events.push(delta(index, json!({"type": "input_json_delta", "partial_json": piece})));
            }
        }
        events
    }

    fn responses(&self, reply: &Reply) -> Vec<Value> {
        let done = |item| json!({"type": "response.output_item.done", "item": item});
        let delta = |piece| json!({"type": "response.output_text.delta", "delta": piece});
        let mut events: Vec<_> = self.pieces(&reply.content).map(delta).collect();
        events.push(done(json!({"type": "message", "content": [{"type": "output_text", "text": reply.content}]})));
        for ToolCall { id, name, arguments, .. } in &reply.tool_calls {
            events.push(done(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})));
        }
        events
    }

    fn pieces(&self, text: &str) -> impl Iterator<Item = String> + use<> {
        let letters: Vec<char> = text.chars().collect();
        letters.chunks(self.piece_size).map(String::from_iter).collect::<Vec<_>>().into_iter()
    }
}

fn apis() -> impl Strategy<Value = Api> {
    prop::sample::select(Vec::from_iter(ALL.iter().map(|format| format.api())))
}

fn spellings() -> impl Strategy<Value = Spelling> {
    let line_ends = prop::sample::select(&["\n", "\r\n", "\r"][..]);
    (apis(), 1..12usize, line_ends, any::<bool>(), any::<bool>()).prop_map(
        |(api, piece_size, line_end, index_always_zero, keep_alive)| Spelling {
            api,
            piece_size,
            line_end,
            index_always_zero,
            keep_alive,
        },
    )
}

/// Empty, or more than white space.
fn texts() -> impl Strategy<Value = String> {
    any::<String>().prop_map(|text| if text.trim().is_empty() { String::new() } else { text })
}

fn replies() -> impl Strategy<Value = Reply> {
    (texts(), vec(any::<String>(), 0..4)).prop_map(|(content, inputs)| {
        let call = |(number, input)| ToolCall {
            id: format!("call-{number}"),
            name: "write_file".into(),
            arguments: json!({"content": input}).to_string(),
            ..ToolCall::default()
        };
        Reply { content, tool_calls: inputs.into_iter().enumerate().map(call).collect(), ..Reply::default() }
    })
}

fn texts_of(reply: &Reply) -> Vec<&str> {
    let parts = parts::of(&PastReply { reply, is_bound_here: true, reasoning: Reasoning::Echoed });
    parts.into_iter().filter_map(|part| if let Part::Text { text, .. } = part { Some(text) } else { None }).collect()
}

/// JSON made of the protocol's own keys, in any shape.
fn misshapen_chunks() -> impl Strategy<Value = Value> {
    let keys = "content|tool_calls|function|name|arguments|id|index|type|text|reasoning|reasoning_details";
    let leaf = prop_oneof![Just(Value::Null), any::<u64>().prop_map(Value::from), "[{}a]{0,2}".prop_map(Value::from)];
    let delta = leaf.prop_recursive(4, 32, 4, move |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::from), vec((keys, inner), 0..4).prop_map(Value::from_iter)]
    });
    delta.prop_map(|delta| json!({"choices": [{"delta": delta}], "usage": delta}))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_reply_survives_any_spelling_and_any_split(reply in replies(), spelling in spellings(), size in 1..200usize) {
        prop_assert_eq!(read(spelling.api, &spelling.stream(&reply).0, size).unwrap(), reply);
    }

    #[test]
    fn a_stream_cut_before_its_end_is_no_answer(reply in replies(), spelling in spellings(), cut: prop::sample::Index) {
        let (stream, ending) = spelling.stream(&reply);
        let failure = read(spelling.api, &stream[..cut.index(ending + 1)], 64).unwrap_err();
        prop_assert_eq!(failure.kind, FailureKind::Transient);
    }

    #[test]
    fn noise_is_no_answer(api in apis(), bytes in vec(any::<u8>(), 0..300), size in 1..50usize) {
        prop_assert!(read(api, &bytes, size).is_err());
    }

    #[test]
    fn misshapen_chunks_never_yield_a_call_without_input(chunks in vec(misshapen_chunks(), 0..6)) {
        let stream: String = chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect();
        if let Ok(reply) = read(Api::Chat, (stream + "data: [DONE]").as_bytes(), 64) {
            prop_assert!(reply.tool_calls.iter().all(|call| !call.arguments.is_empty()));
        }
    }

    #[test]
    fn texts_go_back_as_they_came_and_never_with_what_was_redacted(texts in vec("[a-cé][a-cé\n]{0,9}", 1..5)) {
        let mut builder = Builder::new(Api::Responses);
        for text in &texts {
            builder.reasoning(json!({}));
            builder.text(text, None, None);
        }
        let mut reply = builder.build();
        prop_assert_eq!(texts_of(&reply), texts);

        reply.content = reply.content.replace('a', "[REDACTED]");
        let letters = |text: &str| text.replace('\n', "");
        prop_assert_eq!(letters(&texts_of(&reply).concat()).replace("(empty)", ""), letters(&reply.content));
    }
}
