//! Writes a planned edit. Each file changes in one rename, and doing it all again after a kill finishes it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown, symlink};
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;

use super::present::Present;
use super::{Obstacle, Refusal};
use crate::{Change, Edit, Entry, FolderChange, Mode, Tracker};

/// A folder has these while files are made in it, whatever it is to have in the end.
const WORKABLE: u32 = 0o700;

impl Tracker {
    /// Returns the files that it left, because they changed after the plan was made or cannot be written.
    pub fn perform(&self, edit: &Edit) -> Vec<Refusal> {
        let (deletions, writes): (Vec<_>, Vec<_>) = edit.files.iter().partition(|change| change.new.is_none());
        let attempt = |change: &Change| self.make(change).err().map(|obstacle| (change.path.clone(), obstacle));
        let mut refused = Vec::new();

        // A folder that cannot be made or opened shows in the files that belong there.
        edit.folders.iter().for_each(|folder| self.set_permissions(folder, WORKABLE));
        refused.extend(deletions.into_iter().filter_map(attempt));
        for folder in edit.folders.iter().rev().filter(|folder| folder.new.is_none() && self.is_folder(&folder.path)) {
            // Only an empty folder goes.
            let _ = fs::remove_dir(self.root().join(&folder.path));
        }
        for folder in edit.folders.iter().filter(|folder| folder.new.is_some()) {
            if matches!(Present::folder_at(self.root(), &folder.path), Present::Nothing) {
                let _ = DirBuilder::new().recursive(true).mode(WORKABLE).create(self.root().join(&folder.path));
            }
        }
        refused.extend(writes.into_iter().filter_map(attempt));
        edit.folders.iter().rev().for_each(|folder| self.set_permissions(folder, 0));

        let parents: BTreeSet<_> = edit.files.iter().filter_map(|change| change.path.parent()).collect();
        for parent in parents.into_iter().filter(|parent| self.is_folder(parent)) {
            let _ = File::open(self.root().join(parent)).and_then(|folder| folder.sync_all());
        }
        refused
    }

    fn is_folder(&self, path: &Path) -> bool {
        matches!(Present::folder_at(self.root(), path), Present::Folder { .. })
    }

    fn set_permissions(&self, FolderChange { path, old, new }: &FolderChange, extra: u32) {
        if let Some(permissions) = new.or(*old).filter(|_| self.is_folder(path)) {
            let _ = fs::set_permissions(self.root().join(path), Permissions::from_mode(permissions | extra));
        }
    }

    fn make(&self, change: &Change) -> Result<(), Obstacle> {
        let (old, new) = (change.old.as_ref(), change.new.as_ref());
        let present = Present::at(self.root(), change);
        let path = self.root().join(&change.path);
        let draft = draft_of(&path);
        if !matches!(present, Present::Below(_)) {
            // A kill may have left one.
            let _ = fs::remove_file(&draft);
        }
        if present.is(new) && Change::exactly_between(present.file(), new).is_none() {
            return Ok(());
        }
        if !present.is(old) {
            return Err(Obstacle::Changed);
        }
        let written = match (new, &present) {
            (None, _) => fs::remove_file(&path),
            (Some(_), Present::Below(_)) => return Err(Obstacle::InTheWay),
            (Some(new), _) => {
                let content = self.read(new).map_err(|error| Obstacle::Unwritable(error.to_string()))?;
                replace(&path, &draft, new, &content).inspect_err(|_| drop(fs::remove_file(&draft)))
            }
        };
        written.map_err(|error| Obstacle::Unwritable(error.to_string()))
    }
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_file_name(format!(".jeden-{}.tmp", Digest::of(path.as_os_str().as_bytes()).short()))
}

fn replace(path: &Path, draft: &Path, entry: &Entry, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let present = path.symlink_metadata().ok();
    if entry.mode == Mode::Symlink {
        symlink(OsStr::from_bytes(content), draft)?;
    } else {
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(draft)?;
        file.write_all(content)?;
        if let Some(present) = &present {
            // Only root may give a file away; anyone else becomes the owner of what they write.
            let _ = fchown(&file, Some(present.uid()), Some(present.gid()));
        }
        file.set_permissions(Permissions::from_mode(entry.permissions.unwrap_or(0o644)))?;
        file.sync_all()?;
    }
    if present.is_some_and(|present| present.is_dir()) {
        remove_empty_folders(path)?;
    }
    fs::rename(draft, path)
}

fn remove_empty_folders(folder: &Path) -> io::Result<()> {
    for item in fs::read_dir(folder)? {
        let item = item?;
        if item.file_type()?.is_dir() {
            remove_empty_folders(&item.path())?;
        }
    }
    fs::remove_dir(folder)
}
