//! Fits an edit to what the workspace holds now. Nothing is written there.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::present::Present;
use super::{Obstacle, Refusal};
use crate::diff::is_binary;
use crate::{Change, Edit, Entry, Error, FolderChange, Mode, Tracker};

const LARGEST_MERGED: u64 = 8 << 20;

/// What becomes of a file that somebody else has changed too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    Refuse,
    /// It gets both edits, unless they touch the same lines.
    ByLine,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Its old side is what is there now, so that it can be taken back exactly.
    pub edit: Edit,
    /// The files of that edit that keep somebody else's lines.
    pub merged: Vec<PathBuf>,
    /// These files already are as they were to become.
    pub needless: Vec<Change>,
    pub refused: Vec<Refusal>,
}

struct Planner<'a> {
    tracker: &'a Tracker,
    merging: Merging,
    /// The files that the plan deletes.
    leaving: BTreeSet<PathBuf>,
    plan: Plan,
}

impl Tracker {
    pub fn plan(&self, Edit { mut files, folders }: Edit, merging: Merging) -> Result<Plan, Error> {
        let mut planner = Planner { tracker: self, merging, leaving: BTreeSet::new(), plan: Plan::default() };
        // A deletion may make room for a folder or a file of the same name.
        files.sort_by_key(|change| change.new.is_some());
        files.into_iter().try_for_each(|change| planner.file(change))?;
        planner.plan.edit.folders = folders.into_iter().filter_map(|change| planner.folder(change)).collect();
        Ok(planner.plan)
    }
}

impl Planner<'_> {
    fn file(&mut self, wanted: Change) -> Result<(), Error> {
        let present = Present::at(self.tracker.root(), &wanted);
        let mut new = match self.new_content(&wanted, &present)? {
            Ok(new) => new,
            Err(obstacle) => {
                self.plan.refused.push((wanted.path, obstacle));
                return Ok(());
            }
        };
        if let Some(new) = &mut new {
            new.permissions = permissions(&wanted, present.file(), new);
        }
        let Some(change) = Change::exactly_between(present.file(), new.as_ref()) else {
            self.plan.needless.push(wanted);
            return Ok(());
        };
        if let Present::File(entry, bytes) = &present
            && !present.is(wanted.old.as_ref())
        {
            self.tracker.entry(&entry.path, bytes, entry.mode)?;
            self.plan.merged.push(entry.path.clone());
        }
        if change.new.is_none() {
            self.leaving.insert(change.path.clone());
        }
        self.plan.edit.files.push(change);
        Ok(())
    }

    fn new_content(&self, wanted: &Change, present: &Present) -> Result<Result<Option<Entry>, Obstacle>, Error> {
        let (old, new) = (wanted.old.as_ref(), wanted.new.as_ref());
        if present.is(new) && (new.is_none_or(|new| new.stored) || !Entry::alike(old, new)) {
            return Ok(Ok(present.file().cloned()));
        }
        if old.iter().chain(&new).any(|side| !side.stored) {
            return Ok(Err(Obstacle::NotStored));
        }
        if present.is(old) {
            return Ok(if self.has_room(&wanted.path, present) { Ok(new.cloned()) } else { Err(Obstacle::InTheWay) });
        }
        Ok(match (self.merging, old, new, present) {
            (Merging::Refuse, ..) => Err(Obstacle::Changed),
            (Merging::ByLine, Some(old), Some(new), Present::File(theirs, bytes)) => {
                self.merge(old, new, theirs, bytes)?.map(Some).ok_or(Obstacle::Conflict)
            }
            (Merging::ByLine, ..) => Err(Obstacle::Conflict),
        })
    }

    fn has_room(&self, path: &Path, present: &Present) -> bool {
        match present {
            Present::Below(file) => self.leaving.contains(file),
            Present::Folder { .. } => self.is_emptied(path),
            Present::Nothing | Present::File(..) | Present::Other => true,
        }
    }

    fn is_emptied(&self, folder: &Path) -> bool {
        let Ok(items) = fs::read_dir(self.tracker.root().join(folder)) else { return false };
        items.flatten().all(|item| {
            let path = folder.join(item.file_name());
            self.leaving.contains(&path) || item.file_type().is_ok_and(|kind| kind.is_dir()) && self.is_emptied(&path)
        })
    }

    /// `None` if the two edits cannot both be kept.
    fn merge(&self, base: &Entry, ours: &Entry, theirs: &Entry, their_bytes: &[u8]) -> Result<Option<Entry>, Error> {
        let sides = [base, ours, theirs];
        if sides.iter().any(|side| side.mode == Mode::Symlink) {
            return Ok(None);
        }
        let mode = if ours.mode == base.mode { theirs.mode } else { ours.mode };
        if ours.digest == base.digest || ours.digest == theirs.digest {
            return Ok(Some(Entry { mode, ..theirs.clone() }));
        }
        if theirs.digest == base.digest {
            return Ok(Some(Entry { mode, ..ours.clone() }));
        }
        if sides.iter().any(|side| side.size > LARGEST_MERGED) {
            return Ok(None);
        }
        let (base_bytes, our_bytes) = (self.tracker.read(base)?, self.tracker.read(ours)?);
        if [&base_bytes[..], &our_bytes, their_bytes].into_iter().any(is_binary) {
            return Ok(None);
        }
        let Ok(merged) = diffy::merge_bytes(&base_bytes, &our_bytes, their_bytes) else { return Ok(None) };
        Ok(Some(Entry { ignored: ours.ignored, ..self.tracker.entry(&ours.path, merged, mode)? }))
    }

    /// `None` if somebody else has since had their say on the folder.
    fn folder(&self, wanted: FolderChange) -> Option<FolderChange> {
        let old = match Present::folder_at(self.tracker.root(), &wanted.path) {
            Present::Folder { permissions } => Some(permissions),
            Present::Nothing => None,
            Present::Below(file) => self.leaving.contains(&file).then_some(None)?,
            Present::File(..) | Present::Other => self.leaving.contains(&wanted.path).then_some(None)?,
        };
        (old != wanted.new && (old == wanted.old || wanted.new.is_none())).then_some(FolderChange { old, ..wanted })
    }
}

/// The wanted permissions, unless somebody else has set their own.
fn permissions(wanted: &Change, present: Option<&Entry>, new: &Entry) -> Option<u32> {
    let [before, after] = [&wanted.old, &wanted.new].map(|side| side.as_ref().and_then(|side| side.permissions));
    let present = present.and_then(|present| present.permissions);
    // Where a snapshot does not say, an ignored file may hold secrets.
    let usual = if new.ignored { 0o600 } else { 0o644 };
    let bits = if present.is_none() || present == before { after.or(present) } else { present }.unwrap_or(usual);
    match new.mode {
        Mode::Symlink => None,
        Mode::Executable if bits & 0o100 == 0 => Some(bits | 0o100 | ((bits & 0o044) >> 2)),
        Mode::File if bits & 0o100 != 0 => Some(bits & !0o111),
        Mode::Executable | Mode::File => Some(bits),
    }
}
