//! Clears away what a killed jeden left.
//!
//! A process notes each chore that it would leave, in a temporary folder under `~/.jeden/running`. So the next one
//! looks at no session that does not need it.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jeden_config::Settings;
use jeden_contracts::transcript::Isolation;
use jeden_ledger::{LastSign, LedgerError, Session, SessionRoot};
use jeden_workspace::{TemporaryFolder, forget_worktree, remove_all};
use serde::{Deserialize, Serialize};

use crate::prune::Removal;
use crate::runner::sandbox_policy;
use crate::{Confinement, Engine, EngineError};

const NOTE: &str = "chore.json";

#[derive(Serialize, Deserialize)]
#[serde(tag = "chore", rename_all = "camelCase")]
pub(crate) enum Chore {
    /// It is being run, undone or applied.
    Session {
        folder: PathBuf,
    },
    /// It is being made, and a session in this root is to follow.
    Worktree {
        isolation: Isolation,
        sessions: PathBuf,
    },
    Removal(Removal),
    /// A folder that is of no use to anyone else.
    Scratch {
        folder: PathBuf,
    },
}

impl Engine {
    /// Returns what the user should hear of. A chore that fails is kept for the next time.
    pub fn tidy(&self) -> Vec<String> {
        TemporaryFolder::abandoned(&self.temporary_folder()).for_each(drop);
        self.sessions().remove_draft();
        let mut news = Vec::new();
        for note in TemporaryFolder::abandoned(&self.home().join("running")) {
            let text = fs::read(note.path().join(NOTE)).unwrap_or_default();
            // A note is written before its work begins, so half of one stands for nothing.
            let Ok(chore) = serde_json::from_slice(&text) else { continue };
            match self.do_chore(chore) {
                Ok(told) => news.extend(told),
                Err(error) => {
                    news.push(format!("cannot clear away what an interrupted jeden left: {error}"));
                    note.abandon();
                }
            }
        }
        news
    }

    /// The chore is forgotten when the result is dropped.
    pub(crate) fn note(&self, chore: &Chore) -> Result<TemporaryFolder, EngineError> {
        let cannot =
            |error: io::Error| EngineError::Machine(format!("cannot write {}: {error}", self.home().display()));
        let note = TemporaryFolder::new(&self.chores_folder().map_err(cannot)?)?;
        fs::write(note.path().join(NOTE), serde_json::to_vec(chore).map_err(EngineError::machine)?).map_err(cannot)?;
        Ok(note)
    }

    pub(crate) fn chores_folder(&self) -> io::Result<PathBuf> {
        let folder = self.home().join("running");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map(|()| folder)
    }

    pub(crate) fn temporary_folder(&self) -> PathBuf {
        let chosen = self.environment().get("TMPDIR").map(Path::new).filter(|folder| folder.is_dir());
        chosen.unwrap_or(Path::new("/tmp")).to_owned()
    }

    fn do_chore(&self, chore: Chore) -> Result<Option<String>, EngineError> {
        match chore {
            Chore::Session { folder } => self.tidy_session(&folder),
            Chore::Worktree { isolation, sessions } => {
                self.tidy_worktree(&isolation, &SessionRoot::new(sessions)).map(|()| None)
            }
            Chore::Removal(removal) => removal.finish().map(|()| None),
            Chore::Scratch { folder } => remove(&folder).map(|()| None),
        }
    }

    fn tidy_session(&self, folder: &Path) -> Result<Option<String>, EngineError> {
        let Some((root, id)) = folder.parent().zip(folder.file_name().and_then(|name| name.to_str())) else {
            return Ok(None);
        };
        // Whoever opens a session that is damaged or gone hears of it.
        let Ok(mut session) = SessionRoot::new(root).open_exactly(id) else { return Ok(None) };
        let _lease = match session.lease() {
            Err(LedgerError::Busy { .. }) => return Ok(None),
            lease => lease?,
        };
        remove(&folder.join("views"))?;
        session.remove_drafts()?;
        if matches!(session.last_sign(), LastSign::InStep(_)) {
            // The workspace may be gone, and then so are they.
            let _ = self.remove_tool_drafts(&session);
        }
        self.finish_pending(&mut session)
    }

    fn tidy_worktree(&self, isolation: &Isolation, sessions: &SessionRoot) -> Result<(), EngineError> {
        let Isolation { origin, worktree, branch, start: Some(start) } = isolation else { return Ok(()) };
        // A session that cannot be read might be the one.
        let may_be_its = |id: &String| match sessions.state(id) {
            Ok(state) => state.cwd.starts_with(worktree),
            Err(error) => !matches!(error, LedgerError::Pruned { .. }),
        };
        if sessions.ids()?.iter().any(may_be_its) {
            return Ok(());
        }
        let policy = sandbox_policy(self, origin, &Settings::default(), &Confinement::default(), Vec::new());
        forget_worktree(&policy, worktree, branch, start);
        remove(isolation.folder())
    }

    /// A writing tool makes its file under another name first.
    fn remove_tool_drafts(&self, session: &Session) -> Result<(), EngineError> {
        let tracker = self.tracker(session, &session.state().cwd)?;
        let outline = tracker.outline()?;
        let mut drafts = outline.paths().filter(|path| jeden_workspace::jail::is_abandoned_draft(path));
        drafts.try_for_each(|draft| remove(&tracker.root().join(draft)))
    }
}

pub(crate) fn remove(path: &Path) -> Result<(), EngineError> {
    remove_all(path).map_err(|error| EngineError::Machine(format!("cannot remove {}: {error}", path.display())))
}
