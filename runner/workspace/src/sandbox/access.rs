//! What one command may see and write.

use std::path::PathBuf;

/// One command's rights, in real paths that exist.
#[derive(Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Access {
    /// Without a private temporary folder, only `read_only` and `masked` restrict the command.
    pub temporary: Option<PathBuf>,
    pub workspace: PathBuf,
    pub writable: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    pub masked: Vec<PathBuf>,
    pub offline: bool,
    pub stand_in: Option<StandIn>,
}

/// A folder that takes the workspace's place.
#[derive(Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct StandIn {
    pub files: PathBuf,
    /// With a screen, `files` is laid over it and the real workspace.
    pub screen: Option<PathBuf>,
    /// Real folders and files in the workspace that show through, read-only, each with the place where it does.
    pub uncovered: Vec<(PathBuf, PathBuf)>,
    /// Real folders outside the workspace that can be written, and keep none of it.
    pub layered: Vec<PathBuf>,
    /// A folder for those writes.
    pub layers: PathBuf,
    /// A real folder, and the one that takes its place.
    pub cover: Option<(PathBuf, PathBuf)>,
}
