//! One stage's conversation, as the model sees it. Each turn is recorded as it is added.

use jeden_config::ToolCalls;
use jeden_contracts::chat::Stage;
use jeden_contracts::event::Event;
use jeden_contracts::tool::ToolStatus;
use jeden_contracts::transcript::{Prompt, Record, ToolResult, Turn};
use jeden_model::{CallResult, History};
use jeden_prompts::grammar;
use jeden_prompts::window::Window;
use jeden_secrets::Redactor;
use jeden_tools::Toolbox;
use serde_json::Value;

use super::stall::Steps;
use crate::frontend::Frontend;
use crate::run::halt::Flow;
use crate::run::state::Run;

const HOW_TO_CALL: &str =
    r#"To use a tool, answer {"action":"tool","tool":NAME,"input":{…}} and wait for its result. Tools:"#;

pub struct Conversation {
    pub stage: Stage,
    pub window: Window,
    pub toolbox: Option<Toolbox>,
    /// The schema of each tool action, where tools are listed in the prompt rather than offered natively.
    pub actions: Vec<Value>,
    pub steps: Steps,
    system: String,
    history: History,
    redactor: Redactor,
    /// By how much the endpoint's last count of the request, tools included, exceeded the estimate.
    uncounted_tokens: u64,
}

impl Conversation {
    pub fn open(run: &mut Run<'_>, stage: Stage, mut system: String, toolbox: Option<Toolbox>) -> Flow<Self> {
        let window = run.kit.runner.window(stage);
        let mut actions = Vec::new();
        let lists_tools = run.kit.runner.settings().tool_calls == ToolCalls::Json && window.profile.lists_tools;
        if let Some(toolbox) = toolbox.as_ref().filter(|_| lists_tools) {
            actions.extend(toolbox.input_schemas().into_iter().map(grammar::tool_action));
            system += &format!("\n{HOW_TO_CALL}\n{}", toolbox.signatures());
        }
        run.kit.reporter.event(Event::Stage { stage });
        run.journal.record(Record::SystemPrompt { stage, content: system.clone() })?;
        let redactor = run.kit.redactor.clone();
        let history = History::new(redactor.redact(&system).into_owned());
        Ok(Self {
            stage,
            window,
            toolbox,
            actions,
            steps: Steps::default(),
            system,
            history,
            redactor,
            uncounted_tokens: 0,
        })
    }

    /// Shows the model these turns, which are recorded already, in place of all others.
    pub fn restart(&mut self, turns: &[Turn]) {
        self.history = History::new(self.redactor.redact(&self.system).into_owned());
        self.uncounted_tokens = 0;
        turns.iter().for_each(|turn| self.show(turn));
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn tokens(&self) -> u64 {
        self.history.estimated_tokens().saturating_add(self.uncounted_tokens)
    }

    /// Takes the endpoint's count of the conversation as it stands.
    pub fn correct_estimate(&mut self, counted_tokens: u64) {
        self.uncounted_tokens = counted_tokens.saturating_sub(self.history.estimated_tokens());
    }

    pub fn is_full(&self) -> bool {
        self.tokens() > self.window.input()
    }

    pub fn tell(&mut self, run: &mut Run<'_>, content: impl Into<String>) -> Flow<()> {
        self.add(run, Turn::Prompt(Prompt { stage: self.stage, content: content.into(), images: Vec::new() }))
    }

    pub fn add(&mut self, run: &mut Run<'_>, turn: Turn) -> Flow<()> {
        self.show(&turn);
        Ok(run.journal.record(turn.into())?)
    }

    /// Adds a turn to the model's copy, which is the only one without secrets.
    fn show(&mut self, turn: &Turn) {
        let redact = |text: &str| self.redactor.redact(text).into_owned();
        match turn {
            Turn::Prompt(Prompt { content, images, .. }) => self.history.add_prompt(redact(content), images.clone()),
            Turn::Reply(reply) => {
                let mut reply = reply.message.clone();
                reply.content = redact(&reply.content);
                for call in &mut reply.tool_calls {
                    call.arguments = redact(&call.arguments);
                }
                self.history.add_reply(reply);
            }
            Turn::ToolResult(ToolResult { inline: true, tool, outcome, .. }) => {
                let text = format!("Result of {tool}:\n{}", redact(&outcome.text));
                self.history.add_prompt(text, outcome.images.clone());
            }
            Turn::ToolResult(ToolResult { call_id, outcome, .. }) => self.history.add_result(CallResult {
                call_id: call_id.clone(),
                text: redact(&outcome.text),
                images: outcome.images.clone(),
                failed: outcome.status != ToolStatus::Ok,
            }),
        }
    }
}
