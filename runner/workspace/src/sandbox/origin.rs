//! The checkout that an isolated workspace is a copy of.

use std::path::PathBuf;

use crate::git_folder::GitFolder;
use crate::redirect::Relocation;

/// Commands that would load the checkout's code get the worktree's.
#[derive(Clone, PartialEq)]
pub struct Origin {
    pub checkout: PathBuf,
    pub worktree: PathBuf,
    /// A folder that commands can read and not write, for the links that redirect them.
    pub signposts: PathBuf,
}

impl Origin {
    pub(crate) fn relocation(&self) -> Relocation {
        let mut relocation = Relocation::default();
        relocation.add(&self.checkout, &self.worktree);
        // It may lie inside the checkout.
        relocation.add(&self.worktree, &self.worktree);
        relocation
    }

    /// Whether a check can do without all that is in the checkout, but for its `.git`.
    pub(crate) fn can_be_covered(&self) -> bool {
        let is_reachable =
            |git: GitFolder| git.shared == self.checkout.join(".git") || !git.shared.starts_with(&self.checkout);
        self.checkout.is_dir()
            && !self.worktree.starts_with(&self.checkout)
            && GitFolder::around(&self.worktree).is_some_and(is_reachable)
    }
}
