use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(
        "cannot sign with {}: {cause}; use an Ed25519 key without a passphrase (ssh-keygen -t ed25519 -N '' -f FILE)",
        path.display()
    )]
    UnusableKey { path: PathBuf, cause: String },
    #[error("the signing key was given as text; save it to a file and give that file's path")]
    KeyInPlaceOfPath,
    #[error("cannot sign: {0}")]
    Signing(ssh_key::Error),
    #[error("the signature is not a readable SSH signature ({0})")]
    MalformedSignature(ssh_key::Error),
    #[error("the signature was made for `{0}`, not for `jeden`")]
    WrongNamespace(String),
    #[error("the signature does not match: the content or the signature changed after signing")]
    Mismatch,
    #[error("{}:{line}: {cause}; a line reads `PRINCIPAL [OPTIONS] ssh-ed25519 KEY`", path.display())]
    AllowedSigners { path: PathBuf, line: usize, cause: String },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}
