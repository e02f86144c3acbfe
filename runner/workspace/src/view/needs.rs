//! What a check needs besides a snapshot's own files.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::git_folder::checkout_around;
use crate::{Error, FolderKind, Mode, Policy, Snapshot, Tracker, listing};

/// A link into one of these leads to the machine, and not to anything of the user's that a check would write.
const SYSTEM: [&str; 13] =
    ["/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/nix", "/opt", "/proc", "/run", "/sbin", "/sys", "/usr"];

/// All paths but `build_links` are real and absolute.
pub struct Needs {
    /// The checkout that holds the workspace, or else the workspace.
    pub project: PathBuf,
    /// In the workspace: dependencies, git's folder, and files too large for the store.
    pub borrowed: Vec<PathBuf>,
    /// What the snapshot's links lead to outside the project.
    pub linked: BTreeSet<PathBuf>,
    /// Links that put build output on another disk. The view builds in a folder of its own there.
    pub build_links: BTreeSet<PathBuf>,
}

impl Needs {
    pub fn of(snapshot: &Snapshot, tracker: &Tracker, policy: &Policy) -> Result<Self, Error> {
        let workspace = tracker.root();
        // Some keep their settings in a repository at the top of their home. That is no project.
        let home = policy.variable("HOME").map_or(Path::new("/tmp"), Path::new);
        let is_project = |top: &&Path| !home.starts_with(top) && !Path::new("/tmp").starts_with(top);
        let project = checkout_around(workspace).filter(is_project).unwrap_or(workspace).to_owned();

        let (mut linked, mut build_links) = (BTreeSet::new(), BTreeSet::new());
        for link in snapshot.entries().iter().filter(|entry| entry.mode == Mode::Symlink && entry.stored) {
            if link.path.ends_with("target") && snapshot.get(link.path.with_file_name("Cargo.toml")).is_some() {
                build_links.insert(link.path.clone());
                continue;
            }
            let target = workspace.join(&link.path).with_file_name(OsStr::from_bytes(&tracker.read(link)?));
            let is_outside = |real: &PathBuf| !real.starts_with(&project) && !project.starts_with(real);
            let is_users = |real: &PathBuf| !SYSTEM.iter().any(|system| real.starts_with(system)) && real != "/tmp";
            linked.extend(target.canonicalize().ok().filter(is_outside).filter(is_users));
        }
        Ok(Self { borrowed: borrowed(workspace, snapshot), project, linked, build_links })
    }

    /// Whether there is anything besides git's folder, which every view can have.
    pub fn may_take_room(&self, workspace: &Path) -> bool {
        self.project != workspace || !self.linked.is_empty() || self.borrowed.iter().any(|real| !real.ends_with(".git"))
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
