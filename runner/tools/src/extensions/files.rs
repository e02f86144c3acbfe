//! The user's extension files and the workspace's.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::error::ExtensionError;
use super::pins::Pins;
use super::sources::ExtensionSources;

/// Whose an extension is. The workspace's run in the sandbox, like any command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    User,
    Workspace,
}

/// The two `.jeden` folders.
pub(super) struct Files<'a> {
    pub own: Option<&'a Path>,
    pub theirs: Option<&'a Pins>,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a ExtensionSources, pins: Option<&'a Pins>) -> Self {
        Self { own: sources.own_folder.as_deref(), theirs: pins.filter(|_| sources.trust_workspace) }
    }

    /// The user's file of that name, then the workspace's.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<(Owner, PathBuf, T)>, ExtensionError> {
        let mut found = Vec::new();
        if let Some(path) = self.own.map(|own| own.join(name)) {
            found.extend(jeden_config::read_json(&path)?.map(|content| (Owner::User, path, content)));
        }
        if let Some((path, text)) = self.theirs.and_then(|pins| pins.get(name)) {
            found.extend(jeden_config::parse_json(&path, text)?.map(|content| (Owner::Workspace, path, content)));
        }
        Ok(found)
    }
}
