//! What every shelf can do.

use jeden_home::OperationError;

pub type Result<T> = std::result::Result<T, OperationError>;

/// Keeps texts by key. A write names the version that it replaces, and fails if another is there.
pub trait Shelf: Send + Sync {
    /// One entry for each key, in order.
    fn read(&self, keys: &[String]) -> Result<Vec<Option<Stored>>>;

    /// Returns false if somebody else wrote first. Some of several writes may then have been made.
    fn swap(&self, writes: &[Write]) -> Result<bool>;

    /// Moves a branch and makes the write. Returns false if either had changed, and then does neither.
    fn swap_and_advance(&self, write: &Write, advance: Advance<'_>) -> Result<bool>;

    /// Brings a commit that a write has kept into this machine's repository.
    fn obtain(&self, commit: &str) -> Result<()>;
}

#[derive(Clone)]
pub struct Stored {
    pub version: String,
    pub text: String,
}

pub struct Write {
    pub key: String,
    /// `None` if the key must be new.
    pub replaces: Option<String>,
    pub text: String,
    /// A commit that must last as long as this version does.
    pub keeps: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Advance<'a> {
    /// In full, with `refs/heads/`.
    pub branch: &'a str,
    pub from: &'a str,
    pub to: &'a str,
}
