//! What a check needs besides a snapshot's own files.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::git_folder::checkout_around;
use crate::redirect::may_name_the_project;
use crate::{Entry, Error, FolderKind, Mode, Policy, Snapshot, Tracker, listing};

/// A link into one of these leads to the machine, and not to anything of the user's that a check would write.
const SYSTEM: [&str; 13] =
    ["/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/nix", "/opt", "/proc", "/run", "/sbin", "/sys", "/usr"];
const MOST_MANIFESTS_READ: usize = 100;
const LARGEST_MANIFEST: u64 = 256 << 10;

/// `../library`, without what follows it.
static NEIGHBOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)(?:\.\./)+[\w@+-][\w.@+-]*").expect("the pattern is valid"));

/// All paths but `build_links` are real and absolute.
pub struct Needs {
    /// The checkout that holds the workspace, or else the workspace.
    pub project: PathBuf,
    /// In the workspace: dependencies, git's folder, and files too large for the store.
    pub borrowed: Vec<PathBuf>,
    /// What links, manifests and commands lead to outside the project.
    pub outside: BTreeSet<PathBuf>,
    /// Links that put build output on another disk. The view builds in a folder of its own there.
    pub build_links: BTreeSet<PathBuf>,
    /// Whether the snapshot has a crate, which Cargo may build in a folder above the workspace.
    pub has_crate: bool,
}

impl Needs {
    /// `named` are the real paths that commands have named.
    pub fn of(
        snapshot: &Snapshot,
        tracker: &Tracker,
        policy: &Policy,
        named: BTreeSet<PathBuf>,
    ) -> Result<Self, Error> {
        let workspace = tracker.root();
        // Some keep their settings in a repository at the top of their home. That is no project.
        let home = policy.variable("HOME").map_or(Path::new("/tmp"), Path::new);
        let is_project = |top: &&Path| !home.starts_with(top) && !Path::new("/tmp").starts_with(top);
        let project = checkout_around(workspace).filter(is_project).unwrap_or(workspace).to_owned();

        let (mut outside, mut build_links) = (named, BTreeSet::new());
        for link in snapshot.entries().iter().filter(|entry| entry.mode == Mode::Symlink && entry.stored) {
            if link.path.ends_with("target") && snapshot.get(link.path.with_file_name("Cargo.toml")).is_some() {
                build_links.insert(link.path.clone());
            } else {
                let target = workspace.join(&link.path).with_file_name(OsStr::from_bytes(&tracker.read(link)?));
                outside.extend(target.canonicalize());
            }
        }
        for manifest in manifests(snapshot) {
            let folder = workspace.join(manifest.path.parent().unwrap_or(Path::new("")));
            outside.extend(neighbours_named(&tracker.read(manifest)?, &folder));
        }
        outside.retain(|real| {
            let is_too_wide = [&project, home, Path::new("/tmp")].iter().any(|inner| inner.starts_with(real));
            !is_too_wide && !real.starts_with(&project) && !SYSTEM.iter().any(|system| real.starts_with(system))
        });
        let has_crate = snapshot.entries().iter().any(|entry| entry.key().ends_with(b"Cargo.toml"));
        Ok(Self { borrowed: borrowed(workspace, snapshot), project, outside, build_links, has_crate })
    }

    /// Whether there is anything besides git's folder, which every view can have.
    pub fn may_take_room(&self, workspace: &Path) -> bool {
        self.project != workspace
            || !self.outside.is_empty()
            || self.borrowed.iter().any(|real| !real.ends_with(".git"))
    }

    /// The rest of the project, when the workspace is only a part of it. The nearest come first.
    pub fn siblings(&self, workspace: &Path) -> Vec<PathBuf> {
        let mut siblings = Vec::new();
        for inner in workspace.ancestors().take_while(|inner| *inner != self.project) {
            siblings.extend(listing(inner.parent().unwrap_or(inner)).into_iter().filter(|other| other != inner));
        }
        siblings
    }
}

/// The real paths of the things above a folder that a text in it names.
pub fn neighbours_named(text: &[u8], folder: &Path) -> Vec<PathBuf> {
    let paths = NEIGHBOUR.find_iter(text).map(|found| folder.join(OsStr::from_bytes(found.as_bytes())));
    paths.filter_map(|path| path.canonicalize().ok()).collect()
}

/// The build files and scripts that are nearest to the top, and so most likely to name something outside.
fn manifests(snapshot: &Snapshot) -> impl Iterator<Item = &Entry> {
    let is_readable = |entry: &&Entry| entry.stored && !entry.ignored && entry.size <= LARGEST_MANIFEST;
    let mut found: Vec<_> = snapshot.entries().iter().filter(is_readable).collect();
    found.retain(|entry| entry.mode != Mode::Symlink && may_name_the_project(&entry.path));
    found.sort_by_key(|entry| entry.path.iter().count());
    found.into_iter().take(MOST_MANIFESTS_READ)
}

fn borrowed(workspace: &Path, snapshot: &Snapshot) -> Vec<PathBuf> {
    let folders = snapshot.skipped().iter().filter(|folder| {
        matches!(folder.kind, FolderKind::Dependencies | FolderKind::Repository)
            && snapshot.under(&folder.path).is_empty()
            && folder.path.ancestors().all(|above| snapshot.get(above).is_none())
    });
    let files = snapshot.entries().iter().filter(|entry| !entry.stored).map(|entry| &entry.path);
    // A link put in its place could lead to something masked. Only `.git` may be one, and it is never followed blindly.
    let is_real = |path: &PathBuf| {
        let checked = if path.ends_with(".git") && path.exists() { path.parent().unwrap_or(path) } else { path };
        checked.canonicalize().is_ok_and(|real| real == checked)
    };
    folders.map(|folder| &folder.path).chain(files).map(|path| workspace.join(path)).filter(is_real).collect()
}
