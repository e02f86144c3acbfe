//! The files of a workspace at one moment, stored by content.

mod dependencies;
mod edit;
mod entry;
mod folders;
mod manifest;
mod outline;
mod pack;
mod repack;
mod scan;
mod stamp;
mod store;
mod tracker;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use edit::{Edit, FolderChange};
use entry::bytes_of;
pub use entry::{Entry, Folder, Mode, Skipped};
pub use folders::FolderKind;
use jeden_contracts::Digest;
pub use outline::Outline;
pub use repack::Repack;
use sha2::{Digest as _, Sha256};
pub(crate) use stamp::Stamp;
pub use tracker::Tracker;

/// Asked often while a tree is read; `true` ends it.
type Cancelled<'a> = &'a (dyn Fn() -> bool + Sync);

/// Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Snapshot(Arc<Listing>);

#[derive(Debug, Default)]
struct Listing {
    entries: Vec<Entry>,
    skipped: Vec<Skipped>,
    folders: Vec<Folder>,
    /// The files that [`Snapshot::with`] changed. No build that the snapshot holds has seen them. This is not stored.
    laid_over: BTreeSet<PathBuf>,
    id: OnceLock<Digest>,
    tree_digest: OnceLock<Digest>,
}

impl Snapshot {
    fn new(entries: Vec<Entry>, skipped: Vec<Skipped>, folders: Vec<Folder>) -> Self {
        Self(Arc::new(Listing { entries, skipped, folders, ..Listing::default() }))
    }

    fn decode(records: &[u8]) -> Option<Self> {
        manifest::decode(records).map(|(entries, skipped, folders)| Self::new(entries, skipped, folders))
    }

    fn encode(&self) -> manifest::Manifest {
        manifest::encode(self.entries(), self.skipped(), self.folders())
    }

    /// The snapshot's name in the store. It covers ignored files, permissions and empty folders too.
    pub fn id(&self) -> Digest {
        *self.0.id.get_or_init(|| Digest::of(self.encode().index))
    }

    /// The id that jeden 0.1.0 gave these files. It knew neither permissions nor empty folders.
    pub fn first_format_id(&self) -> Digest {
        let entries = self.entries().iter().map(|entry| Entry { permissions: None, ..entry.clone() });
        Self::new(entries.collect(), self.skipped().to_vec(), Vec::new()).id()
    }

    /// A digest of the files that are not ignored, which is the same for every checkout of them.
    pub fn tree_digest(&self) -> Digest {
        *self.0.tree_digest.get_or_init(|| {
            let mut hasher = Sha256::new();
            for entry in self.entries().iter().filter(|entry| !entry.ignored) {
                for part in [&[manifest::tag_of(entry.mode)], &entry.digest.0[..], entry.key(), b"\0"] {
                    hasher.update(part);
                }
            }
            hasher.into()
        })
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0.entries
    }

    pub fn skipped(&self) -> &[Skipped] {
        &self.0.skipped
    }

    pub fn folders(&self) -> &[Folder] {
        &self.0.folders
    }

    /// Whether the two have the same id, found without hashing.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.entries() == other.entries() && self.skipped() == other.skipped() && self.folders() == other.folders()
    }

    pub(crate) fn is_laid_over(&self, path: &Path) -> bool {
        self.0.laid_over.contains(path)
    }

    pub fn get(&self, path: impl AsRef<Path>) -> Option<&Entry> {
        let path = bytes_of(path.as_ref());
        self.entries().binary_search_by(|entry| entry.key().cmp(path)).ok().map(|index| &self.entries()[index])
    }

    /// The entries anywhere below a folder.
    pub fn under(&self, folder: impl AsRef<Path>) -> &[Entry] {
        let prefix = folder.as_ref().join("");
        let prefix = bytes_of(&prefix);
        let rest = &self.entries()[self.entries().partition_point(|entry| entry.key() < prefix)..];
        &rest[..rest.partition_point(|entry| entry.key().starts_with(prefix))]
    }

    /// This snapshot with files laid over it. Whatever stands in their way goes: a file or link where one needs a
    /// folder, or a folder where one goes.
    #[must_use]
    pub fn with(&self, entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut merged: BTreeMap<_, _> = self.entries().iter().map(|old| (old.key().to_vec(), old.clone())).collect();
        let (mut folders, mut laid_over) = (self.0.folders.clone(), self.0.laid_over.clone());
        for mut entry in entries {
            let replaced = self.get(&entry.path);
            if let Some(replaced) = replaced.filter(|replaced| replaced.mode == entry.mode) {
                entry.permissions = entry.permissions.or(replaced.permissions);
            }
            if !Entry::alike(replaced, Some(&entry)) {
                laid_over.insert(entry.path.clone());
            }
            if replaced.is_none() {
                folders.retain(|folder| !folder.path.starts_with(&entry.path));
            }
            let inside = bytes_of(&entry.path.join("")).to_vec();
            let below = merged.range(inside.clone()..).map(|(key, _)| key).take_while(|key| key.starts_with(&inside));
            let above = entry.path.ancestors().map(|folder| bytes_of(folder).to_vec());
            for key in below.cloned().chain(above).collect::<Vec<_>>() {
                merged.remove(&key);
            }
            merged.insert(entry.key().to_vec(), entry);
        }
        let (entries, skipped) = (merged.into_values().collect(), self.skipped().to_vec());
        Self(Arc::new(Listing { entries, skipped, folders, laid_over, ..Listing::default() }))
    }

    /// This snapshot less some files, empty folders or skipped folders.
    #[must_use]
    pub fn without(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let gone: HashSet<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        Self(Arc::new(Listing {
            entries: self.entries().iter().filter(|entry| !gone.contains(&entry.path)).cloned().collect(),
            skipped: self.skipped().iter().filter(|folder| !gone.contains(&folder.path)).cloned().collect(),
            folders: self.folders().iter().filter(|folder| !gone.contains(&folder.path)).cloned().collect(),
            laid_over: self.0.laid_over.clone(),
            ..Listing::default()
        }))
    }
}
