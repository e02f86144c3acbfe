//! Commands that run at five points of a session. A hook may add context, replace a tool's input or block; it can grant
//! nothing, and a guard that gave no verdict blocks.

mod answer;
mod file;
mod hook;
mod tama;

use std::fmt::{self, Write};

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::hook::{Firing, Hook};
use super::{ExtensionError, ExtensionSources, Files, Owner, SessionFacts};
use crate::context::Context;
use crate::registry::Setup;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) enum Event {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    Stop,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A point in a session that the engine announces. The toolbox announces tool calls itself.
#[derive(Debug, Clone, Copy)]
pub enum Moment<'a> {
    /// `source` is `startup`, `resume` or `compact`.
    SessionStart { source: &'a str },
    /// `author` is `user`, or `agent` for a delegated task.
    Prompt { text: &'a str, author: &'a str },
    /// `again` says that a hook has held this turn back before.
    Stop { answer: &'a str, again: bool },
}

/// What the hooks of one event decided.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Why the action may not go ahead.
    pub blocked: Option<String>,
    /// For the model.
    pub context: Vec<String>,
}

pub(crate) struct Hooks {
    hooks: Vec<Hook>,
    session: Option<SessionFacts>,
}

impl Hooks {
    pub(super) fn load(files: &Files<'_>, sources: &ExtensionSources) -> Result<Self, ExtensionError> {
        let mut hooks = file::load(files)?;
        hooks.extend(tama::load(sources)?);
        Ok(Self { hooks, session: sources.session.clone() })
    }

    pub fn announce(&self, moment: Moment<'_>, setup: &Setup, cancel: &CancellationToken) -> Verdict {
        let (event, subject, facts) = match moment {
            Moment::SessionStart { source } => (Event::SessionStart, source, json!({"source": source})),
            Moment::Prompt { text, author } => {
                (Event::UserPromptSubmit, "", json!({"prompt": text, "prompt_author": author}))
            }
            Moment::Stop { answer, again } => {
                (Event::Stop, "", json!({"last_assistant_message": answer, "stop_hook_active": again}))
            }
        };
        self.fire(Firing { event, subject, setup, cancel }, &mut Value::Null, |_| facts.clone())
    }

    /// A hook may change `input`, and the next one sees the change.
    pub fn before_tool(&self, tool: &str, input: &mut Value, setup: &Setup, cancel: &CancellationToken) -> Verdict {
        self.fire(Firing { event: Event::PreToolUse, subject: tool, setup, cancel }, input, |input| call(tool, input))
    }

    /// The context that hooks add to a result. It is too late to block.
    pub fn after_tool(&self, tool: &str, mut input: Value, result: &ToolOutcome, cx: &Context<'_>) -> Vec<String> {
        let firing = Firing { event: Event::PostToolUse, subject: tool, setup: cx.setup, cancel: cx.cancel };
        let facts = |input: &Value| {
            let mut facts = call(tool, input);
            facts["result"] = json!({"ok": result.status == ToolStatus::Ok, "text": result.text});
            facts
        };
        self.fire(firing, &mut input, facts).context
    }

    fn fire(&self, firing: Firing<'_>, input: &mut Value, facts: impl Fn(&Value) -> Value) -> Verdict {
        let mut verdict = Verdict::default();
        for hook in self.hooks.iter().filter(|hook| hook.event == firing.event && hook.concerns(firing.subject)) {
            let answer = hook.ask(&self.payload(&firing, facts(input)), &firing);
            verdict.context.extend(answer.context);
            match (answer.objection, firing.event) {
                (Some(objection), Event::PostToolUse) => verdict.context.push(objection),
                (Some(objection), _) => return Verdict { blocked: Some(objection), ..verdict },
                (None, _) => {}
            }
            if let (Some(fields), Event::PreToolUse) = (input.as_object_mut(), firing.event) {
                fields.extend(answer.input);
            }
        }
        verdict
    }

    fn payload(&self, firing: &Firing<'_>, mut facts: Value) -> String {
        facts["event"] = firing.event.to_string().into();
        facts["hook_event_name"] = facts["event"].clone();
        facts["cwd"] = firing.setup.jail.root().to_string_lossy().into();
        facts["session_id"] = self.session.as_ref().map(|session| session.id.as_str()).into();
        facts["transcript_path"] = self.session.as_ref().map(|session| session.transcript.to_string_lossy()).into();
        format!("{facts}\n")
    }

    /// What `/hooks` shows.
    pub fn listing(&self) -> String {
        let mut text = String::new();
        for hooks in self.hooks.chunk_by(|a, b| a.file == b.file) {
            let condition = if hooks[0].owner == Owner::Workspace { " (only under --allow-command)" } else { "" };
            let _ = writeln!(text, "{}{condition}", hooks[0].file.display());
            hooks.iter().for_each(|hook| _ = writeln!(text, "  {hook}"));
        }
        let missing: Vec<_> = self.hooks.iter().filter_map(|hook| hook.command.as_ref().err()).collect();
        if !missing.is_empty() {
            text.push_str("\nRegistrations with no executable here\n");
            missing.iter().for_each(|why| _ = writeln!(text, "  {why}"));
        }
        if text.is_empty() { "No hooks are registered.".into() } else { text.trim_end().to_owned() }
    }
}

fn call(tool: &str, input: &Value) -> Value {
    json!({"tool": tool, "tool_name": tool, "input": input, "tool_input": input})
}
