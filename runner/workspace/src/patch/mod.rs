//! Patches that `git apply` takes, whatever the files hold.

mod binary;
mod destination;

use std::collections::HashSet;
use std::path::PathBuf;

pub use destination::Destination;

use crate::diff::{heading, hunks, is_binary};
use crate::{Change, Entry, Error, Mode, Tracker};

pub struct Patcher<'a> {
    tracker: &'a Tracker,
    destination: &'a Destination,
    /// The files that git converts as it reads and writes them. It applies a patch to the converted form.
    converted: HashSet<PathBuf>,
}

impl<'a> Patcher<'a> {
    pub fn new(tracker: &'a Tracker, destination: &'a Destination, changes: &[Change]) -> Result<Self, Error> {
        let converted = destination.converted(changes.iter().map(|change| change.path.as_path()))?;
        Ok(Self { tracker, destination, converted })
    }

    /// Empty if git would see no change. Both sides must be stored.
    pub fn patch(&self, change: &Change) -> Result<Vec<u8>, Error> {
        let (old, new) = (change.old.as_ref(), change.new.as_ref());
        match old.zip(new) {
            Some((old, new)) if (old.mode == Mode::Symlink) != (new.mode == Mode::Symlink) => {
                Ok([self.of_one_type(Some(old), None)?, self.of_one_type(None, Some(new))?].concat())
            }
            _ => self.of_one_type(old, new),
        }
    }

    fn of_one_type(&self, old: Option<&Entry>, new: Option<&Entry>) -> Result<Vec<u8>, Error> {
        let Some(change) = Change::between(old, new) else { return Ok(Vec::new()) };
        // Git passes over a path that does not start at its root.
        let change = Change { path: self.destination.prefix().join(&change.path), ..change };
        let (before, after) = (self.content(old)?, self.content(new)?);
        let (before, after) = (before.as_deref(), after.as_deref());
        let [before_bytes, after_bytes] = [before, after].map(Option::unwrap_or_default);
        let body = if before_bytes == after_bytes {
            if old.map(|old| old.mode) == new.map(|new| new.mode) {
                return Ok(Vec::new());
            }
            Vec::new()
        } else if is_binary(before_bytes) || is_binary(after_bytes) {
            binary::patch(before, after, self.destination.object_format()).into_bytes()
        } else {
            hunks(&change, before_bytes, after_bytes)
        };
        Ok([heading(&change).into_bytes(), body].concat())
    }

    fn content(&self, side: Option<&Entry>) -> Result<Option<Vec<u8>>, Error> {
        let Some(entry) = side else { return Ok(None) };
        let bytes = self.tracker.read(entry)?;
        if entry.mode != Mode::Symlink && self.converted.contains(&entry.path) {
            return self.destination.convert(&entry.path, bytes).map(Some);
        }
        Ok(Some(bytes))
    }
}
