use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn read(bytes: &[u8], chunk_size: usize) -> Result<Reply, Failure> {
    let mut assembler = Assembler::new(Dialect::Compatible);
    bytes.chunks(chunk_size).try_for_each(|chunk| assembler.feed(chunk, &mut |_| {}))?;
    assembler.end(&mut |_| {})?;
    assembler.settle()?;
    Ok(assembler.reply)
}

fn pieces(text: &str, size: usize) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(size).map(String::from_iter).collect()
}

/// One of the ways in which servers spell a reply.
#[derive(Debug, Clone)]
struct Spelling {
    piece_size: usize,
    line_end: &'static str,
    index_always_zero: bool,
    keep_alive: bool,
}

impl Spelling {
    /// The stream, and the offset at which its last event of substance begins.
    fn stream(&self, reply: &Reply) -> (Vec<u8>, usize) {
        let mut deltas: Vec<_> =
            pieces(&reply.content, self.piece_size).iter().map(|p| json!({"content": p})).collect();
        for (index, call) in reply.tool_calls.iter().enumerate() {
            let index = if self.index_always_zero { 0 } else { index };
            deltas.push(json!({"tool_calls": [{"index": index, "id": call.id, "function": {"name": call.name}}]}));
            for piece in pieces(&call.arguments, self.piece_size) {
                deltas.push(json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}));
            }
        }
        let comment = if self.keep_alive { ": ping\n\n" } else { "" };
        let event = |choice: Value| format!("{comment}data: {}\n\n", json!({"choices": [choice]}));
        let body: String = deltas.into_iter().map(|delta| event(json!({"delta": delta}))).collect();
        let body = body.replace('\n', self.line_end);
        let ending = (event(json!({"finish_reason": "stop"})) + "data: [DONE]\n\n").replace('\n', self.line_end);
        ([body.as_bytes(), ending.as_bytes()].concat(), body.len())
    }
}

fn spellings() -> impl Strategy<Value = Spelling> {
    (1..12usize, prop::sample::select(&["\n", "\r\n", "\r"][..]), any::<bool>(), any::<bool>()).prop_map(
        |(piece_size, line_end, index_always_zero, keep_alive)| Spelling {
            piece_size,
            line_end,
            index_always_zero,
            keep_alive,
        },
    )
}

fn replies() -> impl Strategy<Value = Reply> {
    (any::<String>(), vec(any::<String>(), 0..4)).prop_map(|(content, inputs)| {
        let call = |(number, input)| ToolCall {
            id: format!("call-{number}"),
            name: "write_file".into(),
            arguments: json!({"content": input}).to_string(),
            ..ToolCall::default()
        };
        Reply { content, tool_calls: inputs.into_iter().enumerate().map(call).collect(), ..Reply::default() }
    })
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
        prop_assert_eq!(read(&spelling.stream(&reply).0, size).unwrap(), reply);
    }

    #[test]
    fn a_stream_cut_before_its_end_is_no_answer(reply in replies(), spelling in spellings(), cut: prop::sample::Index) {
        let (stream, ending) = spelling.stream(&reply);
        let failure = read(&stream[..cut.index(ending + 1)], 64).unwrap_err();
        prop_assert_eq!(failure.kind, FailureKind::Transient);
    }

    #[test]
    fn noise_is_no_answer(bytes in vec(any::<u8>(), 0..300), size in 1..50usize) {
        prop_assert!(read(&bytes, size).is_err());
    }

    #[test]
    fn misshapen_chunks_never_yield_a_call_without_input(chunks in vec(misshapen_chunks(), 0..6)) {
        let stream: String = chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect();
        if let Ok(reply) = read((stream + "data: [DONE]").as_bytes(), 64) {
            prop_assert!(reply.tool_calls.iter().all(|call| !call.arguments.is_empty()));
        }
    }
}
