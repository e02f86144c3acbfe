//! Each answer begins with reasoning that only its model can decrypt, and nothing is stored.

use serde_json::{Value, json};

use super::{Said, chat_call, halves, is_plain, list, only_keys, require, text};

const KEYS: &[&str] = &[
    "model",
    "input",
    "instructions",
    "tools",
    "text",
    "max_output_tokens",
    "temperature",
    "reasoning",
    "store",
    "include",
    "prompt_cache_key",
    "stream",
];

pub fn vet(body: &Value) -> Result<(), String> {
    only_keys(body, KEYS)?;
    require(body["store"] == false, "this account allows no stored responses")?;
    let is_tool = |tool: &Value| is_plain(&tool["name"]) && tool["strict"] == false;
    require(list(&body["tools"]).iter().all(is_tool), "tools: each needs a plain name, and is strict unless it says")?;
    let items = list(&body["input"]);
    let ids = |kind: &str| items.iter().filter(|item| item["type"] == kind).map(|item| &item["call_id"]).collect();
    let (asked, answered): (Vec<_>, Vec<_>) = (ids("function_call"), ids("function_call_output"));
    require(asked == answered && asked.into_iter().all(is_plain), "input: calls and outputs do not pair up")?;

    for (position, item) in items.iter().enumerate() {
        if item["type"] == "reasoning" {
            require(item["encrypted_content"] == seal(body), "The encrypted content could not be verified.")?;
            let is_followed = items.get(position + 1).is_some_and(|next| next["id"].is_string());
            require(is_followed, "An item of type 'reasoning' was provided without its required following item.")?;
        } else if let Some(number) = text(&item["id"]).split('_').nth(1) {
            let has_reasoning = items[..position].iter().any(|earlier| earlier["id"] == format!("rs_{number}"));
            require(has_reasoning, "An item was provided without its required 'reasoning' item.")?;
        }
    }
    Ok(())
}

pub fn answer(body: &Value, said: &Said, number: usize) -> Vec<Value> {
    let response = |status: &str| json!({"id": format!("resp_{number}"), "model": body["model"], "status": status});
    let mut events = vec![json!({"type": "response.created", "response": response("in_progress")})];
    let mut add = |item: Value, delta_type: &str, pieces: [&str; 2]| {
        let begun = json!({"type": item["type"], "id": item["id"], "encrypted_content": "not yet"});
        events.push(json!({"type": "response.output_item.added", "item": begun}));
        events.extend(pieces.map(|piece| json!({"type": format!("response.{delta_type}.delta"), "delta": piece})));
        events.push(json!({"type": "response.output_item.done", "item": item}));
    };
    let summary = json!([{"type": "summary_text", "text": "Let me see."}]);
    let id = format!("rs_{number}");
    let reasoning = json!({"type": "reasoning", "id": id, "summary": summary, "encrypted_content": seal(body)});
    add(reasoning, "reasoning_summary_text", halves("Let me see."));
    if !said.text.is_empty() {
        let phase = if said.calls.is_empty() { "final_answer" } else { "commentary" };
        let (id, content) = (format!("msg_{number}"), json!([{"type": "output_text", "text": said.text}]));
        let message = json!({"type": "message", "id": id, "role": "assistant", "phase": phase, "content": content});
        add(message, "output_text", halves(&said.text));
    }
    for (index, super::Call { id, name, arguments }) in said.calls.iter().enumerate() {
        let item_id = format!("fc_{number}_{index}");
        let item = json!({"type": "function_call", "id": item_id, "call_id": id, "name": name, "arguments": arguments});
        add(item, "function_call_arguments", halves(arguments));
    }

    let (status, reason) = match said.finish_reason.as_deref() {
        None => return events,
        Some("length") => ("incomplete", Some("max_output_tokens")),
        Some("content_filter") => ("incomplete", Some("content_filter")),
        Some(_) => ("completed", None),
    };
    let mut ended = response(status);
    ended["incomplete_details"] = reason.map(|reason| json!({"reason": reason})).into();
    let cached = json!({"cached_tokens": 70, "cache_write_tokens": 20});
    ended["usage"] = json!({"input_tokens": 100, "input_tokens_details": cached, "output_tokens": 10});
    events.push(json!({"type": format!("response.{status}"), "response": ended}));
    events
}

pub fn as_chat(body: &Value) -> Vec<Value> {
    let mut messages = vec![json!({"role": "system", "content": text(&body["instructions"])})];
    for item in list(&body["input"]) {
        match text(&item["type"]) {
            "message" => messages.push(json!({"role": item["role"], "content": item["content"], "tool_calls": []})),
            "function_call" => {
                if messages.last().is_none_or(|last| last["role"] != "assistant") {
                    messages.push(json!({"role": "assistant", "tool_calls": []}));
                }
                let calls = messages.last_mut().unwrap()["tool_calls"].as_array_mut().unwrap();
                calls.push(chat_call(&item["call_id"], &item["name"], item["arguments"].clone()));
            }
            "function_call_output" => {
                messages.push(json!({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]}));
            }
            _ => {}
        }
    }
    messages
}

fn seal(body: &Value) -> String {
    format!("sealed by {}", text(&body["model"]))
}
