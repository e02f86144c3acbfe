//! The instruction files that go into prompts, and the skills that are listed there.

mod files;
mod imports;
mod reader;
mod skills;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use self::files::{Context, ContextFile, Reading, StoredFiles};
use self::reader::{Candidate, Reader};
pub use self::skills::Skills;
use crate::Sources;

const USER_FILES: [&str; 2] = ["instructions.md", "context.md"];
/// What any folder of a project may hold.
pub const FOLDER_FILES: [&str; 4] = ["JEDEN.md", "AGENTS.md", "CLAUDE.md", "RULES.md"];
/// What the workspace and the folders above it may hold besides.
const SETTINGS_FILES: [&str; 2] = [".jeden/instructions.md", ".jeden/context.md"];

impl Sources {
    /// The user's files, then the project's from its top down to the workspace, each followed by what it imports.
    pub fn context(&self, reading: Reading<'_>) -> Context {
        let user = |name| Candidate { name: format!("~/.jeden/{name}"), path: self.home.join(name), bound: None };
        let mut candidates = Vec::from(USER_FILES.map(user));
        let folders = self.project_folders();
        for (depth, folder) in folders.iter().enumerate().rev() {
            candidates.extend(FOLDER_FILES.iter().chain(&SETTINGS_FILES).map(|name| Candidate {
                name: "../".repeat(depth) + name,
                path: folder.join(name),
                bound: Some(folder.clone()),
            }));
        }
        Reader::new(self, reading, &folders[0], self.repository(&folders)).read_all(candidates)
    }

    /// The files of some folders below the workspace, given by their relative paths.
    pub fn folder_context(&self, below: &[&Path], reading: Reading<'_>) -> Context {
        let folders = self.project_folders();
        let paths = below.iter().flat_map(|folder| FOLDER_FILES.map(|name| folder.join(name)));
        let candidate = |path: PathBuf| Candidate {
            name: path.display().to_string(),
            path: folders[0].join(path),
            bound: Some(self.repository(&folders).unwrap_or(&folders[0]).clone()),
        };
        Reader::new(self, reading, &folders[0], self.repository(&folders)).read_all(paths.map(candidate).collect())
    }

    /// The top of the repository, all of which its files may refer to. A home folder under git is no such project.
    fn repository<'f>(&self, project_folders: &'f [PathBuf]) -> Option<&'f PathBuf> {
        let home = self.user_home().and_then(|home| home.canonicalize().ok());
        let holds_home = |top: &PathBuf| home.as_ref().is_some_and(|home| home.starts_with(top));
        project_folders.last().filter(|top| top.join(".git").exists() && !holds_home(top))
    }

    /// The workspace and its ancestors up to the top of the repository. Outside a repository the project ends below
    /// the user's home, and below any folder where someone else could have left a file.
    fn project_folders(&self) -> Vec<PathBuf> {
        let workspace = &self.workspace.canonicalize().unwrap_or_else(|_| self.workspace.clone());
        if let Some(top) = workspace.ancestors().position(|folder| folder.join(".git").exists()) {
            return workspace.ancestors().take(top + 1).map(Path::to_owned).collect();
        }
        let home = self.user_home().and_then(|home| home.canonicalize().ok());
        let owner = workspace.metadata().ok().map(|found| found.uid());
        let belongs = |folder: &&Path| {
            home.as_ref().is_none_or(|home| home != folder)
                && folder.parent().is_some()
                && folder.metadata().is_ok_and(|found| Some(found.uid()) == owner && found.mode() & 0o002 == 0)
        };
        let above = workspace.ancestors().skip(1).take_while(belongs);
        [workspace.as_path()].into_iter().chain(above).map(Path::to_owned).collect()
    }
}
