//! Changed files as commands report them.

use std::fmt::{self, Display};
use std::path::Path;

use jeden_workspace::Change;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct ChangedFile {
    path: String,
    change: String,
    ignored: bool,
    #[serde(skip)]
    in_words: String,
}

/// A file that was left as it is.
#[derive(Debug, Serialize)]
pub struct Refused {
    pub path: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Restored {
    pub restored: Vec<ChangedFile>,
    pub refused: Vec<Refused>,
    /// What others changed while the session ran.
    pub foreign: Vec<String>,
    #[serde(skip)]
    pub remarks: Vec<String>,
}

impl ChangedFile {
    pub fn list(changes: &[Change]) -> Vec<Self> {
        let file = |change: &Change| Self {
            path: change.path.display().to_string(),
            change: change.kind.to_string(),
            ignored: change.is_ignored(),
            in_words: change.to_string(),
        };
        changes.iter().map(file).collect()
    }
}

impl Display for ChangedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_words)
    }
}

impl Refused {
    pub fn new(path: &Path, reason: impl Display) -> Self {
        Self { path: path.display().to_string(), reason: reason.to_string() }
    }
}

impl Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.restored.iter().try_for_each(|file| writeln!(f, "{file}"))?;
        for Refused { path, reason } in &self.refused {
            writeln!(f, "refused: {path} is left as it is, because {reason}")?;
        }
        if !self.foreign.is_empty() {
            writeln!(f, "Left as they are, because somebody else changed them: {}", self.foreign.join(", "))?;
        }
        if self.remarks.is_empty() && self.refused.is_empty() {
            writeln!(f, "This session has changed nothing.")?;
        }
        self.remarks.iter().try_for_each(|remark| writeln!(f, "{remark}"))
    }
}
