//! What can go wrong with a session's files.

use std::io;
use std::path::{Path, PathBuf};

use jeden_contracts::transcript::FORMAT_VERSION;

#[derive(Debug, thiserror::Error)]
pub enum LedgerError {
    #[error("cannot {action} {}: {source}{}", path.display(), advice(source))]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("there is no session `{id}` in {}; `jeden sessions` lists them", root.display())]
    UnknownSession { id: String, root: PathBuf },
    #[error("session {id} was pruned, and only its receipts are left; `jeden sessions` lists the others")]
    Pruned { id: String },
    #[error("`{prefix}` is the start of {count} session ids; give more of the id")]
    AmbiguousSession { prefix: String, count: usize },
    #[error("{} has no session yet; start one with `jeden pursue`, or name one with --session", workspace.display())]
    NoSession { workspace: PathBuf },
    #[error(
        "session {id} is locked: another jeden is running it; wait for that one, or stop it with `jeden todo pause`"
    )]
    Busy { id: String },
    #[error("{} is damaged at byte {offset}: {fault}; restore it from a backup, or start a new session", path.display())]
    Damaged { path: PathBuf, offset: u64, fault: String },
    #[error(
        "the transcript of session {id} ends in a torn record and takes no more; `jeden resume {id}` continues it in a child session"
    )]
    Torn { id: String },
    #[error("{} has format version {found}, and this jeden reads up to {FORMAT_VERSION}; update jeden", path.display())]
    Newer { path: PathBuf, found: u32 },
    #[error("`{name}` names {count} checkpoints of this session; give one id from `/checkpoint list`")]
    Checkpoint { name: String, count: usize },
    #[error("give a text to search for, of at most {max} bytes")]
    Query { max: usize },
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "; free some space, then run `jeden todo continue`"
        }
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::NotADirectory => {
            "; make it writable, or set JEDEN_SESSION_ROOT to a folder that is"
        }
        _ => "",
    }
}

pub(crate) trait At<T> {
    /// Names what was being done, and to which file.
    fn at(self, action: &'static str, path: &Path) -> Result<T, LedgerError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, LedgerError> {
        self.map_err(|source| LedgerError::Io { action, path: path.to_owned(), source })
    }
}
