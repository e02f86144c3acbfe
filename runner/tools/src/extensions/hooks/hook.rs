//! One hook: what it concerns, how it is run and how far its answer counts.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use jeden_process::{Command, Ending, Output};
use regex::Regex;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::Event;
use super::answer::Answer;
use crate::extensions::Owner;
use crate::registry::Setup;

pub(super) enum Matcher {
    Pattern(Regex),
    Invalid(String),
    All,
}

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
    pub context: Option<String>,
    pub input: Map<String, Value>,
}

impl Hook {
    pub fn concerns(&self, subject: &str) -> bool {
        // A guard on a tool also covers the front door that leads to it.
        let behind = match subject {
            "read" => "read_file",
            "write" => "write_file",
            other => other,
        };
        match &self.matcher {
            Matcher::Pattern(pattern) => subject.is_empty() || pattern.is_match(subject) || pattern.is_match(behind),
            Matcher::Invalid(_) | Matcher::All => true,
        }
    }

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
        let tool = if matches!(event, Event::PreToolUse | Event::PostToolUse) { subject } else { "" };
        let command = Command::shell(line).envs([("JEDEN_HOOK_EVENT", &*event.to_string()), ("JEDEN_HOOK_TOOL", tool)]);
        let command = command.cwd(setup.jail.root()).stdin(payload).timeout(self.timeout).keep(4 << 20);
        let cancelled = || cancel.is_cancelled();
        let output = match self.owner {
            Owner::User => command.default_envs(&setup.environment).run(&cancelled).map_err(|error| error.to_string()),
            Owner::Workspace => setup.sandbox.run(command, &cancelled).map_err(|error| error.to_string()),
        }?;
        match output.ending {
            Ending::Exited(126 | 127) => Err(format!("it could not start: {}", output.stderr.text().trim())),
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
        Ruling {
            objection: blocks.then(|| format!("the {} hook {} objects: {}", self.event, self.name, answer.reason)),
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
            Matcher::Pattern(pattern) => write!(f, " on {pattern}")?,
            Matcher::Invalid(_) => write!(f, " (its matcher is invalid, so it refuses everything)")?,
            Matcher::All => {}
        }
        if self.force == Force::Advisory { write!(f, " (cannot block)") } else { Ok(()) }
    }
}

impl Matcher {
    pub fn new(pattern: &str) -> Self {
        match pattern.trim() {
            "" | "*" => Self::All,
            _ => Regex::new(pattern).map_or_else(|fault| Self::Invalid(fault.to_string()), Self::Pattern),
        }
    }
}

pub(super) fn seconds(timeout: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(timeout?.min(1e6)).ok().filter(|timeout| !timeout.is_zero())
}
