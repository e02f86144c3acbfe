//! A commit as the proof sees it, and what of a change it cannot see.

use std::path::{Path, PathBuf};

use jeden_engine::Runner;
use jeden_home::OperationError;
use jeden_verifier::census::name;
use jeden_workspace::{Difference, FolderKind, Repository, Snapshot, Tracker};

/// A folder of any other name is taken for installed packages or build output only by what it holds.
const INSTALLED: [&str; 8] = ["node_modules", ".pnpm-store", ".tox", ".nox", ".venv", "venv", "env", "target"];

pub(crate) struct CheckedOut {
    pub snapshot: Snapshot,
    /// What differs from the working tree, though the snapshot has it as the working tree does.
    pub exceptions: Vec<String>,
}

impl CheckedOut {
    pub fn of(difference: &Difference, tracker: &Tracker) -> Result<Self, OperationError> {
        let present = tracker.snapshot()?;
        let unjudged = [
            ("in dependency or build folders", borrowed_though_changed(difference, &present)?),
            ("outside the workspace", difference.outside.clone()),
            ("in submodules that are not checked out", difference.absent_submodules.clone()),
        ];
        let mut exceptions = Vec::new();
        for (place, paths) in unjudged.iter().filter(|(_, paths)| !paths.is_empty()) {
            let paths = name::list(paths.iter().map(|path| path.to_string_lossy()));
            exceptions.push(format!("the base was given the change's files {place}, so these are not judged: {paths}"));
        }
        Ok(Self { snapshot: difference.applied_to(&present, tracker)?, exceptions })
    }
}

/// A change could dress its tests up as an environment, to have them left out of every snapshot.
fn borrowed_though_changed(difference: &Difference, present: &Snapshot) -> Result<Vec<PathBuf>, OperationError> {
    let paths = difference.paths();
    let mut folders = Vec::new();
    for folder in present.skipped() {
        let is_touched = paths.iter().any(|path| path.starts_with(&folder.path));
        if !is_touched || !matches!(folder.kind, FolderKind::Dependencies | FolderKind::Build) {
            continue;
        }
        if !is_named_as_installed(&folder.path) {
            return Err(OperationError::Usage(format!(
                "tracked files differ in {}, which looks like an installed environment or build output, so jeden \
                 cannot judge them; take that folder out of git, or remove what makes it look so",
                folder.path.display()
            )));
        }
        folders.push(folder.path.clone());
    }
    Ok(folders)
}

fn is_named_as_installed(folder: &Path) -> bool {
    INSTALLED.iter().any(|name| folder.ends_with(name))
}

/// The repository around the workspace.
pub(crate) fn repository(runner: &Runner) -> Result<Repository, OperationError> {
    Repository::open(&runner.sandbox_policy(Vec::new())).map_err(|error| match error {
        jeden_workspace::Error::NoRepository { path, message } => OperationError::Usage(format!(
            "{} is in no git checkout ({message}), so it has no base; run this in one, or name one with --cwd",
            path.display()
        )),
        other => other.into(),
    })
}
