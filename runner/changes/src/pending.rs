//! Writes an edit to the user's files so that a kill cannot leave it half done.
//!
//! The edit is stored and noted in the session first. Whoever takes up the session next, or tidies up, finishes it.

use std::fmt;
use std::fs::File;
use std::path::PathBuf;

use jeden_contracts::Digest;
use jeden_contracts::transcript::Record;
use jeden_home::{Home, OperationError, operator};
use jeden_ledger::Session;
use jeden_workspace::{Edit, Obstacle, Refusal, Tracker};
use serde::{Deserialize, Serialize};

use crate::chores::{self, Chore};
use crate::reading;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Act {
    Undo,
    Redo,
    /// Whole or not at all.
    Apply,
}

#[derive(Serialize, Deserialize)]
struct Pending {
    act: Act,
    folder: PathBuf,
    /// The snapshots of the edit's old and new side.
    sides: [Digest; 2],
}

/// While this is held, no other jeden of this user writes an edit.
pub struct Turn {
    _lock: Option<File>,
}

/// Comes before an edit is planned, and after the session's lease.
pub fn take_turn(home: &Home) -> Turn {
    let folder = chores::folder(home).and_then(File::open);
    // Without a home to lock, each file is still compared just before it is replaced.
    Turn { _lock: folder.and_then(|folder| folder.lock().map(|()| folder)).ok() }
}

/// Returns the files that it had to leave. For [`Act::Apply`], any means that nothing was changed.
pub fn carry_out(
    home: &Home,
    _turn: &Turn,
    session: &mut Session,
    tracker: &Tracker,
    (act, edit): (Act, &Edit),
) -> Result<Vec<Refusal>, OperationError> {
    let note = Chore::Session { folder: session.path().to_owned() }.note(home);
    let pending = Pending { act, folder: tracker.root().to_owned(), sides: edit.save(tracker)? };
    session.set_pending(&pending)?;
    let performed = perform(session, tracker, act, edit);
    if let (Err(_), Ok(note)) = (&performed, note) {
        note.abandon();
    }
    performed
}

/// Finishes what a killed process began, and says so. The caller holds the session's lease.
pub fn finish_pending(home: &Home, session: &mut Session) -> Result<Option<String>, OperationError> {
    let Some(Pending { act, folder, sides }) = session.pending()? else { return Ok(None) };
    if !folder.is_dir() {
        session.clear_pending()?;
        return Ok(None);
    }
    let _turn = take_turn(home);
    let tracker = reading::tracker(home, session, &folder)?;
    let refused = perform(session, &tracker, act, &Edit::load(&tracker, sides)?)?;
    let ending = if act == Act::Apply && !refused.is_empty() { "rolled back" } else { "finished" };
    let mut message = format!("{ending} the interrupted {act} of session {} in {}", session.id(), folder.display());
    for (path, why) in refused {
        message += &format!("\n  {} is left as it is, because {why}", path.display());
    }
    Ok(Some(message))
}

fn perform(session: &mut Session, tracker: &Tracker, act: Act, edit: &Edit) -> Result<Vec<Refusal>, OperationError> {
    if act == Act::Undo {
        operator::disown(session, "its verdict ended when its changes were undone")?;
    }
    let refused = tracker.perform(edit);
    if act == Act::Apply && refused.is_empty() {
        session.append(Record::Applied { into: tracker.root().to_owned() })?;
    } else if act == Act::Apply {
        let left = tracker.perform(&edit.reversed());
        if let Some((path, why)) = left.iter().find(|(_, why)| matches!(why, Obstacle::Unwritable(_))) {
            return Err(OperationError::Machine(format!(
                "the work is applied in part, and {} cannot be put back, because {why}; the next jeden command tries again",
                path.display()
            )));
        }
    }
    session.clear_pending()?;
    Ok(refused)
}

impl fmt::Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
