//! All that sets one tree apart from another: contents, permissions and folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;

use super::entry::{Entry, Folder, Mode, bytes_of};
use super::{Snapshot, Tracker};
use crate::{Change, Error, diff};

#[derive(Debug, Clone, Default)]
pub struct Edit {
    pub files: Vec<Change>,
    /// A folder comes before those inside it.
    pub folders: Vec<FolderChange>,
}

/// A folder's permissions on each side that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FolderChange {
    pub path: PathBuf,
    pub old: Option<u32>,
    pub new: Option<u32>,
}

impl Edit {
    pub fn between(old: &Snapshot, new: &Snapshot) -> Self {
        let files = exact_diff(old, new);
        // Against a snapshot that lists no folders, every private or empty one would seem new.
        let is_listed = lists_folders(old) && lists_folders(new);
        let [old, new] = [old, new].map(|snapshot| Folders::of(snapshot, is_listed));
        let above_files = files.iter().flat_map(|change| change.path.ancestors().skip(1));
        let listed = old.listed.keys().chain(new.listed.keys()).flat_map(|path| path.ancestors());
        let paths: BTreeSet<&Path> = above_files.chain(listed).filter(|path| path.file_name().is_some()).collect();
        let folders = folder_changes(paths, |path| (old.permissions(path), new.permissions(path)));
        Self { files, folders }
    }

    #[must_use]
    pub fn reversed(&self) -> Self {
        let file = |change: &Change| Change::exactly_between(change.new.as_ref(), change.old.as_ref());
        let folder =
            |change: &FolderChange| FolderChange { old: change.new, new: change.old, path: change.path.clone() };
        Self { files: self.files.iter().filter_map(file).collect(), folders: self.folders.iter().map(folder).collect() }
    }

    /// Stores both sides, as snapshots of only the paths concerned.
    pub fn save(&self, tracker: &Tracker) -> Result<[Digest; 2], Error> {
        let [old, new] = [self.reversed().new_side(), self.new_side()];
        tracker.save(&old)?;
        tracker.save(&new)?;
        Ok([old.id(), new.id()])
    }

    pub fn load(tracker: &Tracker, [old, new]: [Digest; 2]) -> Result<Self, Error> {
        let (old, new) = (tracker.load(old)?, tracker.load(new)?);
        let [before, after] = [&old, &new].map(|snapshot| Folders::of(snapshot, true).listed);
        let paths = before.keys().chain(after.keys()).copied().collect();
        let folders = folder_changes(paths, |path| (before.get(path).copied(), after.get(path).copied()));
        Ok(Self { files: exact_diff(&old, &new), folders })
    }

    fn new_side(&self) -> Snapshot {
        let mut entries: Vec<Entry> = self.files.iter().filter_map(|change| change.new.clone()).collect();
        entries.sort_by(|one, other| bytes_of(&one.path).cmp(bytes_of(&other.path)));
        let folder = |change: &FolderChange| Some(Folder { path: change.path.clone(), permissions: change.new? });
        Snapshot::new(entries, Vec::new(), self.folders.iter().filter_map(folder).collect())
    }
}

fn exact_diff(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    let mut changes = diff(old, new);
    for entry in new.entries() {
        let before = old.get(&entry.path);
        if Entry::alike(before, Some(entry)) {
            changes.extend(Change::exactly_between(before, Some(entry)));
        }
    }
    changes
}

fn folder_changes(paths: BTreeSet<&Path>, sides: impl Fn(&Path) -> (Option<u32>, Option<u32>)) -> Vec<FolderChange> {
    let change = |path: &Path| {
        let (old, new) = sides(path);
        (old != new).then(|| FolderChange { path: path.to_owned(), old, new })
    };
    paths.into_iter().filter_map(change).collect()
}

/// False for a snapshot of jeden 0.1.0.
fn lists_folders(snapshot: &Snapshot) -> bool {
    let mut files = snapshot.entries().iter().filter(|entry| entry.mode != Mode::Symlink).peekable();
    files.peek().is_none() || files.any(|entry| entry.permissions.is_some())
}

struct Folders<'a> {
    snapshot: &'a Snapshot,
    listed: BTreeMap<&'a Path, u32>,
}

impl<'a> Folders<'a> {
    fn of(snapshot: &'a Snapshot, is_listed: bool) -> Self {
        let folders = snapshot.folders().iter().filter(|_| is_listed);
        Self { snapshot, listed: folders.map(|folder| (folder.path.as_path(), folder.permissions)).collect() }
    }

    /// `None` if the snapshot has no such folder.
    fn permissions(&self, path: &Path) -> Option<u32> {
        match self.listed.range(path..).next() {
            Some((listed, permissions)) if *listed == path => Some(*permissions),
            Some((listed, _)) if listed.starts_with(path) => Some(Folder::USUAL_PERMISSIONS),
            _ => (!self.snapshot.under(path).is_empty()).then_some(Folder::USUAL_PERMISSIONS),
        }
    }
}
