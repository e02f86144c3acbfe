//! What the session changed: showing it, and putting it back.

use std::path::PathBuf;

use jeden_changes::{Direction, SessionChanges};
use jeden_contracts::completion::Status;

use super::scope::{Refusal, Result, Scope};
use super::view::View;
use crate::files::{ChangedFile, Refused, Restored};

pub(super) fn diff(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let only_files = match arguments {
        "" => false,
        "files" => true,
        _ => return Err(Refusal::Misuse),
    };
    let home = scope.home;
    let session = scope.session()?;
    let changes = SessionChanges::of(home, session)?;
    let patch = (!only_files).then(|| changes.readable()).transpose()?;
    let diff = patch.map(|patch| String::from_utf8_lossy(&home.redactor_for(session).redact_bytes(&patch)).into());
    let undone =
        jeden_changes::restorable(home, session).is_ok_and(|it| it.by_undo.is_empty() && !it.by_redo.is_empty());
    Ok(View::Diff { files: ChangedFile::list(&changes.list), diff, foreign: texts(&changes.left_out), undone })
}

pub(super) fn undo(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let direction = match arguments {
        "" => Direction::Undo,
        "force" => Direction::ForcedUndo,
        "redo" => Direction::Redo,
        _ => return Err(Refusal::Misuse),
    };
    let home = scope.home;
    let session = scope.session()?;
    let was_complete = session.work().is_complete();
    let done = jeden_changes::restore(home, session, direction)?;
    let opposite = if direction == Direction::Redo { "/undo" } else { "/undo redo" };
    let remarks = [
        (!done.made.is_empty(), format!("`{opposite}` takes this back.")),
        (
            done.made.is_empty() && !done.needless.is_empty(),
            format!("The files are so already; `{opposite}` does the opposite."),
        ),
        (
            was_complete && session.work().status == Status::Cancelled,
            "The verified work now counts as cancelled.".into(),
        ),
        (
            !done.doubtful.is_empty(),
            "If those changes are the session's after all, `/undo force` takes them too.".into(),
        ),
    ];
    let obstacles = done.refused.iter().map(|(path, why)| Refused::new(path, why));
    Ok(View::Restored(Restored {
        restored: ChangedFile::list(&done.made),
        refused: obstacles.chain(done.doubtful.iter().map(|(path, why)| Refused::new(path, why))).collect(),
        foreign: texts(&done.foreign),
        remarks: remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect(),
    }))
}

fn texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}
