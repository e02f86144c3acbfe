//! Clears away what a killed jeden left.

use std::path::Path;

use jeden_config::Settings;
use jeden_contracts::job::Confinement;
use jeden_contracts::transcript::Isolation;
use jeden_home::{Home, OperationError, sandbox};
use jeden_ledger::{LastSign, LedgerError, Session, SessionRoot};
use jeden_workspace::{TemporaryFolder, forget_worktree};

use crate::chores::Chore;
use crate::pending::finish_pending;
use crate::reading;
use crate::removal::remove;

/// Returns what the user should hear of. A chore that fails is kept for the next time.
pub fn tidy(home: &Home) -> Vec<String> {
    TemporaryFolder::abandoned(&home.temporary_folder()).for_each(drop);
    home.sessions().remove_draft();
    let mut news = Vec::new();
    for (chore, note) in Chore::abandoned(home) {
        match do_chore(home, chore) {
            Ok(told) => news.extend(told),
            Err(error) => {
                news.push(format!("cannot clear away what an interrupted jeden left: {error}"));
                note.abandon();
            }
        }
    }
    news
}

fn do_chore(home: &Home, chore: Chore) -> Result<Option<String>, OperationError> {
    match chore {
        Chore::Session { folder } => tidy_session(home, &folder),
        Chore::Worktree { isolation, sessions } => {
            tidy_worktree(home, &isolation, &SessionRoot::new(sessions)).map(|()| None)
        }
        Chore::Removal(removal) => removal.finish().map(|()| None),
        Chore::Scratch { folder } => remove(&folder).map(|()| None),
    }
}

fn tidy_session(home: &Home, folder: &Path) -> Result<Option<String>, OperationError> {
    let Some((root, id)) = folder.parent().zip(folder.file_name().and_then(|name| name.to_str())) else {
        return Ok(None);
    };
    // Whoever opens a session that is damaged or gone hears of it.
    let Ok(mut session) = SessionRoot::new(root).open_exactly(id) else { return Ok(None) };
    let _lease = match session.lease() {
        Err(LedgerError::Busy { .. }) => return Ok(None),
        lease => lease?,
    };
    remove(&session.views_path())?;
    session.remove_drafts()?;
    if matches!(session.last_sign(), LastSign::InStep(_)) {
        // The workspace may be gone, and then so are they.
        let _ = remove_tool_drafts(home, &session);
    }
    finish_pending(home, &mut session)
}

fn tidy_worktree(home: &Home, isolation: &Isolation, sessions: &SessionRoot) -> Result<(), OperationError> {
    let Isolation { origin, worktree, branch, start: Some(start) } = isolation else { return Ok(()) };
    // A session that cannot be read might be the one.
    let may_be_its = |id: &String| match sessions.state(id) {
        Ok(state) => {
            state.cwd.starts_with(worktree) && !sessions.open_exactly(id).is_ok_and(|it| it.work().requests.is_empty())
        }
        Err(error) => !matches!(error, LedgerError::Pruned { .. }),
    };
    if sessions.ids()?.iter().any(may_be_its) {
        return Ok(());
    }
    let policy = sandbox::policy(home, origin, &Settings::default().sandbox, &Confinement::default(), Vec::new());
    forget_worktree(&policy, worktree, branch, start);
    remove(isolation.folder())
}

/// A writing tool makes its file under another name first.
fn remove_tool_drafts(home: &Home, session: &Session) -> Result<(), OperationError> {
    let tracker = reading::tracker(home, session, &session.state().cwd)?;
    let outline = tracker.outline()?;
    let mut drafts = outline.paths().filter(|path| jeden_workspace::jail::is_abandoned_draft(path));
    drafts.try_for_each(|draft| remove(&tracker.root().join(draft)))
}
