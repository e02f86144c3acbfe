//! All that depends on how much a model can take in. There are two profiles, and no stage asks which it has.
//!
//! A profile changes what a model is told and offered, never what the controller accepts.

use jeden_config::contracts::Contract;
use jeden_contracts::chat::ToolCall;
use jeden_contracts::completion::Mode;
use jeden_contracts::tool::{Grants, ToolOutcome};
use jeden_verifier::work::WorkState;
use jeden_workspace::Snapshot;
use serde_json::Value;

pub struct Profile {
    pub temperature: Option<f64>,
    /// The output budget of one call, in a window of so many tokens.
    pub output_tokens: fn(u64) -> u64,
    /// The most bytes of files and output that one prompt shows.
    pub material_bytes: u64,
    /// In an inspection, the project's instructions take one part in so many of the material.
    pub instructions_share: usize,
    /// The most that the executor is shown of how the checks failed before the work.
    pub baseline_output_bytes: usize,
    /// Whether prompts describe the machine, the files and the checks, or hold the work alone.
    pub gives_background: bool,
    /// Whether all tools are listed to a model that writes its calls as JSON.
    pub lists_tools: bool,
    pub earlier_turns: usize,
    pub earlier_turns_heading: &'static str,

    pub intake_prompt: fn(&IntakeFacts<'_>) -> String,
    pub intake_grammar: fn(&IntakeFacts<'_>) -> Value,

    pub executor_prompt: fn(&ExecutorFacts<'_>) -> String,
    /// Follows "Give the final answer again".
    pub final_form: &'static str,
    /// Whether the first claim is held back until something has been done.
    pub acts_before_claiming: bool,
    /// Whether work is taken up again without the steps that came to nothing.
    pub copies_its_mistakes: bool,
    pub guide: fn() -> Box<dyn Guide>,

    pub review_prompt: fn(&ReviewFacts) -> String,
    /// The form of a reason that the review gives.
    pub explanation: fn() -> Value,
    /// Whether each criterion and request gets a reason, or only each task.
    pub explains_every_verdict: bool,
}

impl Profile {
    pub fn background(&self, text: impl FnOnce() -> String) -> String {
        if self.gives_background { text() } else { String::new() }
    }
}

pub struct IntakeFacts<'a> {
    pub request: &'a str,
    /// Whether a criterion may have a command as its check.
    pub may_run: bool,
    /// What a task can be.
    pub kinds: &'a [&'a str],
}

pub struct ExecutorFacts<'a> {
    pub calls_natively: bool,
    pub answers_in_plain_words: bool,
    /// Only a user's turn has one.
    pub task_contract: Option<&'a str>,
    pub contracts: Vec<Contract<'a>>,
    pub hides_code: bool,
    /// Whether the open work lists tests that may change.
    pub may_change_tests: bool,
    pub skills: String,
    /// The user's and the project's.
    pub instructions: String,
}

/// What the review has to decide beside the criteria.
pub struct ReviewFacts {
    pub exam_fails: bool,
    pub has_changed_tests: bool,
    pub has_disputes: bool,
}

/// Steers the executor through one invocation.
pub trait Guide {
    /// Calls that are made in the model's stead, before it is told its work. They may read about `budget` bytes.
    fn first_calls(&mut self, _state: &WorkState, _tree: &Snapshot, _budget: u64) -> Vec<ToolCall> {
        Vec::new()
    }

    /// The forms of what the model may say next, beside the tools that are listed.
    fn answers(&self, situation: &Situation<'_>) -> Vec<Value>;

    /// May edit a tool's result. Returns whether the call counts as doing something.
    fn see(&mut self, _call: &ToolCall, _outcome: &mut ToolOutcome) -> bool {
        true
    }
}

pub struct Situation<'a> {
    pub mode: Mode,
    pub grants: &'a Grants,
    /// Whether any open task is work rather than a question.
    pub has_work: bool,
    pub lacks_a_grant: bool,
    /// False while nothing has been done since a refused claim.
    pub may_claim: bool,
}
