//! The profile of a small model: shorter prompts, fewer choices, and the named files read in advance.
//!
//! Such a model copies whatever is nearest in its prompt and loses its way among tools. A call outside these choices is
//! still served.

use std::collections::BTreeSet;
use std::path::PathBuf;

use askama::Template;
use jeden_config::contracts::Source;
use jeden_contracts::chat::ToolCall;
use jeden_contracts::tool::ToolOutcome;
use jeden_verifier::place::Places;
use jeden_verifier::work::{Request, WorkState};
use jeden_workspace::Snapshot;
use serde_json::{Value, json};

use crate::grammar::{action, final_action, object, one_of, short_text, some, text, word};
use crate::profile::{ExecutorFacts, Guide, IntakeFacts, Profile, ReviewFacts, Situation};

/// A request up to this long is its own criterion, since a small model's rewording is worse than none.
const SHORT_REQUEST_BYTES: usize = 300;
/// With more files than this, a path is free text.
const MAX_CHOICE_OF_FILES: usize = 64;

pub static SMALL: Profile = Profile {
    // Local servers default to 1, at which a small model loses the thread.
    temperature: Some(0.2),
    // It does not reason, and once it has lost the thread it writes until it is stopped.
    output_tokens: |window| (window / 8).min(8192),
    material_bytes: 8000,
    instructions_share: 4,
    // It does better without, and gets the output of each failure later.
    baseline_output_bytes: 0,
    gives_background: false,
    lists_tools: false,
    earlier_turns: 1,
    earlier_turns_heading: "The exchange before this request, which is not to be planned again:",

    intake_prompt: |_| include_str!("../templates/intake_small.txt").trim_end().to_owned(),
    intake_grammar,

    executor_prompt: |facts| ExecutorPrompt { facts }.to_string(),
    final_form: "",
    acts_before_claiming: true,
    copies_its_mistakes: true,
    guide: || Box::new(FewChoices::default()),

    review_prompt: |facts| ReviewPrompt { facts }.to_string(),
    explanation: sentence,
    // Its reasons only repeat its prompt, at a cost.
    explains_every_verdict: false,
};

#[derive(Template)]
#[template(path = "executor_small.txt")]
struct ExecutorPrompt<'a> {
    facts: &'a ExecutorFacts<'a>,
}

#[derive(Template)]
#[template(path = "review_small.txt")]
struct ReviewPrompt<'a> {
    facts: &'a ReviewFacts,
}

fn intake_grammar(facts: &IntakeFacts<'_>) -> Value {
    let request = facts.request.trim();
    let wording = || if request.len() <= SHORT_REQUEST_BYTES { word(request) } else { short_text(200) };
    let task = object([("text", wording()), ("kind", one_of(facts.kinds)), ("criteria", some(wording(), 1))]);
    object([("tasks", some(task, 1))])
}

/// One line of prose. Given free text, the model fills it with JSON.
fn sentence() -> Value {
    json!({"type": "string", "pattern": "^[A-Za-z0-9][A-Za-z0-9 _,:;()*/+=.-]{0,120}$"})
}

#[derive(Default)]
struct FewChoices {
    /// Empty when any path may be written.
    writable: BTreeSet<PathBuf>,
    /// Each is offered once, so that reading cannot become a loop.
    unread: BTreeSet<PathBuf>,
}

impl Guide for FewChoices {
    /// Reads the files that the open requests name.
    fn first_calls(&mut self, state: &WorkState, tree: &Snapshot, mut budget: u64) -> Vec<ToolCall> {
        let named = |request: &Request| Places::named_in(&request.prompt, &request.workspace).paths().to_vec();
        let named: Vec<PathBuf> = state.open_requests().flat_map(named).collect();
        self.unread = tree.entries().iter().filter(|entry| !entry.ignored).map(|entry| entry.path.clone()).collect();
        let names_only_files = !named.is_empty() && named.iter().all(|path| path.extension().is_some());
        if names_only_files {
            self.writable = self.unread.iter().chain(&named).cloned().collect();
        }

        let mut fits = |size| budget.checked_sub(size).map(|left| budget = left).is_some();
        let read = |path| ToolCall {
            name: "read_file".into(),
            arguments: json!({"path": path}).to_string(),
            ..ToolCall::default()
        };
        named.iter().filter(|path| tree.get(path).is_some_and(|entry| fits(entry.size))).map(read).collect()
    }

    fn answers(&self, situation: &Situation<'_>) -> Vec<Value> {
        let call = |tool, input| object([("action", word("tool")), ("tool", word(tool)), ("input", input)]);
        let choice = |paths: &BTreeSet<PathBuf>| match paths.len() {
            1..=MAX_CHOICE_OF_FILES => one_of(paths.iter().map(|path| path.display())),
            _ => text(),
        };
        let prose = if situation.has_work { sentence() } else { short_text(600) };
        let answers = [
            Some(call("write_file", object([("path", choice(&self.writable)), ("content", text())]))),
            (!self.unread.is_empty()).then(|| call("read_file", object([("path", choice(&self.unread))]))),
            situation.grants.command.then(|| call("run_command", object([("command", text())]))),
            situation.lacks_a_grant.then(|| action("blocked", prose.clone())),
            situation.may_claim.then(|| final_action(situation.mode, &prose)),
        ];
        answers.into_iter().flatten().collect()
    }

    /// Shows a file in the very form in which it must be written back. Given plain text, the model writes JSON into it.
    fn see(&mut self, call: &ToolCall, outcome: &mut ToolOutcome) -> bool {
        if let ([path], "read_file", Some((_heading, content))) =
            (&outcome.places[..], call.name.as_str(), outcome.text.split_once('\n'))
        {
            self.unread.remove(path);
            outcome.text = json!({"path": path, "content": content}).to_string();
        }
        // A read is not enough: the model would read one file and claim again.
        outcome.places.is_empty() || outcome.diff.is_some()
    }
}
