//! Removes one session and its worktree. Each leaves its place in one rename, and the rest can be done by anyone.

use std::fs;
use std::path::{Path, PathBuf};

use jeden_home::{Home, OperationError};

use super::candidate::Candidate;
use super::request::Protection;
use crate::chores::Chore;
use crate::removal::{Removal, Worktree};

/// A session that was copied from elsewhere may name any folder.
pub(super) fn is_own_stage(home: &Home, stage: &Path) -> bool {
    home.worktrees_folder().canonicalize().is_ok_and(|own| stage.parent() == Some(own.as_path()))
}

/// Returns why not, if the session must stay after all.
pub(super) fn remove_session(
    home: &Home,
    candidate: &Candidate,
    keeps_receipts: bool,
) -> Result<Option<Protection>, OperationError> {
    let Some((session, _lease)) = candidate.seize(home) else { return Ok(Some(Protection::InUse)) };
    // After `git worktree remove`, only links are left on the stage.
    let stage = candidate.stage.clone().filter(|stage| stage.exists() && is_own_stage(home, stage));
    let worktree =
        stage.map(|path| Worktree { registration: candidate.worktree.as_deref().and_then(registration), path });
    let removal = Removal { worktree, ..Removal::of_folder(session.path().to_owned(), keeps_receipts) };
    let note = Chore::Removal(removal.clone()).note(home)?;

    let remove = || {
        if let Some(worktree) = &removal.worktree {
            let cannot = |error| OperationError::Machine(format!("cannot remove {}: {error}", worktree.path.display()));
            fs::rename(&worktree.path, worktree.aside()).map_err(cannot)?;
        }
        session.retire()?;
        removal.finish()
    };
    remove().inspect_err(|_| note.abandon()).map(|()| None)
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
