//! Reading and changing text files.

mod change;
mod knowledge;
mod lines;
mod patch;
mod read;
mod redaction;
mod selector;
mod text;
mod write;

pub(crate) use knowledge::Knowledge;
pub(crate) use lines::EditFile;
pub(crate) use patch::ApplyPatch;
pub(crate) use read::ReadFile;
pub(crate) use selector::Selector;
pub(crate) use write::{DeleteFile, MoveFile, WriteFile};

/// The largest file that a tool loads.
pub(crate) const FILE_LIMIT: u64 = 64 * 1024 * 1024;
