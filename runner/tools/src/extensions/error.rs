//! Why the extensions could not be read.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum ExtensionError {
    #[error(transparent)]
    Unreadable(#[from] jeden_config::Error),
    #[error("{path}: {fault}")]
    Invalid { path: PathBuf, fault: String },
}

impl ExtensionError {
    pub(super) fn invalid(path: &Path, fault: impl ToString) -> Self {
        Self::Invalid { path: path.to_owned(), fault: fault.to_string() }
    }
}
