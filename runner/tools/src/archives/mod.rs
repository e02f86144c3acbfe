//! Zip and tar archives. Nothing is ever unpacked to disk.

mod archive;
mod store;
mod tar;
mod zip;

use std::io;
use std::path::{Component, Path};

use jeden_contracts::Digest;
use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Deserialize;

use self::archive::Archive;
pub(crate) use self::archive::Format;
#[cfg(feature = "documents")]
pub(crate) use self::store::inflate;
use crate::context::Context;
use crate::error::{Result, ToolError, failed, refused};
use crate::files::{Change, FILE_LIMIT, Mutation, Selector, Target, Text, restore_secrets};
use crate::outcome::opened;
use crate::tool::{Effect, Tool};

/// Lists a zip, tar or tar.gz archive, or reads one of its entries
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadArchive {
    pub path: String,
    pub entry: Option<String>,
    /// Lines of the entry, as for read_file.
    pub selector: Option<String>,
}

impl Tool for ReadArchive {
    const NAME: &str = "read_archive";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let place = cx.jail().resolve(&self.path)?;
        let bytes = cx.jail().read(&place, FILE_LIMIT)?;
        let sha256 = Digest::of(&bytes);
        let unreadable = |cause: io::Error| failed(format!("cannot read the archive {place}: {cause}"));
        let archive = Archive::open(&bytes, &self.path).map_err(unreadable)?;
        let body = match self.entry.as_deref().filter(|entry| !entry.is_empty()) {
            None => {
                archive.members().iter().map(|member| format!("{} ({} bytes)\n", member.name, member.size)).collect()
            }
            Some(entry) => {
                let index = archive.find(inner_path(entry)?).ok_or_else(|| no_entry(&self.path, entry))?;
                let content = archive.content(index).map_err(unreadable)?;
                match Text::decode(&content) {
                    Some(text) => Selector::parse(&self.selector.unwrap_or_default())?.apply(&text.as_str())?,
                    None => format!("{entry} is binary: {} bytes, sha256 {}", content.len(), Digest::of(&content)),
                }
            }
        };
        Ok(opened(&place, sha256, format!("[{place}, sha256 {sha256}]\n{body}")))
    }
}

/// Adds, replaces or deletes one entry of a zip, tar or tar.gz archive
///
/// A missing archive is made. The other entries stay as they are.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WriteArchive {
    pub path: String,
    pub entry: String,
    /// write by default.
    pub action: Option<Action>,
    pub content: Option<String>,
    /// The digest or tag that the archive must have; by default, what you last read or wrote.
    pub expected_sha256: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    #[serde(alias = "add", alias = "put", alias = "upsert", alias = "replace", alias = "update", alias = "create")]
    Write,
    #[serde(alias = "remove")]
    Delete,
}

impl Mutation for WriteArchive {
    const NAME: &str = "write_archive";

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>> {
        let entry = inner_path(&self.entry)?;
        let target = Target::new(&self.path, self.expected_sha256, cx)?;
        let (old, place) = (target.current_if_any(cx)?, target.place);
        let unwritable = |cause: io::Error| failed(format!("cannot rewrite the archive {place}: {cause}"));
        let archive = Archive::open(old.as_deref().unwrap_or_default(), &place.to_string()).map_err(unwritable)?;
        let existing = archive.find(entry);
        let content = match (self.action, self.content) {
            (Some(Action::Delete), _) => existing.map(|_| None).ok_or_else(|| no_entry(&self.path, entry))?,
            (_, None) => return Err(refused("`content` is missing; to remove the entry, give the action delete")),
            (_, Some(content)) => {
                let before = existing.and_then(|index| archive.content(index).ok()).unwrap_or_default();
                Some(restore_secrets(&place, &before, content.into_bytes(), cx)?)
            }
        };
        let new = archive.rewritten(entry, content.as_deref()).map_err(unwritable)?;
        drop(archive);
        let remark = if content.is_some() { " The entry is written." } else { " The entry is deleted." };
        Ok(vec![Change::Write { place, old, new, remark }])
    }
}

fn no_entry(path: &str, entry: &str) -> ToolError {
    failed(format!("{path} has no entry {entry}; read_archive without `entry` lists them"))
}

/// An entry's name, which must stay inside whatever folder the archive is unpacked in.
fn inner_path(entry: &str) -> Result<&str> {
    let name = entry.trim_start_matches("./");
    let plain = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    if name.is_empty() || !plain || name.contains(['\\', '\0']) || name.ends_with('/') || name.get(1..3) == Some(":/") {
        return Err(refused(format!(
            "the entry {entry:?} is no file inside the archive; give a relative path without .."
        )));
    }
    Ok(name)
}
