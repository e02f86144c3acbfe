//! Each answer begins with thinking that is bound to its request, and only what is marked is cached.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Said, chat_call, digest, halves, is_plain, list, only_keys, require, text};
use crate::Request;

const KEYS: &[&str] =
    &["model", "messages", "system", "tools", "max_tokens", "thinking", "output_config", "cache_control", "stream"];

pub fn vet(request: &Request) -> Result<(), String> {
    let (body, turns) = (request.body(), list(&request.body()["messages"]));
    only_keys(body, KEYS)?;
    require(request.headers.contains_key("anthropic-version"), "anthropic-version: header is required")?;
    require(body["max_tokens"].is_u64(), "max_tokens: Field required")?;
    let is_tool = |tool: &Value| is_plain(&tool["name"]) && tool["input_schema"]["type"] == "object";
    require(list(&body["tools"]).iter().all(is_tool), "tools: each needs a plain name and an input_schema")?;
    require(turns.last().is_some_and(|turn| turn["role"] == "user"), "messages: the last must be the user's")?;

    let mut open_calls = Vec::new();
    for (turn, prefix) in turns.iter().zip(prefixes(body)) {
        require(turn["role"] == "user" || turn["role"] == "assistant", "messages: unexpected role")?;
        require(open_calls == ids(turn, "tool_result", "tool_use_id"), "messages: calls and results do not pair up")?;
        open_calls = ids(turn, "tool_use", "id");
        require(!blocks(&turn["content"]).is_empty(), "messages: content must not be empty")?;
        blocks(&turn["content"]).iter().try_for_each(|block| vet_block(block, &prefix))?;
    }
    Ok(())
}

fn vet_block(block: &Value, prefix: &str) -> Result<(), String> {
    match text(&block["type"]) {
        "thinking" => require(
            *block == thinking(prefix),
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
        ),
        "text" => require(!text(&block["text"]).trim().is_empty(), "text content blocks must be non-empty"),
        "tool_use" => {
            let is_call = is_plain(&block["id"]) && is_plain(&block["name"]) && block["input"].is_object();
            require(is_call, "tool_use: needs a plain id, a plain name and an object")
        }
        "image" => require(block["source"]["type"] == "base64", "image.source: Field required"),
        "tool_result" => blocks(&block["content"]).iter().try_for_each(|inner| vet_block(inner, prefix)),
        "redacted_thinking" => Ok(()),
        other => Err(format!("content: unknown type {other}")),
    }
}

/// Reads the longest prefix that is cached, and writes the rest.
pub fn input_usage(body: &Value, cached: &mut HashMap<String, usize>) -> Value {
    let prefixes = prefixes(body);
    let whole = prefixes.last().unwrap();
    let tokens = whole.len() / 4;
    if body.get("cache_control").is_none() {
        return json!({"input_tokens": tokens, "output_tokens": 1});
    }
    let read = prefixes.iter().filter_map(|prefix| cached.get(&digest(prefix)).copied()).max().unwrap_or(0);
    cached.insert(digest(whole), tokens);
    let written = tokens - read;
    json!({"input_tokens": 2, "cache_read_input_tokens": read, "cache_creation_input_tokens": written, "output_tokens": 1})
}

pub fn answer(body: &Value, said: &Said, usage: &Value) -> Vec<Value> {
    let thought = thinking(prefixes(body).last().unwrap());
    let mut blocks = vec![(
        json!({"type": "thinking", "thinking": "", "signature": ""}),
        [
            json!({"type": "thinking_delta", "thinking": thought["thinking"]}),
            json!({"type": "signature_delta", "signature": thought["signature"]}),
        ],
    )];
    if !said.text.is_empty() {
        let deltas = halves(&said.text).map(|piece| json!({"type": "text_delta", "text": piece}));
        blocks.push((json!({"type": "text", "text": ""}), deltas));
    }
    for call in &said.calls {
        let deltas = halves(&call.arguments).map(|piece| json!({"type": "input_json_delta", "partial_json": piece}));
        blocks.push((json!({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}), deltas));
    }

    let message = json!({"id": "msg_1", "model": body["model"], "content": [], "stop_reason": null, "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(deltas.map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = match said.finish_reason.as_deref() {
        None => return events,
        Some("length") => "max_tokens",
        Some("content_filter") => "refusal",
        Some("tool_calls") => "tool_use",
        Some("stop") => "end_turn",
        Some(own_word) => own_word,
    };
    let usage = json!({"input_tokens": null, "cache_read_input_tokens": null, "output_tokens": 10});
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

pub fn as_chat(body: &Value) -> Vec<Value> {
    let mut messages = vec![json!({"role": "system", "content": words(&body["system"])})];
    for turn in list(&body["messages"]) {
        let mut calls = Vec::new();
        let mut results = Vec::new();
        for block in list(&turn["content"]) {
            if block["type"] == "tool_use" {
                calls.push(chat_call(&block["id"], &block["name"], block["input"].to_string().into()));
            } else if block["type"] == "tool_result" {
                let (id, content) = (&block["tool_use_id"], words(&block["content"]));
                results.push(json!({"role": "tool", "tool_call_id": id, "content": content}));
            }
        }
        if results.is_empty() {
            messages.push(json!({"role": turn["role"], "content": words(&turn["content"]), "tool_calls": calls}));
        }
        messages.extend(results);
    }
    messages
}

fn thinking(prefix: &str) -> Value {
    json!({"type": "thinking", "thinking": "Let me see.", "signature": digest(prefix)})
}

/// All that comes before each message, and then the whole request.
fn prefixes(body: &Value) -> Vec<String> {
    let mut prefixes = vec![format!("{}{}{}", body["model"], body["tools"], words(&body["system"]))];
    for turn in list(&body["messages"]) {
        prefixes.push(format!("{}{turn}", prefixes.last().unwrap()));
    }
    prefixes
}

fn blocks(content: &Value) -> Vec<Value> {
    if content.is_string() { vec![json!({"type": "text", "text": content})] } else { list(content).to_vec() }
}

fn words(content: &Value) -> String {
    blocks(content).iter().map(|block| text(&block["text"])).collect()
}

fn ids<'a>(turn: &'a Value, kind: &str, key: &str) -> Vec<&'a Value> {
    list(&turn["content"]).iter().filter(|block| block["type"] == kind).map(|block| &block[key]).collect()
}
