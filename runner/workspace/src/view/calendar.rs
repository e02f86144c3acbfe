//! Decides the date of each file in a view, because build tools tell fresh from stale by comparing dates.
//!
//! A file starts with its date in the workspace. Once snapshots take turns, that is not enough: a file that goes back
//! to an older content would look older than what was built from the other one. So:
//!
//! - A file whose content differs from the last run's, or from the workspace's, is dated now.
//! - Such files keep among themselves the order that they had in the workspace. Those laid over a snapshot come last.
//! - Any other file keeps its date, even if the workspace's was touched or a check rewrote the view's.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jeden_contracts::Digest;

use crate::{Entry, Snapshot};

/// The start of 2000: older than any source, and recent enough for a zip file.
const LONG_AGO: Duration = Duration::from_secs(946_684_800);
const TICK: Duration = Duration::from_micros(1);

pub fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH + LONG_AGO
}

/// The real workspace, and the last snapshot of it.
#[derive(Clone, Copy)]
pub struct Workspace<'a> {
    pub root: &'a Path,
    pub files: &'a Snapshot,
}

#[derive(Default)]
pub struct Calendar {
    /// The last run's files. `None` before the first.
    shown: Option<HashMap<PathBuf, (Digest, SystemTime)>>,
    /// The files that were ever dated anew.
    varied: HashSet<PathBuf>,
    /// The date that a content had when it was first seen in the workspace.
    originals: HashMap<(PathBuf, Digest), SystemTime>,
    folders: HashMap<PathBuf, SystemTime>,
}

/// Files of a later rank get a later date.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    layer: Layer,
    origin: Origin,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    /// An ignored file that was put back as it once was. It was built before the snapshot's own files were written.
    EarlierOutput,
    Own,
    LaidOver,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Workspace(SystemTime),
    /// Nobody knows what it was built from, so it must not pass for newer than the sources.
    UnknownAndIgnored,
    Unknown,
}

/// A file that has to find its place in the order.
struct Candidate<'a> {
    rank: Rank,
    entry: &'a Entry,
    /// The date that it may keep.
    kept: Option<SystemTime>,
}

impl Calendar {
    /// Dates the stored files of the next snapshot. With `after_a_build`, some output may be left from before the first.
    pub fn turn_to(&mut self, snapshot: &Snapshot, workspace: Workspace<'_>, after_a_build: bool) {
        let (now, last) = (SystemTime::now(), self.shown.take());
        let (mut shown, mut candidates) = (HashMap::new(), Vec::new());
        for entry in snapshot.entries().iter().filter(|entry| entry.stored) {
            let is_current = Entry::alike(workspace.files.get(&entry.path), Some(entry));
            let is_laid_over = snapshot.is_laid_over(&entry.path);
            let kept = match &last {
                _ if is_laid_over || !is_current => None,
                Some(last) => {
                    last.get(&entry.path).filter(|(digest, _)| *digest == entry.digest).map(|(_, date)| *date)
                }
                None => self.original(entry, workspace.root, true).filter(|date| *date <= now && !after_a_build),
            };
            if kept.is_none() && last.is_some() {
                self.varied.insert(entry.path.clone());
            }
            if let Some(date) = kept.filter(|_| !self.varied.contains(&entry.path)) {
                shown.insert(entry.path.clone(), (entry.digest, date));
                continue;
            }
            let origin = match self.original(entry, workspace.root, is_current) {
                Some(date) => Origin::Workspace(date),
                None if entry.ignored => Origin::UnknownAndIgnored,
                None => Origin::Unknown,
            };
            let layer = match (is_laid_over, entry.ignored) {
                (false, _) => Layer::Own,
                (true, true) => Layer::EarlierOutput,
                (true, false) => Layer::LaidOver,
            };
            candidates.push(Candidate { rank: Rank { layer, origin }, entry, kept });
        }
        for gone in last.iter().flat_map(HashMap::keys).filter(|path| snapshot.get(path).is_none()) {
            self.folders.extend(gone.parent().map(|folder| (folder.into(), now)));
        }
        shown.extend(in_order(candidates, now).map(|(entry, date)| (entry.path.clone(), (entry.digest, date))));
        self.shown = Some(shown);
    }

    /// Has the next turn date a file anew, though its content is the same.
    pub fn forget(&mut self, path: &Path) {
        self.shown.as_mut().map(|shown| shown.remove(path));
    }

    pub fn date_of_file(&self, path: &Path) -> SystemTime {
        self.shown.as_ref().and_then(|shown| shown.get(path)).map_or_else(SystemTime::now, |(_, date)| *date)
    }

    /// A folder can be what `make` builds, so it is never newer than a file that was dated anew.
    pub fn date_of_folder(&mut self, path: &Path, workspace: &Path) -> SystemTime {
        *self.folders.entry(path.into()).or_insert_with(|| {
            modified(&workspace.join(path)).filter(|date| *date <= SystemTime::now()).unwrap_or_else(long_ago)
        })
    }

    fn original(&mut self, entry: &Entry, workspace: &Path, is_current: bool) -> Option<SystemTime> {
        let key = (entry.path.clone(), entry.digest);
        if is_current && !self.originals.contains_key(&key) {
            self.originals.insert(key.clone(), modified(&workspace.join(&entry.path))?);
        }
        self.originals.get(&key).copied()
    }
}

/// Files keep their dates up to the first that is out of order. From there on, each rank is a tick after the last.
fn in_order(mut candidates: Vec<Candidate<'_>>, now: SystemTime) -> impl Iterator<Item = (&Entry, SystemTime)> {
    candidates.sort_by(|one, other| one.rank.cmp(&other.rank));
    let (mut dated, mut latest) = (Vec::new(), SystemTime::UNIX_EPOCH);
    for equals in candidates.chunk_by(|one, other| one.rank == other.rank) {
        let kept = equals[0].kept.filter(|date| *date > latest && equals.iter().all(|it| it.kept == Some(*date)));
        latest = kept.unwrap_or(latest.max(now) + TICK);
        dated.extend(equals.iter().map(|candidate| (candidate.entry, latest)));
    }
    dated.into_iter()
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|found| found.modified()).ok()
}
