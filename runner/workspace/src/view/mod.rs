//! Runs a command against a snapshot, leaving the workspace as it is.

mod links;
mod mirror;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use jeden_process::{Cancelled, Command, Output};
use mirror::Mirror;

use crate::remove::remove_all;
use crate::sandbox::StandIn;
use crate::{Error, FolderKind, Level, Sandbox, Snapshot, Tracker, cannot};

/// A folder in which snapshots take turns. It keeps build output between runs, and may be deleted at any time.
///
/// It belongs under a masked path, so that no other command can plant anything in it.
pub struct View {
    folder: PathBuf,
    secret: bool,
    mirror: Mutex<Mirror>,
}

impl View {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), secret: false, mirror: Mutex::default() }
    }

    /// For hidden files: nothing that a command writes here lasts outside the view, not even in a package cache.
    #[must_use]
    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    /// Where the last command's files are, until the next one runs.
    pub fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    /// Runs a command among exactly the snapshot's files and the workspace's dependency folders.
    ///
    /// With mounts they appear at the workspace's own path; otherwise the command runs in [`View::files`].
    pub fn run(
        &self,
        tracker: &Tracker,
        sandbox: &Sandbox,
        snapshot: &Snapshot,
        mut command: Command,
        cancelled: Cancelled<'_>,
    ) -> Result<Output, Error> {
        let mut mirror = self.mirror.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = self.folder.as_path();
        let folder =
            fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(cannot("create", folder))?;
        let lock = folder.join("lock");
        let _turn = File::create(&lock).and_then(|file| file.lock().map(|()| file)).map_err(cannot("lock", &lock))?;
        let [files, temporary, layers] = ["files", "tmp", "layers"].map(|name| folder.join(name));
        for folder in [&temporary, &layers] {
            remove_all(folder).and_then(|()| fs::create_dir(folder)).map_err(cannot("empty", folder))?;
        }
        mirror.update(&files, snapshot, tracker)?;

        let workspace = tracker.root();
        let borrowed = borrowed(workspace, snapshot);
        let mounted = sandbox.level() == Level::Mounts;
        for path in &borrowed {
            let (real, place) = (workspace.join(path), files.join(path));
            let made = if mounted { links::mount_point(&real, &place) } else { links::borrow(&real, &place) };
            made.map_err(cannot("create", &place))?;
        }
        let root = if mounted { workspace } else { &files };
        let inside = command.get_cwd().map_or(Path::new(""), |cwd| cwd.strip_prefix(workspace).unwrap_or(cwd));
        let cwd = root.join(inside);
        if sandbox.policy().variable("CARGO_TARGET_DIR").is_some() {
            command = command.env("CARGO_TARGET_DIR", root.join("target"));
        }
        if !mounted {
            command = command.envs(links::redirections(workspace, &files, &borrowed, sandbox.policy()));
            if self.secret {
                command = command
                    .envs(["XDG_CACHE_HOME", "GOCACHE", "npm_config_cache"].map(|name| (name, temporary.join(name))));
            }
        }
        let borrowed = borrowed.iter().map(|path| workspace.join(path)).collect();
        let access = sandbox.for_check(StandIn { files, borrowed, layers }, temporary, self.secret)?;
        Ok(sandbox.confine(command.cwd(cwd), &access)?.run(cancelled)?)
    }
}

/// What the view takes from the real workspace: dependencies, git's folder, and files too large for the store.
fn borrowed(workspace: &Path, snapshot: &Snapshot) -> Vec<PathBuf> {
    let folders = snapshot.skipped().iter().filter(|folder| {
        matches!(folder.kind, FolderKind::Dependencies | FolderKind::Repository)
            && snapshot.under(&folder.path).is_empty()
            && folder.path.ancestors().all(|above| snapshot.get(above).is_none())
    });
    let files = snapshot.entries().iter().filter(|entry| !entry.stored).map(|entry| &entry.path);
    // A link put in its place could lead to something masked.
    let is_real = |path: &&PathBuf| workspace.join(path).canonicalize().is_ok_and(|real| real == workspace.join(path));
    folders.map(|folder| &folder.path).chain(files).filter(is_real).cloned().collect()
}
