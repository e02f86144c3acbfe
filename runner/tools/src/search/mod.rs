//! Finding files by name and by content.

mod grep;
mod list;

pub(crate) use grep::{GrepRegex, SearchFiles, SearchText};
pub(crate) use list::{GlobPaths, ListDir};

const SKIPPED: &str = "Git-ignored paths are skipped unless you name them.";
