//! `hooks.json`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::{Event, Force, Hook, Matcher, seconds};
use crate::extensions::{ExtensionError, Files};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<u32>,
    #[serde(default)]
    hooks: BTreeMap<Event, Vec<Entry>>,
    #[serde(rename = "description", alias = "$schema")]
    _description: Option<String>,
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

pub(super) fn load(files: &Files<'_>) -> Result<Vec<Hook>, ExtensionError> {
    let mut hooks = Vec::new();
    for (owner, file, content) in files.read::<File>("hooks.json")? {
        if let Some(version @ 2..) = content.version {
            return Err(ExtensionError::invalid(&file, format!("version {version} needs a newer jeden")));
        }
        for (&event, group) in content.hooks.iter().flat_map(|(event, groups)| groups.iter().map(move |g| (event, g))) {
            for entry in [group].into_iter().filter(|group| group.hooks.is_empty()).chain(&group.hooks) {
                let command = entry.command.clone().filter(|command| !command.trim().is_empty());
                let command =
                    command.ok_or_else(|| ExtensionError::invalid(&file, format!("a {event} hook has no command")))?;
                hooks.push(Hook {
                    event,
                    matcher: Matcher::new(group.matcher.as_deref().unwrap_or_default()),
                    name: format!("`{command}`"),
                    command: Ok(command),
                    timeout: seconds(entry.timeout).unwrap_or(TIMEOUT),
                    force: Force::Usual,
                    owner,
                    file: file.clone(),
                });
            }
        }
    }
    Ok(hooks)
}
