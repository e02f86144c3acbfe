//! What is left to delete of a pruned session. Anyone may finish it, at any time.

use std::path::{Path, PathBuf};

use jeden_home::OperationError;
use jeden_ledger::pruning;
use jeden_workspace::remove_all;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Removal {
    pub folder: PathBuf,
    pub keeps_receipts: bool,
    pub worktree: Option<Worktree>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Worktree {
    pub path: PathBuf,
    /// What the repository keeps of it. Its branch lies elsewhere, and stays.
    pub registration: Option<PathBuf>,
}

impl Removal {
    pub fn of_folder(folder: PathBuf, keeps_receipts: bool) -> Self {
        Self { folder, keeps_receipts, worktree: None }
    }

    /// Touches nothing that is still in its place.
    pub fn finish(&self) -> Result<(), OperationError> {
        if let Some(worktree) = self.worktree.as_ref().filter(|worktree| worktree.aside().exists()) {
            worktree.registration.iter().try_for_each(|folder| remove(folder))?;
            remove(&worktree.aside())?;
        }
        pruning::leftovers(&self.folder, self.keeps_receipts).iter().try_for_each(|path| remove(path))
    }
}

impl Worktree {
    pub fn aside(&self) -> PathBuf {
        self.path.with_added_extension("pruned")
    }
}

pub fn remove(path: &Path) -> Result<(), OperationError> {
    remove_all(path).map_err(|error| OperationError::Machine(format!("cannot remove {}: {error}", path.display())))
}
