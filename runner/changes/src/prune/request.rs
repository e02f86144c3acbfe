//! What a pruning is asked, and what it answers.

use std::path::PathBuf;
use std::time::Duration;

use jeden_contracts::completion::Status;
use jeden_contracts::transcript::SessionState;
use jeden_ledger::checkout_of;
use serde::Serialize;

#[derive(Debug, Clone, Default)]
pub struct PruneOptions {
    /// Sessions that were last used longer ago than this are due.
    pub older_than: Option<Duration>,
    /// So are the oldest, until the rest fit in this many bytes.
    pub max_size: Option<u64>,
    /// Only the sessions of this folder.
    pub workspace: Option<PathBuf>,
    pub dry_run: bool,
    pub takes_open_work: bool,
    pub takes_unmerged_work: bool,
    pub takes_receipts: bool,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pruning {
    pub dry_run: bool,
    pub removed: Vec<Removed>,
    /// Sessions that were due.
    pub kept: Vec<Kept>,
    /// What stays of sessions that were removed.
    pub receipts: Vec<PathBuf>,
    pub freed_bytes: u64,
    pub remaining_bytes: u64,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Removed {
    pub session: String,
    /// `None` where only receipts were left of it.
    pub status: Option<Status>,
    pub worktree: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Kept {
    pub session: String,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum Protection {
    #[error("it is in use")]
    InUse,
    #[error("its work is open; --open takes it too")]
    Open,
    #[error("its work is not in the checkout; take it with `jeden apply`, or give it up with --unmerged")]
    Unmerged,
    #[error("its worktree has changed since it ended; --unmerged takes it too")]
    EditedWorktree,
    #[error("its worktree is locked; `git worktree unlock` lifts that")]
    LockedWorktree,
    #[error("session {0} works in its worktree")]
    SharedWorktree(String),
    #[error("it ran beside session {0}, whose undo needs it")]
    Witness(String),
    #[error("{0}")]
    Unreadable(String),
}

impl PruneOptions {
    pub(super) fn covers(&self, state: &SessionState) -> bool {
        self.workspace.as_ref().is_none_or(|folder| checkout_of(state) == folder)
    }
}
