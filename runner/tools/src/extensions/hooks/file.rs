//! `hooks.json`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::Event;
use super::hook::{Force, Hook, Matcher, seconds};
use crate::extensions::{ExtensionError, Files};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<u32>,
    #[serde(default)]
    hooks: BTreeMap<Event, Vec<Entry>>,
    #[serde(rename = "description")]
    _description: Option<String>,
    #[serde(rename = "$schema")]
    _schema: Option<String>,
}

/// A command, or a group of them under one matcher.
#[derive(Deserialize)]
struct Entry {
    matcher: Option<String>,
    command: Option<String>,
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
}

pub(super) fn load(files: &Files<'_>) -> Result<Vec<Hook>, ExtensionError> {
    let mut hooks = Vec::new();
    for (owner, file, content) in files.read::<File>("hooks.json")? {
        if let Some(version @ 2..) = content.version {
            return Err(ExtensionError::invalid(&file, format!("version {version} needs a newer jeden")));
        }
        for (&event, group) in content.hooks.iter().flat_map(|(event, groups)| groups.iter().map(move |g| (event, g))) {
            for entry in group.commands() {
                let command = entry.command.clone().filter(|command| !command.trim().is_empty());
                let command =
                    command.ok_or_else(|| ExtensionError::invalid(&file, format!("a {event} hook has no command")))?;
                hooks.push(Hook {
                    event,
                    matcher: Matcher::new(group.matcher.as_deref().unwrap_or_default()),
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
