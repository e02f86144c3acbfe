//! `hooks.json`, in jeden's own form or as Claude Code writes it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::event::Event;
use super::hook::{Force, Hook, seconds};
use super::matcher::Matcher;
use crate::extensions::error::ExtensionError;
use crate::extensions::files::Files;

const TIMEOUT: Duration = Duration::from_secs(30);

/// Claude Code's events that have no counterpart here. Any other unknown name is a slip, which must not pass.
const FOREIGN_EVENTS: &str = "ConfigChange CwdChanged Elicitation ElicitationResult FileChanged InstructionsLoaded \
    Notification PermissionDenied PermissionRequest PostCompact PostToolBatch PostToolUseFailure PreCompact SessionEnd \
    Setup StopFailure SubagentStart SubagentStop TaskCompleted TaskCreated TeammateIdle UserPromptExpansion \
    WorktreeCreate WorktreeRemove";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<u32>,
    #[serde(default)]
    hooks: BTreeMap<String, Vec<Entry>>,
    #[serde(rename = "description")]
    _description: Option<String>,
    #[serde(rename = "$schema")]
    _schema: Option<String>,
}

/// A command, or a group of them under one matcher.
#[derive(Deserialize)]
struct Entry {
    matcher: Option<String>,
    r#type: Option<String>,
    r#if: Option<String>,
    command: Option<String>,
    /// With these, `command` is a program and not a shell line.
    args: Option<Vec<String>>,
    shell: Option<String>,
    /// In seconds.
    timeout: Option<f64>,
    #[serde(default)]
    hooks: Vec<Entry>,
}

impl Entry {
    /// The entry itself, unless it is nothing but a group, and then those under it.
    fn commands(&self) -> impl Iterator<Item = &Self> {
        (self.command.is_some() || self.hooks.is_empty()).then_some(self).into_iter().chain(&self.hooks)
    }

    /// The line for `sh -c`.
    fn line(&self, workspace: &Path) -> Option<String> {
        let command = self.command.as_ref().filter(|command| !command.trim().is_empty())?;
        let words = match (&self.args, self.shell.as_deref()) {
            (Some(arguments), _) => {
                let filled = |word: &String| word.replace("${CLAUDE_PROJECT_DIR}", &workspace.to_string_lossy());
                [command].into_iter().chain(arguments).map(filled).collect()
            }
            (None, Some("bash")) => vec!["bash".to_owned(), "-c".to_owned(), command.clone()],
            (None, _) => return Some(command.clone()),
        };
        shlex::try_join(words.iter().map(String::as_str)).ok()
    }

    fn why_unusable(&self, event: Event) -> String {
        match self.r#type.as_deref() {
            Some("command") | None => format!("a {event} hook has no command"),
            Some(kind) => format!("a {event} hook has the type `{kind}`, and only commands can run; remove it"),
        }
    }
}

pub(super) fn load(
    files: &Files<'_>,
    workspace: &Path,
    warnings: &mut Vec<String>,
) -> Result<Vec<Hook>, ExtensionError> {
    let mut hooks = Vec::new();
    for (owner, file, content) in files.read::<File>("hooks.json")? {
        let invalid = |fault: String| ExtensionError::invalid(&file, fault);
        if let Some(version @ 2..) = content.version {
            return Err(invalid(format!("version {version} needs a newer jeden")));
        }
        let mut events = BTreeMap::<Event, _>::new();
        for (name, groups) in &content.hooks {
            if FOREIGN_EVENTS.split(' ').any(|foreign| foreign == name) {
                warnings.push(format!("jeden has no {name} event, so those hooks of {} never run", file.display()));
                continue;
            }
            let event = serde_json::from_value(name.as_str().into()).map_err(|fault| invalid(fault.to_string()))?;
            events.insert(event, groups);
        }
        for (event, groups) in events {
            for (group, entry) in groups.iter().flat_map(|group| group.commands().map(move |entry| (group, entry))) {
                let command = entry.line(workspace).ok_or_else(|| invalid(entry.why_unusable(event)))?;
                hooks.push(Hook {
                    event,
                    matcher: Matcher::new(group.matcher.as_deref().unwrap_or_default()),
                    condition: entry.r#if.clone(),
                    is_copied: content.version.is_none() && entry.r#type.is_some(),
                    name: format!("`{command}`"),
                    command: Ok(command),
                    timeout: seconds(entry.timeout.or(group.timeout)).unwrap_or(TIMEOUT),
                    force: Force::Usual,
                    owner,
                    file: file.clone(),
                });
            }
        }
    }
    Ok(hooks)
}
