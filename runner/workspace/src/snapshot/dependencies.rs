//! Tells that a dependency folder has changed, though snapshots leave its files out.

use std::collections::BTreeMap;
use std::fs::{self, DirEntry};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jeden_contracts::Digest;
use sha2::{Digest as _, Sha256};

use super::{FolderKind, Snapshot, Tracker};

/// What merely running tests, or an install with nothing to do, writes among installed packages.
const TRACES_OF_USE: [&str; 16] = [
    ".astro",
    ".cache",
    ".lock",
    ".modules.yaml",
    ".package-lock.json",
    ".pnpm-workspace-state-v1.json",
    ".pnpm-workspace-state.json",
    ".tmp",
    ".vite",
    ".vite-temp",
    ".vitest",
    ".yarn-integrity",
    ".yarn-state.yml",
    ".DS_Store",
    ".tox-info.json",
    "file.lock",
];

impl Tracker {
    /// For each dependency folder of the snapshot, a digest of the names, sizes and change times of the files that it
    /// holds now. No file is read.
    pub fn dependency_stamp(&self, snapshot: &Snapshot) -> BTreeMap<String, Digest> {
        let mut stamps = BTreeMap::new();
        for folder in snapshot.skipped().iter().filter(|folder| folder.kind == FolderKind::Dependencies) {
            let mut hasher = Sha256::new();
            stamp_folder(&self.root().join(&folder.path), &mut hasher);
            stamps.insert(folder.path.to_string_lossy().into_owned(), hasher.into());
        }
        stamps
    }
}

fn stamp_folder(folder: &Path, hasher: &mut Sha256) {
    let mut items: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    items.sort_by_cached_key(DirEntry::file_name);
    for item in items.iter().filter(|item| !is_trace_of_use(item)) {
        let Ok(found) = item.metadata() else { continue };
        // A folder's own times move whenever a cache appears in it.
        if found.is_dir() {
            stamp_folder(&item.path(), hasher);
            continue;
        }
        hasher.update(item.path().as_os_str().as_bytes());
        hasher.update([0]);
        hasher.update(found.size().to_le_bytes());
        // Pnpm and uv link files from a store, and their change times move when any other project links them too.
        let time = match found.nlink() {
            1 => [found.ctime(), found.ctime_nsec()],
            _ => [found.mtime(), found.mtime_nsec()],
        };
        hasher.update(time.map(i64::to_le_bytes).as_flattened());
    }
}

fn is_trace_of_use(item: &DirEntry) -> bool {
    let (name, path) = (item.file_name(), item.path());
    let is_tox_scratch = ["log", "tmp"].iter().any(|scratch| name == *scratch)
        && path.ancestors().nth(2).and_then(Path::file_name).is_some_and(|above| above == ".tox" || above == ".nox");
    is_tox_scratch
        || TRACES_OF_USE.iter().any(|trace| name == *trace)
        || FolderKind::by_name(name.as_bytes()) == Some(FolderKind::Cache)
}
