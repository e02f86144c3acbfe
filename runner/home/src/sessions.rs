//! Opening a session to go on with it, and where it then works.

use std::path::{Path, PathBuf};

use jeden_contracts::transcript::Isolation;
use jeden_ledger::memory::{Memory, MemoryPaths};
use jeden_ledger::{Session, SessionRoot};

use crate::error::OperationError;
use crate::home::Home;

impl Home {
    /// Opens a session by its id, the unique start of its id, or the path of its folder.
    pub fn open_session(&self, name: &str) -> Result<Session, OperationError> {
        let folder = name.contains('/').then(|| Path::new(name).canonicalize().ok()).flatten();
        Ok(match folder.as_deref().and_then(|folder| folder.parent().zip(folder.file_name()?.to_str())) {
            Some((root, id)) => SessionRoot::new(root).open(id)?,
            None => self.sessions().open(name)?,
        })
    }

    /// A child that inherits a session's history and retained work, and none of its grants.
    pub fn resume(&self, mut parent: Session, workspace: &Path) -> Result<Session, OperationError> {
        let _lease = parent.lease()?;
        Ok(self.sessions().fork(&parent, workspace)?)
    }

    pub fn memory(&self, workspace: &Path) -> Result<Memory, OperationError> {
        let path = |variable| self.environment().get(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let paths = MemoryPaths {
            home: self.folder().to_owned(),
            database: path("JEDEN_MEMORY_DB"),
            legacy: path("JEDEN_MEMORY_FILE"),
        };
        Ok(Memory::open(&paths, workspace)?)
    }

    /// The session itself, or a child of it in the same folder if its transcript is torn.
    pub fn writable(&self, session: Session) -> Result<Session, OperationError> {
        let workspace = session.state().cwd.clone();
        self.continuable(session, &workspace)
    }

    /// The session itself, or a child of it if its transcript is torn or its workspace has moved. A torn session gets
    /// one child, which all later acts on it go to.
    pub fn continuable(&self, mut session: Session, workspace: &Path) -> Result<Session, OperationError> {
        while session.is_torn() || session.state().cwd != workspace {
            // Under the lease, nobody else can make that child meanwhile.
            let _lease = session.lease()?;
            session = match self.sessions().heir_of(&session)? {
                Some(heir) => self.sessions().open_exactly(&heir)?,
                None => return Ok(self.sessions().fork(&session, workspace)?),
            };
        }
        Ok(session)
    }
}

/// Whether any work was done in it.
pub fn has_begun(session: &Session) -> bool {
    !session.projection().periods.is_empty()
}

pub fn is_of_a_backlog(session: &Session) -> bool {
    session.work().requests.first().is_some_and(|request| request.given.item.is_some())
}

/// Where a session goes on: in the folder that is named, else in its own. Isolated work stays in its worktree, though
/// its checkout is named.
pub fn workplace<'p>(session: &'p Session, named: Option<&'p Path>) -> Result<&'p Path, OperationError> {
    let isolation = session.state().isolation.as_ref();
    let is_checkout =
        |folder: &Path| isolation.is_some_and(|own| folder.canonicalize().is_ok_and(|it| it == own.origin));
    if let Some(folder) = named.filter(|folder| !is_checkout(folder)) {
        return Ok(folder);
    }
    match isolation {
        Some(Isolation { worktree, .. }) if !worktree.exists() && !has_begun(session) => {
            Err(OperationError::Usage(format!(
                "session {} did no work, and its worktree was removed; start anew with `jeden pursue`",
                session.id()
            )))
        }
        Some(Isolation { worktree, .. }) if !worktree.exists() && is_of_a_backlog(session) => {
            Err(OperationError::Usage(format!(
                "session {} is over, and its backlog has taken its work; see `jeden backlog status`",
                session.id()
            )))
        }
        Some(Isolation { worktree, branch, .. }) if !worktree.exists() => Err(OperationError::Usage(format!(
            "the worktree of session {} was removed; see its work with `git log -p {branch}`, or name another session \
             with --session",
            session.id()
        ))),
        _ => Ok(&session.state().cwd),
    }
}

/// Such a session did no work, so there is nothing in it to take up or to take back.
pub fn refuse_if_only_proved(session: &Session, wish: &str) -> Result<(), OperationError> {
    match session.work().proved_base() {
        Some(_) => Err(OperationError::Usage(format!(
            "session {} is a verdict of `jeden prove` on work that it did not do, so it cannot be {wish}; change the \
             files yourself, and run `jeden prove` again",
            session.id()
        ))),
        None => Ok(()),
    }
}
