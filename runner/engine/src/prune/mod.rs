//! `jeden prune`: removes finished sessions, their worktrees, and the snapshots that no session needs.

mod candidate;
mod removal;
mod selection;
mod store;

use std::path::PathBuf;
use std::time::Duration;

use jeden_contracts::completion::Status;
use jeden_contracts::transcript::SessionState;
use jeden_ledger::{LedgerError, checkout_of, pruning};
use serde::Serialize;

use self::candidate::Candidate;
pub(crate) use self::removal::Removal;
use crate::tidy::Chore;
use crate::{Engine, EngineError};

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
enum Protection {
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

impl Engine {
    pub fn prune(&self, options: &PruneOptions) -> Result<Pruning, EngineError> {
        let mut pruning = Pruning { dry_run: options.dry_run, ..Pruning::default() };
        let mut candidates = Vec::new();
        for id in self.sessions().ids()? {
            match Candidate::examine(self, &id, options) {
                Ok(candidate) => candidates.push(candidate),
                Err(LedgerError::Pruned { .. }) => self.prune_receipts(&id, options, &mut pruning)?,
                Err(error) => pruning.keep(&id, &Protection::Unreadable(error.to_string())),
            }
        }
        self.select(&mut candidates, options);
        let shared_before = store::size_of_packs(candidates.iter().filter(|candidate| candidate.is_in_scope));

        let mut staying = Vec::new();
        for mut candidate in candidates.into_iter().filter(|candidate| candidate.is_in_scope) {
            if candidate.is_leaving() && !options.dry_run {
                candidate.protection = self.remove(&candidate, !options.takes_receipts)?;
            }
            if candidate.is_leaving() {
                pruning.count_as_removed(candidate, options);
                continue;
            }
            if let Some(protection) = candidate.protection.as_ref().filter(|_| candidate.is_due) {
                pruning.keep(&candidate.id, protection);
            }
            pruning.remaining_bytes += candidate.own_bytes;
            staying.push(candidate);
        }
        let shared_after = self.repack(&staying, options.dry_run, &mut pruning.warnings);
        pruning.freed_bytes += shared_before.saturating_sub(shared_after);
        pruning.remaining_bytes += shared_after;
        Ok(pruning)
    }

    /// For a folder of which an earlier pruning kept the receipts.
    fn prune_receipts(&self, id: &str, options: &PruneOptions, pruning: &mut Pruning) -> Result<(), EngineError> {
        let folder = self.sessions().path().join(id);
        let is_due = pruning::receipts_of(&folder).iter().all(|receipt| {
            let age = receipt.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            options.older_than.zip(age).is_some_and(|(limit, age)| age >= limit)
        });
        let is_in_scope = pruning::retired_state(&folder).is_some_and(|state| options.covers(&state));
        if !(options.takes_receipts && is_due && is_in_scope) {
            return Ok(());
        }
        pruning.freed_bytes += candidate::size_of(&folder);
        pruning.removed.push(Removed { session: id.to_owned(), status: None, worktree: None });
        if !options.dry_run {
            let removal = Removal::of_folder(folder, false);
            let _note = self.note(&Chore::Removal(removal.clone()))?;
            removal.finish()?;
        }
        Ok(())
    }
}

impl PruneOptions {
    fn covers(&self, state: &SessionState) -> bool {
        self.workspace.as_ref().is_none_or(|folder| checkout_of(state) == folder)
    }
}

impl Pruning {
    fn keep(&mut self, session: &str, protection: &Protection) {
        self.kept.push(Kept { session: session.to_owned(), reason: protection.to_string() });
    }

    fn count_as_removed(&mut self, candidate: Candidate, options: &PruneOptions) {
        self.freed_bytes += candidate.own_bytes;
        if !options.takes_receipts {
            self.receipts.extend(candidate.receipts);
        }
        let (session, status, worktree) = (candidate.id, Some(candidate.status), candidate.worktree);
        self.removed.push(Removed { session, status, worktree });
    }
}
