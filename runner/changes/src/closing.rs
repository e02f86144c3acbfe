//! Ends a work period, with a record of the changes in it that none of its steps accounts for.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jeden_contracts::transcript::{Hand, Record, Touch};
use jeden_home::OperationError;
use jeden_ledger::{LastSign, Session, WorkPeriod};
use jeden_workspace::{Edit, Snapshot, Tracker};
use jiff::Timestamp;

/// Ends the open work period, if there is one, at the tree as it is now.
pub fn close(session: &mut Session, tracker: &Tracker, tree: &Snapshot, ending: Ending) -> Result<(), OperationError> {
    let Some(period) = session.projection().open_period() else { return Ok(()) };
    let edit = Edit::between(&tracker.load(period.found)?, tree);
    for touch in missing_touches(session, period, tracker.root(), &edit, ending)? {
        session.append(Record::WorkspaceTouched(touch))?;
    }
    session.append(Record::WorkspaceLeft { snapshot: tree.id() })?;
    Ok(session.start_pulse().map(drop)?)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The invocation watched the workspace to the last.
    Watched,
    /// It is still going on.
    Pending,
    /// Its process died, and since then anyone may have written.
    Killed,
}

/// What the transcript does not yet say of an open work period's changes.
pub fn missing_touches(
    session: &Session,
    period: &WorkPeriod,
    root: &Path,
    edit: &Edit,
    ending: Ending,
) -> Result<Vec<Touch>, OperationError> {
    let claimed: HashSet<&str> = period.steps().flat_map(|(_, paths)| paths).map(String::as_str).collect();
    let is_claimed = |path: &Path| claimed.contains(&*path.to_string_lossy());
    let last_step_ended = period.steps().map(|(step, _)| step.until).max().unwrap_or(Timestamp::MIN);
    let is_older = |path: &Path, moment: Timestamp| changed_at(root, path).is_some_and(|changed| changed < moment);
    // A folder's date moves with whatever is made in it, and a missing file has none.
    let is_as_left = |path: &Path| {
        let is_file = root.join(path).symlink_metadata().is_ok_and(|found| !found.is_dir());
        is_claimed(path) && (ending == Ending::Watched || !is_file || is_older(path, last_step_ended))
    };
    let changed = edit.files.iter().map(|file| &*file.path).chain(edit.folders.iter().map(|folder| &*folder.path));
    let unexplained = changed.filter(|path| !is_as_left(path));

    let touches = match session.last_sign() {
        LastSign::InStep(step) if ending != Ending::Watched => {
            let (own, unknown): (Vec<_>, Vec<_>) =
                unexplained.partition(|path| ending == Ending::Pending || is_older(path, step.until));
            vec![Touch::new(Hand::Step(step), own), Touch::new(Hand::Unknown, unknown)]
        }
        LastSign::Missing if ending == Ending::Pending => Vec::new(),
        LastSign::Missing if ending == Ending::Killed => {
            let last = session.last_executed()?.unwrap_or(Timestamp::MIN);
            vec![Touch::new(Hand::Unknown, unexplained.filter(|path| !is_older(path, last)))]
        }
        _ => vec![Touch::new(Hand::Others, unexplained)],
    };
    Ok(touches.into_iter().filter(|touch| !touch.paths.is_empty()).collect())
}

/// The latest that a path can have changed. A removal shows in the nearest folder that is left.
fn changed_at(root: &Path, path: &Path) -> Option<Timestamp> {
    let found = path.ancestors().find_map(|path| root.join(path).symlink_metadata().ok())?;
    Timestamp::new(found.ctime(), found.ctime_nsec() as i32).ok()
}
