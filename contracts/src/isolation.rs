//! Where isolated work lies.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a session works so that the user's checkout stays as it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Isolation {
    /// The workspace that the operator named.
    pub origin: PathBuf,
    pub worktree: PathBuf,
    pub branch: String,
    /// The commit that the worktree was made from. Jeden 0.1.0 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
}

impl Isolation {
    /// The folder in `worktrees/` that holds the worktree and all else that was made for it.
    pub fn folder(&self) -> &Path {
        let name = self.branch.trim_start_matches("jeden/");
        let own = self.worktree.ancestors().filter(|folder| folder.ends_with(Path::new("worktrees").join(name)));
        own.last().unwrap_or(&self.worktree)
    }
}
