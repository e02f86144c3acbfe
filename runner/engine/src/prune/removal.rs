//! Removes one session and its worktree. Each leaves its place in one rename, and the rest can be done by anyone.

use std::fs;
use std::path::{Path, PathBuf};

use jeden_ledger::pruning;
use serde::{Deserialize, Serialize};

use super::Protection;
use super::candidate::Candidate;
use crate::tidy::{Chore, remove};
use crate::{Engine, EngineError};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Removal {
    folder: PathBuf,
    keeps_receipts: bool,
    worktree: Option<Worktree>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Worktree {
    path: PathBuf,
    /// What the repository keeps of it. Its branch lies elsewhere, and stays.
    registration: Option<PathBuf>,
}

impl Engine {
    /// A session that was copied from elsewhere may name any folder.
    pub(super) fn is_own_stage(&self, stage: &Path) -> bool {
        self.home().join("worktrees").canonicalize().is_ok_and(|own| stage.parent() == Some(own.as_path()))
    }

    /// Returns why not, if the session must stay after all.
    pub(super) fn remove(
        &self,
        candidate: &Candidate,
        keeps_receipts: bool,
    ) -> Result<Option<Protection>, EngineError> {
        let Some((session, _lease)) = candidate.seize(self) else { return Ok(Some(Protection::InUse)) };
        // After `git worktree remove`, only links are left on the stage.
        let stage = candidate.stage.clone().filter(|stage| stage.exists() && self.is_own_stage(stage));
        let worktree =
            stage.map(|path| Worktree { registration: candidate.worktree.as_deref().and_then(registration), path });
        let removal = Removal { worktree, ..Removal::of_folder(session.path().to_owned(), keeps_receipts) };
        let note = self.note(&Chore::Removal(removal.clone()))?;

        let remove = || {
            if let Some(worktree) = &removal.worktree {
                let cannot =
                    |error| EngineError::Machine(format!("cannot remove {}: {error}", worktree.path.display()));
                fs::rename(&worktree.path, worktree.aside()).map_err(cannot)?;
            }
            session.retire()?;
            removal.finish()
        };
        remove().inspect_err(|_| note.abandon()).map(|()| None)
    }
}

impl Removal {
    pub(super) fn of_folder(folder: PathBuf, keeps_receipts: bool) -> Self {
        Self { folder, keeps_receipts, worktree: None }
    }

    /// Touches nothing that is still in its place.
    pub fn finish(&self) -> Result<(), EngineError> {
        if let Some(worktree) = self.worktree.as_ref().filter(|worktree| worktree.aside().exists()) {
            worktree.registration.iter().try_for_each(|folder| remove(folder))?;
            remove(&worktree.aside())?;
        }
        pruning::leftovers(&self.folder, self.keeps_receipts).iter().try_for_each(|path| remove(path))
    }
}

impl Worktree {
    fn aside(&self) -> PathBuf {
        self.path.with_added_extension("pruned")
    }
}

/// The worktree's own folder in its repository. The work could have written anything into `.git`, so that folder must
/// name the worktree back.
fn registration(worktree: &Path) -> Option<PathBuf> {
    let follow = |file: &Path, prefix: &str| {
        let text = fs::read_to_string(file).ok()?;
        file.with_file_name(text.trim_end().strip_prefix(prefix)?).canonicalize().ok()
    };
    let marker = worktree.join(".git");
    let folder = follow(&marker, "gitdir: ")?;
    let repository = follow(&folder.join("commondir"), "")?;
    (folder.parent()? == repository.join("worktrees") && follow(&folder.join("gitdir"), "")? == marker)
        .then_some(folder)
}

pub(super) fn is_locked(worktree: &Path) -> bool {
    registration(worktree).is_some_and(|folder| folder.join("locked").exists())
}
