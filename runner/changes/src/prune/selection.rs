//! Decides which sessions go.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jeden_home::{Home, OperationError};
use jeden_workspace::{Repack, diff, has_latecomers};

use super::candidate::{Candidate, size_of};
use super::removal::{self, is_own_stage};
use super::request::{Protection, PruneOptions};
use super::store::include;
use crate::apply::is_merged;
use crate::reading;
use crate::rivals::share_files;

/// Leaves the candidates with the most recently used first.
pub(super) fn select(home: &Home, candidates: &mut [Candidate], options: &PruneOptions) {
    candidates.sort_by_key(|candidate| Reverse(candidate.last_used));
    examine_worktrees(home, candidates, options);
    if let Some(limit) = options.max_size {
        fit(home, candidates, limit);
    }
    while let Some((at, protection)) = needed_by_another(candidates) {
        candidates[at].protection = Some(protection);
    }
}

/// Of sessions that share a worktree, the last to use it speaks for all.
fn examine_worktrees(home: &Home, candidates: &mut [Candidate], options: &PruneOptions) {
    let mut known: HashMap<PathBuf, Option<Protection>> = HashMap::new();
    for candidate in candidates.iter_mut().filter(|candidate| candidate.is_in_scope) {
        let Some(worktree) = candidate.worktree.clone() else { continue };
        let protection = known.entry(worktree).or_insert_with_key(|worktree| {
            candidate.own_bytes += candidate.stage.as_deref().map_or(0, size_of);
            let may_go = candidate.protection.is_none() && (candidate.is_due || options.max_size.is_some());
            let found = if may_go { protection_of(home, candidate, worktree, options) } else { Ok(None) };
            found.unwrap_or_else(|error| Some(Protection::Unreadable(error.to_string())))
        });
        candidate.protection = candidate.protection.take().or_else(|| protection.clone());
    }
}

fn protection_of(
    home: &Home,
    candidate: &Candidate,
    worktree: &Path,
    options: &PruneOptions,
) -> Result<Option<Protection>, OperationError> {
    let session = home.sessions().open_exactly(&candidate.id)?;
    let Some(isolation) = &session.state().isolation else { return Ok(None) };
    if !is_own_stage(home, isolation.folder()) {
        return Ok(Some(Protection::Unreadable(format!("{} is not one of jeden's worktrees", worktree.display()))));
    }
    if removal::is_locked(worktree) {
        return Ok(Some(Protection::LockedWorktree));
    }
    if options.takes_unmerged_work {
        return Ok(None);
    }
    let destination = reading::destination(home, &session, worktree)?;
    let tracker = reading::tracker(home, &session, &candidate.cwd)?;
    let is_as_left = match session.projection().periods.last().map(|period| period.left) {
        Some(Some(left)) => diff(&tracker.load(left)?, &tracker.peek()?).is_empty(),
        Some(None) => false,
        None => true,
    };
    // Snapshots do not see the rest of the repository, nor its commits.
    let has_more = has_latecomers(isolation.folder(), &candidate.cwd, session.made()?);
    if !is_as_left || has_more || !destination.is_clean_on(&isolation.branch) {
        return Ok(Some(Protection::EditedWorktree));
    }
    Ok((!is_merged(home, &session, &isolation.branch)?).then_some(Protection::Unmerged))
}

/// Makes the oldest sessions due, until the rest take no more than the limit.
fn fit(home: &Home, candidates: &mut [Candidate], limit: u64) {
    let mut staying: Vec<_> = candidates.iter_mut().filter(|it| it.is_in_scope && !it.is_leaving()).collect();
    staying.sort_by_key(|candidate| candidate.protection.is_none());
    let mut packs: HashMap<PathBuf, Repack> = HashMap::new();
    let mut total = 0;
    for candidate in staying {
        if total <= limit {
            let pack = packs.entry(candidate.checkout.clone()).or_default();
            let before = pack.bytes();
            // A store that cannot be read is reported when it is repacked.
            let _ = include(home, pack, candidate);
            total += candidate.own_bytes + pack.bytes() - before;
        }
        candidate.is_due |= total > limit;
    }
}

/// The first session that is to go although one that stays depends on it.
fn needed_by_another(candidates: &[Candidate]) -> Option<(usize, Protection)> {
    let staying: Vec<_> = candidates.iter().filter(|candidate| !candidate.is_leaving()).collect();
    let mut leaving = candidates.iter().enumerate().filter(|(_, candidate)| candidate.is_leaving());
    leaving.find_map(|(at, candidate)| Some((at, staying.iter().find_map(|other| dependence(other, candidate))?)))
}

fn dependence(staying: &Candidate, leaving: &Candidate) -> Option<Protection> {
    if leaving.worktree.as_ref().is_some_and(|worktree| staying.cwd.starts_with(worktree)) {
        return Some(Protection::SharedWorktree(staying.id.clone()));
    }
    let overlap = || staying.steps.iter().any(|step| leaving.steps.iter().any(|other| step.overlaps(other)));
    (share_files(&staying.cwd, &leaving.cwd) && overlap()).then(|| Protection::Witness(staying.id.clone()))
}
