//! Commands that run at five points of a session. A hook may add context, replace a tool's input, block, call for a
//! person or end the run; it can grant nothing, and a guard that gave no verdict blocks.

mod answer;
mod call;
mod file;
mod hook;
mod likeness;
mod matcher;
mod tama;

use std::fmt::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::call::ShownCall;
use self::hook::{Firing, Hook, Ruling};
use self::likeness::Likeness;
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

    /// A hook is asked once for each file of a call. It may change `input`, and the next hook sees the change.
    pub fn before_tool(&self, input: &mut Value, cx: &Context<'_>) -> Verdict {
        let firing = Firing { event: Event::PreToolUse, subject: cx.tool, setup: cx.setup, cancel: cx.cancel };
        let mut verdict = Verdict::default();
        for hook in self.of(firing.event) {
            for likeness in Likeness::of(cx.tool, input, cx) {
                let Some(call) = ShownCall::to(hook, input, &likeness, cx) else { continue };
                let ruling = self.ask(hook, call.facts(), &firing);
                ruling.warning.iter().for_each(|warning| cx.host.warn_once(warning));
                verdict.context.extend(ruling.context);
                verdict.question = verdict.question.or(ruling.question);
                let unfit =
                    |field| format!("the hook {} changes `{field}`, which this call cannot take over", hook.name);
                verdict.blocked = ruling.objection.or_else(|| call.update(input, ruling.input).err().map(unfit));
                if verdict.blocked.is_some() {
                    return verdict;
                }
            }
        }
        verdict
    }

    /// For [`Self::after_tool`]. Once a call has run, it may no longer show which files it concerns.
    pub fn likenesses_for_later(&self, input: &Value, cx: &Context<'_>) -> Vec<Likeness> {
        self.of(Event::PostToolUse).next().map_or_else(Vec::new, |_| Likeness::of(cx.tool, input, cx))
    }

    /// The context that hooks add to a result. It is too late to block.
    pub fn after_tool(
        &self,
        input: &Value,
        likenesses: &[Likeness],
        result: &ToolOutcome,
        cx: &Context<'_>,
    ) -> Vec<String> {
        let firing = Firing { event: Event::PostToolUse, subject: cx.tool, setup: cx.setup, cancel: cx.cancel };
        let mut context = Vec::new();
        for hook in self.of(firing.event) {
            for likeness in likenesses {
                let Some(call) = ShownCall::to(hook, input, likeness, cx) else { continue };
                // The other agent's hooks count on a call that ran, and on a file that is there.
                if call.is_foreign() && (result.status == ToolStatus::Refused || likeness.removes_file) {
                    continue;
                }
                let ruling = self.ask(hook, with_result(call.facts(), likeness, result), &firing);
                ruling.warning.iter().for_each(|warning| cx.host.warn_once(warning));
                context.extend(ruling.context.into_iter().chain(ruling.objection));
            }
        }
        context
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

fn with_result(mut facts: Value, likeness: &Likeness, result: &ToolOutcome) -> Value {
    let is_ok = result.status == ToolStatus::Ok;
    facts["result"] = json!({"ok": is_ok, "text": result.text});
    let mut response = json!({"success": is_ok, "text": result.text});
    if let Some(file) = likeness.field("file_path") {
        response["filePath"] = file.clone();
    }
    if likeness.field("command").is_some() {
        // Our commands print both streams as one, below a line that says how they ended.
        response["stdout"] = result.text.split_once('\n').map_or("", |(_, output)| output).into();
        response["stderr"] = "".into();
        response["interrupted"] = (result.status == ToolStatus::Interrupted).into();
    }
    facts["tool_response"] = response;
    facts
}
