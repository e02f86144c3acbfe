//! One hook: what it concerns, how it is run and how far its answer counts.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use jeden_process::{Command, Ending, Output};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::answer::Answer;
use super::event::Event;
use super::matcher::Matcher;
use crate::extensions::files::Owner;
use crate::processes::readable;
use crate::setup::Setup;

/// How far a hook's answer counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Force {
    /// Status 2 or a `block` decision blocks.
    Usual,
    /// Any failure blocks.
    Strict,
    Advisory,
}

pub(super) struct Hook {
    pub event: Event,
    pub matcher: Matcher,
    /// Its `if`, which narrows the matcher.
    pub condition: Option<String>,
    /// It stands as Claude Code writes hooks, and so expects that agent's names even under a matcher such as `*`.
    pub is_copied: bool,
    /// What messages call it.
    pub name: String,
    /// The shell line, or why there is none that could start.
    pub command: Result<String, String>,
    pub timeout: Duration,
    pub force: Force,
    pub owner: Owner,
    pub file: PathBuf,
}

pub(super) struct Firing<'a> {
    pub event: Event,
    /// What a matcher is held against: a tool's name or a session's source.
    pub subject: &'a str,
    pub setup: &'a Setup,
    pub cancel: &'a CancellationToken,
}

/// A hook's answer, once its force is applied.
#[derive(Default)]
pub(super) struct Ruling {
    pub objection: Option<String>,
    /// Why a person must approve the call.
    pub question: Option<String>,
    /// Why the run must end.
    pub halt: Option<String>,
    pub context: Option<String>,
    /// For the operator: it failed with a complaint, and its status does not block.
    pub warning: Option<String>,
    pub input: Map<String, Value>,
}

impl Hook {
    pub fn ask(&self, payload: &str, firing: &Firing<'_>) -> Ruling {
        let objection = match (&self.command, &self.matcher) {
            (Err(missing), _) => missing.clone(),
            (_, Matcher::Invalid(fault)) => self.broken(&format!("its matcher is no regular expression: {fault}")),
            (Ok(line), _) => match self.run(line, payload, firing) {
                Ok(output) => return self.rule(&output),
                Err(_) if self.force == Force::Advisory => return Ruling::default(),
                Err(fault) => self.broken(&fault),
            },
        };
        Ruling { objection: Some(objection), ..Ruling::default() }
    }

    fn run(&self, line: &str, payload: &str, firing: &Firing<'_>) -> Result<Output, String> {
        let Firing { event, subject, setup, cancel } = firing;
        // A hook's name may be its command line, and that may hold a secret.
        let _span = tracing::debug_span!("hook", %event, file = %self.file.display()).entered();
        let tool = if matches!(event, Event::PreToolUse | Event::PostToolUse) { subject } else { "" };
        let command = if self.is_copied { setup.shell().command(line) } else { Command::shell(line) };
        let command = command.envs([("JEDEN_HOOK_EVENT", &*event.to_string()), ("JEDEN_HOOK_TOOL", tool)]);
        let command = command.env("CLAUDE_PROJECT_DIR", setup.jail.root());
        let command = command.cwd(setup.jail.root()).stdin(payload).timeout(self.timeout).keep(4 << 20);
        let cancelled = || cancel.is_cancelled();
        let output = match self.owner {
            Owner::User => command.default_envs(&setup.environment).run(&cancelled).map_err(|error| error.to_string()),
            Owner::Workspace => setup.sandbox.run(command, &cancelled).map_err(|error| error.to_string()),
        }?;
        match output.ending {
            Ending::Exited(126 | 127) => Err(format!("it could not start: {}", readable(&output.stderr).trim())),
            Ending::TimedOut => Err(format!("it timed out after {} seconds", self.timeout.as_secs_f64())),
            Ending::Exited(_) if output.stdout.omitted > 0 => Err("it printed more than 4 MiB".into()),
            Ending::Exited(_) => Ok(output),
            ending => Err(format!("it {ending}")),
        }
    }

    fn rule(&self, output: &Output) -> Ruling {
        let opening = matches!(self.event, Event::SessionStart | Event::UserPromptSubmit);
        let answer = Answer::read(output);
        let blocks = match self.force {
            Force::Advisory => false,
            Force::Strict => answer.blocks || (!output.success() && !answer.approves),
            Force::Usual => answer.blocks || output.code() == Some(2) || (opening && !output.success()),
        };
        let says = |what: &str| format!("the {} hook {} {what}: {}", self.event, self.name, answer.reason);
        let counts = self.force != Force::Advisory;
        let complaint = readable(&output.stderr).trim().lines().last().map(str::to_owned);
        let has_failed = !output.success() && output.code() != Some(2) && !blocks;
        let warning = complaint.filter(|_| has_failed).map(|complaint| {
            format!("the {} hook {} {}, which blocks nothing: {complaint}", self.event, self.name, output.ending)
        });
        Ruling {
            warning,
            objection: blocks.then(|| says("objects")),
            question: (counts && answer.asks).then(|| says("asks for approval")),
            halt: (counts && answer.halts).then(|| says("has ended the run")),
            context: answer.context.or(answer.plain.filter(|_| opening && output.success())),
            input: answer.input,
        }
    }

    fn broken(&self, fault: &str) -> String {
        let Self { event, name, file, .. } = self;
        format!(
            "the {event} hook {name} has judged nothing, because {fault}. The operator must mend it in {}",
            file.display()
        )
    }
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<17} {}", self.event.to_string(), self.name)?;
        match &self.matcher {
            Matcher::Pattern { anywhere, .. } => write!(f, " on {anywhere}")?,
            Matcher::Invalid(_) => write!(f, " (its matcher is invalid, so it refuses everything)")?,
            Matcher::All => {}
        }
        if self.force == Force::Advisory { write!(f, " (cannot block)") } else { Ok(()) }
    }
}

pub(super) fn seconds(timeout: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(timeout?.min(1e6)).ok().filter(|timeout| !timeout.is_zero())
}
