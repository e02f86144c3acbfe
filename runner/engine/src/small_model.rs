//! What is done differently for a small model: shorter prompts, fewer choices, and the named files read in advance.
//!
//! Such a model copies whatever is nearest in its prompt and loses its way among tools. None of this changes what the
//! controller accepts, and a call outside these choices is still served.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jeden_contracts::chat::ToolCall;
use jeden_contracts::completion::{Completion, Request};
use jeden_contracts::tool::{Grants, ToolOutcome};
use jeden_verifier::place::Places;
use jeden_workspace::Snapshot;
use serde_json::{Value, json};

use crate::grammar::{object, one_of, text, word};

/// Local servers default to 1, at which a small model loses the thread.
pub const TEMPERATURE: f64 = 0.2;

/// A request up to this long is its own criterion, since a small model's rewording is worse than none.
pub const SHORT_REQUEST_BYTES: usize = 300;

/// With more files than this, a path is free text.
const MAX_CHOICE_OF_FILES: usize = 64;

pub const INTAKE: &str = r#"Restate the user's request as a task, with a criterion that will be true once it is done.
The kind is "work" if files must change, and "answer" if the user only asks a question.
Answer in JSON: {"tasks":[{"text":TASK,"kind":KIND,"criteria":[CRITERION]}]}"#;

const ACTIONS: &str = r#"To change a file: {"action":"tool","tool":"write_file","input":{"path":PATH,"content":THE_WHOLE_NEW_FILE}}
When the work is done: {"action":"final","text":YOUR_ANSWER}"#;

pub const REVIEW: &str = r#"You review finished work. Compare each criterion with the observations, and cite their ids as evidence.
The status is "done" if every criterion is satisfied, else "continue", or "blocked" if only the operator can help. A request is covered if the work does what it asks.
Answer in JSON."#;

pub fn executor(may_change_tests: bool) -> String {
    let tests =
        if may_change_tests { "Change only the tests that you are told you may." } else { "Never change the tests." };
    format!("You are an expert programmer. Answer with one JSON action. {tests}\n{ACTIONS}")
}

/// One line of prose. Given free text, the model fills it with JSON.
pub fn sentence() -> Value {
    json!({"type": "string", "pattern": "^[A-Za-z0-9][A-Za-z0-9 _,:;()*/+=.-]{0,120}$"})
}

/// The files that the executor is offered.
#[derive(Default)]
pub struct Files {
    /// Empty when any path may be written.
    writable: BTreeSet<PathBuf>,
    /// Each is offered once, so that reading cannot become a loop.
    unread: BTreeSet<PathBuf>,
}

impl Files {
    /// Also gives the reads of the files that the open requests name, as far as they fit in `budget` bytes.
    pub fn of(state: &Completion, tree: &Snapshot, mut budget: u64) -> (Self, Vec<ToolCall>) {
        let named = |request: &Request| Places::named_in(&request.prompt, &request.workspace).paths().to_vec();
        let named: Vec<PathBuf> = state.open_requests().flat_map(named).collect();
        let unread: BTreeSet<_> =
            tree.entries().iter().filter(|entry| !entry.ignored).map(|entry| entry.path.clone()).collect();

        let mut fits = |size| budget.checked_sub(size).map(|left| budget = left).is_some();
        let read = |path| ToolCall {
            name: "read_file".into(),
            arguments: json!({"path": path}).to_string(),
            ..ToolCall::default()
        };
        let reads =
            named.iter().filter(|path| tree.get(path).is_some_and(|entry| fits(entry.size))).map(read).collect();

        let names_only_files = !named.is_empty() && named.iter().all(|path| path.extension().is_some());
        let writable = unread.iter().cloned().chain(named).filter(|_| names_only_files).collect();
        (Self { writable, unread }, reads)
    }

    pub fn actions(&self, grants: &Grants) -> Vec<Value> {
        let action = |tool, input| object([("action", word("tool")), ("tool", word(tool)), ("input", input)]);
        let choice = |paths: &BTreeSet<PathBuf>| match paths.len() {
            1..=MAX_CHOICE_OF_FILES => one_of(paths.iter().map(|path| path.display())),
            _ => text(),
        };
        let mut actions = vec![action("write_file", object([("path", choice(&self.writable)), ("content", text())]))];
        actions
            .extend((!self.unread.is_empty()).then(|| action("read_file", object([("path", choice(&self.unread))]))));
        actions.extend(grants.command.then(|| action("run_command", object([("command", text())]))));
        actions
    }

    /// Shows a file in the very form in which it must be written back. Given plain text, the model writes JSON into it.
    pub fn present(&mut self, call: &ToolCall, outcome: &mut ToolOutcome) {
        if let ([path], "read_file", Some((_heading, content))) =
            (&outcome.places[..], call.name.as_str(), outcome.text.split_once('\n'))
        {
            self.unread.remove(path);
            outcome.text = json!({"path": path, "content": content}).to_string();
        }
    }
}
