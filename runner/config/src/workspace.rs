//! Adopting a workspace stores its path and nothing else: no file in it is copied or changed.

use std::fs;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Config, Error, Layer, Origin, Result, Sources};

const KEY: &str = "workspace.defaultPath";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct WorkspaceReport {
    pub status: WorkspaceStatus,
    pub workspace: Option<PathBuf>,
    pub sessions: SessionCounts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkspaceStatus {
    /// Valid, and nothing was written.
    Discovered,
    Adopted,
    /// It had been adopted before.
    Unchanged,
    NotAdopted,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SessionCounts {
    /// Sessions recorded in this workspace.
    pub accepted: usize,
    /// Sessions whose state cannot be read, so that their workspace is unknown.
    pub rejected: usize,
}

impl Sources {
    /// Validates a folder and returns its canonical path. A relative path is taken from `self.workspace`.
    pub fn discover(&self, path: &Path) -> Result<PathBuf> {
        let refuse = |problem: String| Error::Workspace { path: path.to_owned(), problem };
        if path.as_os_str().is_empty() {
            return Err(refuse("the path is empty; name a folder".into()));
        }
        if path.components().any(|part| part == Component::ParentDir) {
            return Err(refuse("the path contains `..`; give the folder's own path".into()));
        }
        let folder = match (path.strip_prefix("~"), self.user_home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.workspace.join(path),
        };
        let canonical = fs::read_dir(&folder)
            .and_then(|_| folder.canonicalize())
            .map_err(|cause| refuse(format!("{cause}; name an existing folder that you can read")))?;
        if canonical.to_str().is_none() {
            return Err(refuse("the path is not UTF-8; rename the folder".into()));
        }
        let file = canonical.join(".jeden/config.json");
        Config::default().lay_file(&file, &Origin::Project(file.clone())).map_err(|error| refuse(error.to_string()))?;
        Ok(canonical)
    }

    /// Makes a folder that [`Self::discover`] returned the user's default workspace.
    pub fn adopt(&self, canonical: &Path) -> Result<WorkspaceStatus> {
        if Path::new(&self.user_layers()?.get(KEY)?.text()) == canonical {
            return Ok(WorkspaceStatus::Unchanged);
        }
        self.set(Layer::User, &[(KEY, &canonical.to_string_lossy())])?;
        Ok(WorkspaceStatus::Adopted)
    }

    /// The adopted workspace, if there is one; an error if it is no longer valid.
    pub fn adopted(&self) -> Result<Option<PathBuf>> {
        let path = self.load()?.settings.workspace.default_path.filter(|path| !path.as_os_str().is_empty());
        path.map(|path| self.discover(&path)).transpose()
    }
}
