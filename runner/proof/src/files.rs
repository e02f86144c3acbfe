//! A snapshot as the proof rules read it, and the checks that only look at a file.

use std::fs;
use std::path::Path;

use jeden_verifier::tree::{self, Tree};
use jeden_workspace::{Mode, Snapshot, Tracker};

const LONGEST_TEXT: u64 = 16 << 20;

pub struct Files<'a> {
    tracker: &'a Tracker,
    snapshot: &'a Snapshot,
}

impl<'a> Files<'a> {
    pub fn new(tracker: &'a Tracker, snapshot: &'a Snapshot) -> Self {
        Self { tracker, snapshot }
    }

    pub fn root(&self) -> &Path {
        self.tracker.root()
    }

    /// What was found, as an error if the check fails.
    pub fn file(&self, path: &str, contains: Option<&str>) -> Result<String, String> {
        let inside = tree::join("", path).ok_or_else(|| format!("{path} is outside the workspace"))?;
        let is_plain = self.snapshot.get(&inside).is_some_and(|entry| entry.mode != Mode::Symlink);
        // Links, folders and build output are not in the snapshot as what they are.
        let root = self.tracker.root().canonicalize().unwrap_or_default();
        let on_disk = root.join(&inside).canonicalize().ok().filter(|real| real.starts_with(&root));
        if !is_plain && on_disk.is_none() {
            return Err(format!("{path} does not exist"));
        }
        let Some(wanted) = contains else { return Ok(format!("{path} exists")) };
        let read = |real: &Path| Some(decoded(&fs::read(real).ok()?));
        let stored = self.bytes(&inside).map(|bytes| decoded(&bytes));
        let text = stored.or_else(|| read(on_disk.as_deref().filter(|real| real.is_file())?));
        match text.is_some_and(|text| text.replace("\r\n", "\n").contains(&wanted.replace("\r\n", "\n"))) {
            true => Ok(format!("{path} contains {wanted:?}")),
            false => Err(format!("{path} does not contain {wanted:?}")),
        }
    }

    pub fn absent(&self, path: &str) -> Result<String, String> {
        let inside = tree::join("", path).ok_or_else(|| format!("{path} is outside the workspace"))?;
        match self.has(&inside) || self.tracker.root().join(&inside).symlink_metadata().is_ok() {
            true => Err(format!("{path} exists")),
            false => Ok(format!("{path} is absent")),
        }
    }

    fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        let entry = self.snapshot.get(path)?;
        let is_readable = entry.mode != Mode::Symlink && entry.size <= LONGEST_TEXT;
        is_readable.then(|| self.tracker.read(entry).ok())?
    }
}

impl Tree for Files<'_> {
    fn paths(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.snapshot.entries().iter().filter_map(|entry| entry.path.to_str()))
    }

    fn has(&self, path: &str) -> bool {
        self.snapshot.get(path).is_some()
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.snapshot.get(path).is_some_and(|entry| entry.ignored)
    }

    fn text(&self, path: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(path)?).into_owned())
    }

    fn possible_links(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        let links = self.snapshot.entries().iter().filter(|entry| entry.mode == Mode::Symlink);
        Box::new(links.filter_map(|entry| entry.path.to_str()))
    }

    fn link(&self, path: &str) -> Option<String> {
        let entry = self.snapshot.get(path).filter(|entry| entry.mode == Mode::Symlink)?;
        String::from_utf8(self.tracker.read(entry).ok()?).ok()
    }
}

/// UTF-8, unless a byte order mark says otherwise.
fn decoded(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
