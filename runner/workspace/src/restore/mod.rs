//! Makes an edit in a workspace that others may have changed since. Nothing goes that the store does not have.

mod perform;
mod plan;
mod present;

use std::path::PathBuf;

pub use plan::{Merging, Plan};

/// A path that is left as it is, and why.
pub type Refusal = (PathBuf, Obstacle);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("it has changed since")]
    Changed,
    #[error("your edits conflict with the session's")]
    Conflict,
    #[error("it was too large to keep a copy of")]
    NotStored,
    #[error("something else is in its place")]
    InTheWay,
    #[error("it cannot be written: {0}")]
    Unwritable(String),
}
