//! Reading and changing text files.

mod absent;
mod change;
mod envelope;
mod hunk;
mod indentation;
mod knowledge;
mod lines;
mod patch;
mod plan;
mod read;
mod redaction;
mod selector;
mod tagged;
mod text;
mod write;

use std::path::Path;

pub(crate) use change::{Mutation, Target, apply as apply_changes, follow_reformatting};
pub(crate) use envelope::{BEGIN as BEGIN_PATCH, TypedPatch, intents as patch_intents};
pub(crate) use knowledge::Knowledge;
pub(crate) use lines::EditFile;
pub(crate) use patch::ApplyPatch;
pub(crate) use plan::Change;
pub(crate) use read::{ReadFile, locate};
pub(crate) use redaction::restore as restore_secrets;
pub(crate) use selector::Selector;
pub(crate) use tagged::{Edit, intents as tagged_intents};
pub(crate) use text::Text;
#[cfg(feature = "ast")]
pub(crate) use text::{newline_at, with_newline};
pub(crate) use write::{DeleteFile, MoveFile, WriteFile, destination};

/// The largest file that a tool loads.
pub(crate) const FILE_LIMIT: u64 = 64 * 1024 * 1024;

/// What a call's input says that it will do to one file.
pub(crate) enum Intent {
    Write { content: String },
    Edit { old: String, new: String },
    Delete,
    MoveAway,
}

/// In lower case, and empty if there is none.
pub(crate) fn extension(path: impl AsRef<Path>) -> String {
    path.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
