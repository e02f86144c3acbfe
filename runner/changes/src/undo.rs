//! `jeden undo`

use std::path::PathBuf;

use jeden_home::sessions::{refuse_if_only_proved, workplace};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;
use jeden_workspace::{Change, Edit, Merging, Refusal};

use crate::attribution::{Attribution, Doubt, Scope, attribute};
use crate::closing::{Ending, close};
use crate::pending::{Act, carry_out, finish_pending, take_turn};
use crate::reading;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Undo,
    /// An undo that also takes the changes that may be somebody else's.
    ForcedUndo,
    Redo,
}

#[derive(Debug, Default)]
pub struct Restoration {
    pub made: Vec<Change>,
    /// These files already were as they were to become.
    pub needless: Vec<Change>,
    pub refused: Vec<Refusal>,
    /// These files were left, because they may not be the session's.
    pub doubtful: Vec<(PathBuf, Doubt)>,
    /// These files changed while the session ran, and not by its hand.
    pub foreign: Vec<PathBuf>,
}

/// The files that are still as a session left them, and those that are as they were before it.
#[derive(Debug, Default)]
pub struct Restorable {
    pub by_undo: Vec<PathBuf>,
    pub by_redo: Vec<PathBuf>,
}

/// Finds what [`restore`] would put back in each direction, and changes nothing.
pub fn restorable(home: &Home, session: &Session) -> Result<Restorable, OperationError> {
    let tracker = reading::tracker(home, session, workplace(session, None)?)?;
    let Attribution { mut edit, doubts, .. } = attribute(home, session, &tracker, Scope::Own)?;
    edit.files.retain(|file| !doubts.contains_key(&file.path));
    let paths = |edit| -> Result<Vec<PathBuf>, OperationError> {
        Ok(tracker.plan(edit, Merging::Refuse)?.edit.files.into_iter().map(|file| file.path).collect())
    };
    Ok(Restorable { by_undo: paths(edit.reversed())?, by_redo: paths(edit)? })
}

/// Puts the session's files back as they were before it, or as it left them. Undone work is no longer complete.
pub fn restore(home: &Home, session: &mut Session, direction: Direction) -> Result<Restoration, OperationError> {
    refuse_if_only_proved(session, "undone")?;
    let _lease = session.lease()?;
    finish_pending(home, session)?;
    let tracker = reading::tracker(home, session, workplace(session, None)?)?;
    if session.projection().is_at_work() {
        // Otherwise the undoing itself would count as the session's work, and could not be taken back.
        close(session, &tracker, &tracker.snapshot()?, Ending::Killed)?;
    }
    let Attribution { edit, mut doubts, foreign, .. } = attribute(home, session, &tracker, Scope::Own)?;
    if direction != Direction::Undo {
        doubts.clear();
    }
    let (act, wanted) = if direction == Direction::Redo { (Act::Redo, edit) } else { (Act::Undo, edit.reversed()) };
    let (unsure, files) = wanted.files.into_iter().partition(|file| doubts.contains_key(&file.path));
    let folders = wanted.folders.into_iter().filter(|folder| !doubts.contains_key(&folder.path)).collect();

    let turn = take_turn(home);
    let mut plan = tracker.plan(Edit { files, folders }, Merging::Refuse)?;
    if !(plan.edit.files.is_empty() && plan.edit.folders.is_empty() && plan.needless.is_empty()) {
        let late = carry_out(home, &turn, session, &tracker, (act, &plan.edit))?;
        plan.edit.files.retain(|file| late.iter().all(|(path, _)| *path != file.path));
        plan.refused.extend(late);
    }
    let unsure = tracker.plan(Edit { files: unsure, folders: Vec::new() }, Merging::Refuse)?;
    let left = unsure.edit.files.into_iter().map(|file| file.path).chain(unsure.refused.into_iter().map(|it| it.0));
    Ok(Restoration {
        made: plan.edit.files,
        needless: plan.needless,
        refused: plan.refused,
        doubtful: left.filter_map(|path| doubts.remove_entry(&path)).collect(),
        foreign: foreign.into_iter().collect(),
    })
}
