//! A verdict is about one tree. This finds out whether the workspace still is that tree.

use std::fs;
use std::path::PathBuf;

use jeden_contracts::answer::TaskKind;
use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::completion::{Completion, Status, Summary};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;
use jeden_verifier::census::name;
use jeden_verifier::work::WorkState;
use jeden_workspace::{Snapshot, Tracker, diff};

use crate::reading;

const MOST_PATHS_LISTED: usize = 100;

/// The tree that a session's verdict is about, and how the workspace differs from it.
pub struct Proved {
    pub tree: Snapshot,
    pub changed: Vec<String>,
}

impl Proved {
    /// Requests may have been accepted in different rounds. The tree nearest to the present one is the last that was
    /// proved. `None` if there is no proof.
    pub fn find(state: &WorkState, tracker: &Tracker) -> Result<Option<Self>, jeden_workspace::Error> {
        Self::nearest_to(&tracker.peek()?, state, tracker)
    }

    pub fn nearest_to(
        now: &Snapshot,
        state: &WorkState,
        tracker: &Tracker,
    ) -> Result<Option<Self>, jeden_workspace::Error> {
        let excluded = excluded_by_receipt(state);
        let mut candidates = Vec::new();
        for proof in state.accepted_requests().rev().filter_map(|request| request.proof.as_ref()) {
            let tree = tracker.load(proof.tree)?;
            let mut changes = diff(&tree, now);
            changes.retain(|change| !change.is_ignored() && !excluded.iter().any(|own| change.path.starts_with(own)));
            let changed = changes.iter().map(|change| change.path.to_string_lossy().into_owned()).collect();
            candidates.push(Self { tree, changed });
        }
        Ok(candidates.into_iter().min_by_key(|proved| proved.changed.len()))
    }
}

/// The reports and logs of the run that was verified. They were written after its verdict, and are no change to the work.
fn excluded_by_receipt(state: &WorkState) -> Vec<PathBuf> {
    let bytes = state.receipt.as_ref().and_then(|path| fs::read(path).ok());
    let statement = bytes.and_then(|bytes| jeden_verifier::receipt::read(&bytes).ok());
    statement.map(|statement| statement.predicate.excluded).unwrap_or_default()
}

/// The files that differ from those which complete work was verified with. An answer to a question vouches for none.
pub fn changed_since_verdict(state: &WorkState, tracker: &Tracker) -> Result<Vec<String>, OperationError> {
    let mut tasks = state.accepted_requests().flat_map(|request| state.tasks_of(request.id));
    if !state.is_complete() || tasks.all(|task| task.kind == TaskKind::Answer) {
        return Ok(Vec::new());
    }
    let changed = Proved::find(state, tracker)?.map(|proved| proved.changed).unwrap_or_default();
    Ok(changed.into_iter().take(MOST_PATHS_LISTED).collect())
}

/// Makes an invocation end as blocked. Nothing is stored, so the verdict holds again once the files are put back.
pub fn withhold_verdict(state: &mut Completion, changed: Vec<String>) {
    let message = format!(
        "these files are not the ones that were verified, so the verdict does not cover them: {}. Put them back, or \
         have the present ones judged with `jeden prove` or a new request",
        name::list(&changed)
    );
    (state.status, state.complete) = (Status::Blocked, false);
    (state.assurance, state.grade, state.receipt) = (None, None, None);
    (state.blocker, state.changed_since) = (Some(Blocker::new(Activity::Verdict, message)), changed);
}

/// Retained work for a person to read: it says so if the workspace has moved on since the verdict.
pub fn present_summary(home: &Home, session: &mut Session) -> Result<Summary, OperationError> {
    let mut summary = session.current_summary()?;
    // A session whose workspace is gone can still be read.
    if summary.completion.complete
        && let Ok(tracker) = reading::tracker(home, session, &session.state().cwd)
    {
        summary.completion.changed_since = changed_since_verdict(session.work(), &tracker).unwrap_or_default();
    }
    Ok(summary)
}
