//! What a scripted model says.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::{Step, delta, ending, step, stream};

/// Message content: a text, or a JSON value.
pub fn say(answer: impl ToString) -> Step {
    stream([delta(json!({"role": "assistant", "content": answer.to_string()})), ending("stop")])
}

/// Content that the output budget cut short.
pub fn cut_off(text: &str) -> Step {
    stream([delta(json!({"role": "assistant", "content": text})), ending("length")])
}

/// The executor's final answer.
pub fn finish(text: &str) -> Step {
    say(json!({"action": "final", "text": text}))
}

/// A final answer with the delivery report that a user's turn needs.
pub fn reported(text: &str) -> Step {
    let part = json!({"status": "not_applicable", "explanation": "Nothing to deliver.", "evidence": []});
    let parts = ["functionality", "diagnostics", "cli", "gui", "documentation", "tests", "delivery"];
    say(json!({"action": "final", "text": text, "report": Value::from_iter(parts.map(|name| (name, part.clone())))}))
}

/// The executor claims success, whatever it did.
pub fn done() -> Step {
    finish("Done, and everything passes.")
}

pub fn blocked(text: &str) -> Step {
    say(json!({"action": "blocked", "text": text}))
}

/// A native tool call, with a fresh id each time that it is played.
pub fn call(tool: &str, input: Value) -> Step {
    calls([(tool, input)])
}

/// Several calls in one answer.
pub fn calls<'a>(batch: impl IntoIterator<Item = (&'a str, Value)>) -> Step {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let functions: Vec<_> =
        batch.into_iter().map(|(tool, input)| json!({"name": tool, "arguments": input.to_string()})).collect();
    step(move |_| {
        let entry = |(index, function)| {
            let id = format!("call_{}", NEXT_ID.fetch_add(1, Ordering::Relaxed));
            json!({"index": index, "id": id, "type": "function", "function": function})
        };
        let entries: Vec<_> = functions.iter().enumerate().map(entry).collect();
        stream([delta(json!({"role": "assistant", "tool_calls": entries})), ending("tool_calls")])
    })
}

/// A tool call as message content, the way of `JEDEN_TOOL_CALLS=json`.
pub fn json_call(tool: &str, input: Value) -> Step {
    say(json!({"action": "tool", "tool": tool, "input": input}))
}

pub fn read(path: &str) -> Step {
    call("read_file", json!({"path": path}))
}

/// Creates a file. To replace one, [`read`] it first.
pub fn write(path: &str, content: &str) -> Step {
    call("write_file", json!({"path": path, "content": content}))
}

pub fn shell(command: &str) -> Step {
    call("run_command", json!({"command": command}))
}

/// Intake's answer: one work task with these criteria, each a text or a `{text, check}` value.
pub fn plan(criteria: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    json!({"tasks": [{"text": "Carry out the request", "kind": "work", "criteria": Value::from_iter(criteria)}]})
}

/// Intake's answer to a question.
pub fn question(criterion: &str) -> Value {
    json!({"tasks": [{"text": "Answer the question", "kind": "answer", "criteria": [criterion]}]})
}

/// A review that accepts every criterion of a session's first request on this evidence.
pub fn approval(plan: &Value, evidence: &[String]) -> Value {
    approval_of(plan, 1, 1, evidence)
}

fn approval_of(plan: &Value, request: usize, first_task: usize, evidence: &[String]) -> Value {
    let criterion = |index| json!({"index": index, "explanation": "Seen.", "satisfied": true, "evidence": evidence});
    let verdict = |(task, number): (&Value, usize)| {
        let criteria: Value = (1..=task["criteria"].as_array().map_or(0, Vec::len)).map(criterion).collect();
        json!({"taskId": format!("t{number}"), "explanation": "All met.", "status": "done", "criteria": criteria})
    };
    json!({
        "tasks": plan["tasks"].as_array().unwrap().iter().zip(first_task..).map(verdict).collect::<Value>(),
        "requests": [{"requestId": format!("r{request}"), "explanation": "Nothing is left out.", "covered": true}],
    })
}

/// The worst reviewer: it accepts everything, and cites every observation that it is shown.
pub fn rubber_stamp(plan: &Value) -> Step {
    rubber_stamp_of(plan, 1, 1)
}

/// The same for a later request of a session, given its number and that of its first task.
pub fn rubber_stamp_of(plan: &Value, request: usize, first_task: usize) -> Step {
    let plan = plan.clone();
    step(move |shown| say(approval_of(&plan, request, first_task, &shown.observations())))
}
