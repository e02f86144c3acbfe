//! What commands may touch, and how much of that a machine can enforce.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use jeden_process::Limits;
use serde::{Deserialize, Serialize};

use super::Origin;
use crate::git_folder::GitFolder;

/// From the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    None,
    Landlock,
    Mounts,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::None, Self::Landlock, Self::Mounts];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Landlock => "landlock",
            Self::Mounts => "mounts",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::None => "commands can read and write all that you can, the record and the signing key included",
            Self::Landlock => "writes are confined; the record, the key and hidden files can be listed but not opened",
            Self::Mounts => "writes are confined; the record, the key and hidden files are out of sight",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, PartialEq)]
pub struct Policy {
    /// Writable, except for its `.jeden` folder.
    pub workspace: PathBuf,
    /// Writable besides the workspace, a private temporary folder and the package caches.
    pub writable: Vec<PathBuf>,
    /// Not writable, even inside a writable folder or to an outside executor. Naming the workspace protects it whole.
    pub read_only: Vec<PathBuf>,
    /// Neither readable nor writable.
    pub masked: Vec<PathBuf>,
    pub network: bool,
    /// All that commands inherit. It also says where the package caches are.
    pub environment: BTreeMap<OsString, OsString>,
    /// The strongest level to try.
    pub ceiling: Level,
    /// For each command and check. An outside executor has none.
    pub limits: Limits,
    /// Set when the workspace is in an isolated worktree.
    pub origin: Option<Origin>,
}

/// A package manager's program, the variable that moves its folder, that folder's usual place in the home, and the
/// parts of it that hold downloads. Its settings and programs stay read-only.
const CACHES: [(&str, &str, &str, &[&str]); 13] = [
    ("sh", "XDG_CACHE_HOME", ".cache", &[""]),
    ("cargo", "CARGO_HOME", ".cargo", &["registry", "git"]),
    ("cargo", "CARGO_TARGET_DIR", "", &[""]),
    ("npm", "npm_config_cache", ".npm", &[""]),
    ("pnpm", "PNPM_HOME", ".local/share/pnpm", &["store"]),
    ("yarn", "YARN_GLOBAL_FOLDER", ".yarn/berry", &[""]),
    ("bun", "BUN_INSTALL", ".bun", &["install/cache"]),
    ("sh", "PIP_CACHE_DIR", "", &[""]),
    ("uv", "UV_CACHE_DIR", "", &[""]),
    ("go", "GOPATH", "go", &["pkg"]),
    ("go", "GOMODCACHE", "", &[""]),
    ("go", "GOCACHE", "", &[""]),
    ("mvn", "MAVEN_USER_HOME", ".m2", &["repository"]),
];

impl Policy {
    pub fn new(workspace: impl Into<PathBuf>) -> Self {
        Self {
            workspace: workspace.into(),
            writable: Vec::new(),
            read_only: Vec::new(),
            masked: Vec::new(),
            network: true,
            environment: BTreeMap::new(),
            ceiling: Level::Mounts,
            limits: Limits::default(),
            origin: None,
        }
    }

    /// Where temporary folders are made.
    pub(crate) fn temporary_root(&self) -> &Path {
        self.variable("TMPDIR").map(Path::new).filter(|folder| folder.is_dir()).unwrap_or(Path::new("/tmp"))
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.environment.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The package caches. A sandboxed tool could not create its own, so those of installed tools are made here.
    pub(super) fn prepare_caches(&self) -> Vec<PathBuf> {
        let home = self.variable("HOME").map(Path::new).filter(|home| home.is_dir());
        let in_home = |place: &str| home.filter(|_| !place.is_empty()).map(|home| home.join(place));
        let mut caches = Vec::from_iter(self.variable("GRADLE_USER_HOME").map(PathBuf::from).or(in_home(".gradle")));
        for (program, variable, place, parts) in CACHES {
            let folder = self.variable(variable).map(PathBuf::from).or_else(|| in_home(place));
            let Some(folder) = folder.filter(|folder| folder.is_absolute()) else { continue };
            for cache in parts.iter().map(|part| folder.join(part)) {
                if !cache.exists() && self.has_program(program) {
                    let _ = fs::create_dir_all(&cache);
                }
                caches.push(cache);
            }
        }
        existing(&caches)
    }

    fn has_program(&self, name: &str) -> bool {
        self.variable("PATH").into_iter().flat_map(std::env::split_paths).any(|folder| folder.join(name).exists())
    }
}

/// Git's own folder, unless it is the workspace's `.git`.
pub(super) fn outer_repository(workspace: &Path) -> Option<PathBuf> {
    let git = GitFolder::around(workspace).filter(GitFolder::belongs_to_its_checkout)?;
    Some(git.shared).filter(|folder| !folder.starts_with(workspace))
}

/// Where the workspace's `target` links to. A link alone grants nothing: Cargo must have built there before.
pub(super) fn linked_build_folder(workspace: &Path) -> Option<PathBuf> {
    let folder = workspace.join("target").canonicalize().ok().filter(|folder| !folder.starts_with(workspace))?;
    folder.join(".rustc_info.json").is_file().then_some(folder)
}

/// The real paths of those that exist.
pub(super) fn existing<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect()
}
