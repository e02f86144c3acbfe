//! Puts files of the workspace back as a snapshot has them.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::{Change, Entry, Error, Mode, Tracker, cannot};

/// Every change is in one of the three lists.
#[derive(Debug, Default)]
pub struct Applied {
    pub made: Vec<Change>,
    /// The file already was as the change would leave it.
    pub needless: Vec<Change>,
    pub refused: Vec<(PathBuf, Obstacle)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("it has changed since")]
    Changed,
    #[error("it was too large to keep a copy of")]
    NotStored,
    #[error("something else is in its place")]
    InTheWay,
}

impl Tracker {
    /// Makes each change whose old side is what the workspace holds now. Nothing goes that the store does not have.
    pub fn apply(&self, mut changes: Vec<Change>) -> Result<Applied, Error> {
        let now = self.snapshot()?;
        let mut applied = Applied::default();
        // A deletion may make room for a folder or a file of the same name.
        changes.sort_by_key(|change| change.new.is_some());
        for change in changes {
            let current = now.get(&change.path);
            if Entry::alike(current, change.new.as_ref()) {
                applied.needless.push(change);
            } else if let Some(obstacle) = self.obstacle(&change, current) {
                applied.refused.push((change.path, obstacle));
            } else {
                self.make(&change)?;
                applied.made.push(change);
            }
        }
        Ok(applied)
    }

    fn obstacle(&self, change: &Change, current: Option<&Entry>) -> Option<Obstacle> {
        let found = |path: &Path| self.root().join(path).symlink_metadata();
        let is_blocked = || {
            current.is_none() && found(&change.path).is_ok()
                || change.path.ancestors().skip(1).any(|folder| found(folder).is_ok_and(|found| !found.is_dir()))
        };
        match () {
            () if !Entry::alike(current, change.old.as_ref()) => Some(Obstacle::Changed),
            () if change.old.iter().chain(&change.new).any(|entry| !entry.stored) => Some(Obstacle::NotStored),
            () => is_blocked().then_some(Obstacle::InTheWay),
        }
    }

    fn make(&self, change: &Change) -> Result<(), Error> {
        let path = self.root().join(&change.path);
        if let Some(entry) = &change.new {
            return replace(&path, entry, &self.read(entry)?).map_err(cannot("write", &path));
        }
        fs::remove_file(&path).map_err(cannot("remove", &path))?;
        // Only a folder that is now empty can be removed.
        let _ = path.ancestors().skip(1).take_while(|folder| *folder != self.root()).try_for_each(fs::remove_dir);
        Ok(())
    }
}

fn replace(path: &Path, entry: &Entry, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let builder = tempfile::Builder::new();
    if entry.mode == Mode::Symlink {
        return Ok(builder.make_in(folder, |draft| symlink(OsStr::from_bytes(content), draft))?.persist(path)?);
    }
    // A snapshot knows only whether a file is executable. An ignored one may hold secrets.
    let present = path.symlink_metadata().ok().filter(fs::Metadata::is_file);
    let access = present.map_or(if entry.ignored { 0o600 } else { 0o644 }, |found| found.permissions().mode() & 0o666);
    let execution = if entry.mode == Mode::Executable { (access & 0o444) >> 2 } else { 0 };
    let mut draft = builder.tempfile_in(folder)?;
    draft.write_all(content)?;
    draft.as_file().set_permissions(Permissions::from_mode(access | execution))?;
    draft.as_file().sync_data()?;
    Ok(draft.persist(path).map(drop)?)
}
