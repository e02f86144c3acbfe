//! Commands that run at five points of a session. A hook may add context, replace a tool's input, block, call for a
//! person or end the run; it can grant nothing, and a guard that gave no verdict blocks.

mod answer;
mod around_call;
mod call;
mod event;
mod file;
mod hook;
mod likeness;
mod matcher;
mod tama;
mod translation;

use std::fmt::Write;
use std::path::Path;
use std::sync::OnceLock;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub(crate) use self::event::Event;
use self::hook::{Firing, Hook, Ruling};
use super::error::ExtensionError;
use super::files::{Files, Owner};
use super::sources::{ExtensionSources, SessionFacts};
use crate::setup::Setup;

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
    /// Why a person must approve the call.
    pub question: Option<String>,
    /// For the model.
    pub context: Vec<String>,
}

pub(crate) struct Hooks {
    hooks: Vec<Hook>,
    session: Option<SessionFacts>,
    halt: OnceLock<String>,
}

impl Hooks {
    pub(super) fn load(
        files: &Files<'_>,
        sources: &ExtensionSources,
        workspace: &Path,
        warnings: &mut Vec<String>,
    ) -> Result<Self, ExtensionError> {
        let mut hooks = file::load(files, workspace, warnings)?;
        hooks.extend(tama::load(sources)?);
        Ok(Self { hooks, session: sources.session.clone(), halt: OnceLock::new() })
    }

    /// Why a hook has ended the run, if one has.
    pub fn halt(&self) -> Option<&str> {
        self.halt.get().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.hooks.is_empty()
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
        let (firing, mut verdict) = (Firing { event, subject, setup, cancel }, Verdict::default());
        for hook in self.of(event).filter(|hook| hook.matcher.takes(subject)) {
            let ruling = self.ask(hook, facts.clone(), &firing);
            verdict.context.extend(ruling.context);
            if ruling.objection.is_some() {
                return Verdict { blocked: ruling.objection, ..verdict };
            }
        }
        verdict
    }

    fn of(&self, event: Event) -> impl Iterator<Item = &Hook> {
        self.hooks.iter().filter(move |hook| hook.event == event)
    }

    /// To end the run is to object too.
    fn ask(&self, hook: &Hook, facts: Value, firing: &Firing<'_>) -> Ruling {
        let mut ruling = hook.ask(&self.payload(firing, facts), firing);
        if let Some(reason) = ruling.halt.take() {
            ruling.objection = Some(self.halt.get_or_init(|| reason).clone());
        }
        ruling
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
