//! Goes through the sessions once, and then shrinks what they shared.

use jeden_home::{Home, OperationError};
use jeden_ledger::{LedgerError, pruning};

use super::candidate::{self, Candidate};
use super::removal::remove_session;
use super::request::{Kept, Protection, PruneOptions, Pruning, Removed};
use super::selection::select;
use super::store::{self, repack};
use crate::chores::Chore;
use crate::removal::Removal;

pub fn prune(home: &Home, options: &PruneOptions) -> Result<Pruning, OperationError> {
    let mut pruning = Pruning { dry_run: options.dry_run, ..Pruning::default() };
    let mut candidates = Vec::new();
    for id in home.sessions().ids()? {
        match Candidate::examine(home, &id, options) {
            Ok(candidate) => candidates.push(candidate),
            Err(LedgerError::Pruned { .. }) => prune_receipts(home, &id, options, &mut pruning)?,
            Err(error) => pruning.keep(&id, &Protection::Unreadable(error.to_string())),
        }
    }
    select(home, &mut candidates, options);
    let shared_before = store::size_of_packs(candidates.iter().filter(|candidate| candidate.is_in_scope));

    let mut staying = Vec::new();
    for mut candidate in candidates.into_iter().filter(|candidate| candidate.is_in_scope) {
        if candidate.is_leaving() && !options.dry_run {
            candidate.protection = remove_session(home, &candidate, !options.takes_receipts)?;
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
    let shared_after = repack(home, &staying, options.dry_run, &mut pruning.warnings);
    pruning.freed_bytes += shared_before.saturating_sub(shared_after);
    pruning.remaining_bytes += shared_after;
    Ok(pruning)
}

/// For a folder of which an earlier pruning kept the receipts.
fn prune_receipts(home: &Home, id: &str, options: &PruneOptions, pruning: &mut Pruning) -> Result<(), OperationError> {
    let folder = home.sessions().path().join(id);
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
        let _note = Chore::Removal(removal.clone()).note(home)?;
        removal.finish()?;
    }
    Ok(())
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
