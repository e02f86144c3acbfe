//! What is done differently for a small model: shorter prompts, fewer choices, and the named files read in advance.
//!
//! Such a model copies whatever is nearest in its prompt and loses its way among tools. None of this changes what the
//! controller accepts, and a call outside these choices is still served.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jeden_contracts::chat::ToolCall;
use jeden_contracts::completion::Completion;
use jeden_contracts::tool::{Grants, ToolOutcome};
use jeden_verifier::place::Places;
use jeden_workspace::Snapshot;
use serde_json::{Value, json};

use crate::grammar::{object, one_of, text, word};

/// Local servers default to 1, at which a small model loses the thread.
pub const TEMPERATURE: f64 = 0.2;

/// A request up to this long is its own criterion, since a small model's rewording is worse than none.
pub const SHORT_REQUEST_BYTES: usize = 300;

/// With more files than this, a path to read is free text.
const MAX_CHOICE_OF_FILES: usize = 64;

pub const INTAKE: &str = r#"Restate the user's request as a task, with a criterion that will be true once it is done.
The kind is "work" if files must change, and "answer" if the user only asks a question.
Answer in JSON: {"tasks":[{"text":TASK,"kind":KIND,"criteria":[CRITERION]}]}"#;

pub const EXECUTOR: &str = r#"You are an expert programmer. Answer with one JSON action. Never change the tests.
To change a file: {"action":"tool","tool":"write_file","input":{"path":"<file name>","content":"<the complete corrected file>"}}
When the work is done: {"action":"final","text":"<what you changed, or your answer>"}"#;

pub const REVIEW: &str = r#"You review finished work. Compare each criterion with the observations, and cite their ids as evidence.
The status is "done" if every criterion is satisfied, else "continue", or "blocked" if only the operator can help. A request is covered if the work does what it asks.
Answer in JSON."#;

/// The executor's tool actions. Each file is offered for reading once, so that reading cannot become a loop.
pub fn actions(unread: &BTreeSet<PathBuf>, grants: &Grants) -> Vec<Value> {
    let action = |tool, input| object([("action", word("tool")), ("tool", word(tool)), ("input", input)]);
    let mut actions = vec![action("write_file", object([("path", text()), ("content", text())]))];
    let path =
        if unread.len() > MAX_CHOICE_OF_FILES { text() } else { one_of(unread.iter().map(|path| path.display())) };
    actions.extend((!unread.is_empty()).then(|| action("read_file", object([("path", path)]))));
    actions.extend(grants.command.then(|| action("run_command", object([("command", text())]))));
    actions
}

/// Reads of the files that the open requests name, as far as they fit in `budget` bytes.
pub fn first_reads(state: &Completion, tree: &Snapshot, mut budget: u64) -> Vec<ToolCall> {
    let named = state
        .open_requests()
        .flat_map(|request| Places::named_in(&request.prompt, &request.workspace).paths().to_vec());
    let mut fits = |size| budget.checked_sub(size).map(|left| budget = left).is_some();
    let files = named.filter(|path| tree.get(path).is_some_and(|entry| fits(entry.size)));
    let read = |path| ToolCall {
        name: "read_file".into(),
        arguments: json!({"path": path}).to_string(),
        ..ToolCall::default()
    };
    files.map(read).collect()
}

/// Shows a file in the very form in which it must be written back. Given plain text, a small model writes JSON into it.
pub fn present(call: &ToolCall, outcome: &mut ToolOutcome) {
    if let ([path], "read_file", Some((_heading, content))) =
        (&outcome.places[..], call.name.as_str(), outcome.text.split_once('\n'))
    {
        outcome.text = json!({"path": path, "content": content}).to_string();
    }
}
