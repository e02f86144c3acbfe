//! The workspace's extension files as the operator left them, so that a pursuit never loads what it wrote itself.
//!
//! A file that changes while an invocation runs may be the pursuit's work, and the session keeps its earlier text. One
//! that changes between two invocations is the operator's, and is taken up.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use jeden_contracts::Digest;
use serde::{Deserialize, Serialize};

use super::error::ExtensionError;
use crate::error::Result;
use crate::files::extension;

const VERSION: u32 = 1;
const SIZE_LIMIT: u64 = 4 * 1024 * 1024;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    version: u32,
    /// Texts by their path in `.jeden`.
    files: BTreeMap<String, String>,
    /// What the folder held when the last invocation ended; absent while one runs, and after a crash.
    at_exit: Option<BTreeMap<String, Digest>>,
}

pub(super) struct Pins {
    folder: PathBuf,
    path: Option<PathBuf>,
    record: Record,
}

impl Pins {
    pub fn open(folder: PathBuf, path: Option<PathBuf>, warnings: &mut Vec<String>) -> Result<Self, ExtensionError> {
        let current = scan(&folder)?;
        let files = match path.as_deref().map(read).transpose()?.flatten() {
            Some(record) => record.adopt(current, warnings),
            None => current,
        };
        let pins = Self { folder, path, record: Record { version: VERSION, files, at_exit: None } };
        pins.save().map(|()| pins)
    }

    pub fn get(&self, name: &str) -> Option<(PathBuf, &str)> {
        Some((self.folder.join(name), self.record.files.get(name)?))
    }

    /// The modules of custom tools, with the digest that each must have.
    pub fn modules(&self) -> impl Iterator<Item = (PathBuf, Digest)> {
        let modules = self.record.files.iter().filter(|(name, _)| name.starts_with("tools/"));
        modules.map(|(name, text)| (self.folder.join(name), Digest::of(text)))
    }

    pub fn names(&self) -> Option<String> {
        let names: Vec<_> = self.record.files.keys().map(|name| format!(".jeden/{name}")).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    fn save(&self) -> Result<(), ExtensionError> {
        let Some(path) = &self.path else { return Ok(()) };
        // Named like the ledger's own drafts, so that one which a kill leaves is cleared away with them.
        let draft = path.with_extension("json.new");
        let saved = serde_json::to_vec(&self.record).map_err(io::Error::from).and_then(|json| fs::write(&draft, json));
        saved.and_then(|()| fs::rename(draft, path)).map_err(|cause| ExtensionError::invalid(path, cause))
    }
}

impl Drop for Pins {
    fn drop(&mut self) {
        let digests = |files: BTreeMap<String, String>| files.into_iter().map(|(name, text)| (name, Digest::of(text)));
        self.record.at_exit = scan(&self.folder).ok().map(|files| digests(files).collect());
        // Unsaved, the record reads as a crash, which trusts less.
        let _ = self.save();
    }
}

impl Record {
    fn adopt(mut self, current: BTreeMap<String, String>, warnings: &mut Vec<String>) -> BTreeMap<String, String> {
        let names: BTreeSet<_> = self.files.keys().chain(current.keys()).cloned().collect();
        for name in names {
            let now = current.get(&name);
            let by_operator = self.at_exit.as_ref().is_some_and(|left| left.get(&name).copied() != now.map(Digest::of));
            match now {
                _ if now == self.files.get(&name) => {}
                Some(text) if by_operator => _ = self.files.insert(name, text.clone()),
                None if by_operator => _ = self.files.remove(&name),
                _ => warnings.push(format!(
                    ".jeden/{name} changed while this session was working, so the change is not loaded; to load it, \
                     start a new session"
                )),
            }
        }
        self.files
    }
}

fn read(path: &Path) -> Result<Option<Record>, ExtensionError> {
    let record = match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        // A record that a power cut emptied vouches for nothing.
        Ok(bytes) if bytes.is_empty() => Record { version: VERSION, files: BTreeMap::new(), at_exit: None },
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|cause| ExtensionError::invalid(path, cause))?,
        Err(cause) => return Err(ExtensionError::invalid(path, cause)),
    };
    match record.version {
        VERSION => Ok(Some(record)),
        newer => Err(ExtensionError::invalid(path, format!("version {newer} needs a newer jeden"))),
    }
}

fn scan(folder: &Path) -> Result<BTreeMap<String, String>, ExtensionError> {
    let paths = ["hooks.json", "mcp.json"].map(|name| folder.join(name)).into_iter().chain(modules(folder));
    let entry = |path: PathBuf| {
        let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned();
        Ok((name, text(&path).map_err(|cause| ExtensionError::invalid(&path, cause))?))
    };
    paths.filter(|path| path.is_file()).map(entry).collect()
}

pub(super) fn text(path: &Path) -> io::Result<String> {
    if path.metadata()?.len() > SIZE_LIMIT {
        return Err(io::Error::other("it is larger than the limit of 4 MiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&fs::read(path)?).0.into_owned())
}

/// The modules in a `.jeden` folder, by name.
pub(super) fn modules(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.join("tools").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_module = |path: &PathBuf| matches!(&*extension(path), "js" | "mjs" | "ts") && path.is_file();
    let mut modules: Vec<_> = entries.filter(is_module).collect();
    modules.sort();
    modules
}
