//! What a snapshot knows of one file or folder.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;
use rustix::fs::{FileType, Stat};

use super::folders::FolderKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    Executable,
    /// The content is the link's target.
    Symlink,
}

impl Mode {
    /// Sockets, pipes and devices have none.
    pub(crate) fn of(stat: &Stat) -> Option<Self> {
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::Symlink => Some(Self::Symlink),
            FileType::RegularFile if stat.st_mode & 0o100 != 0 => Some(Self::Executable),
            FileType::RegularFile => Some(Self::File),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Relative to the workspace.
    pub path: PathBuf,
    pub mode: Mode,
    /// The bits that `chmod` sets. `None` for a link, for made-up content, and in a snapshot of jeden 0.1.0.
    pub permissions: Option<u32>,
    /// Of the content. For a file that was not read, being unreadable or both huge and ignored, of its metadata.
    pub digest: Digest,
    pub size: u64,
    /// Matched by a `.gitignore` file. One machine's own excludes play no part.
    pub ignored: bool,
    /// Whether [`Tracker::read`](super::Tracker::read) can give the content.
    pub stored: bool,
}

impl Entry {
    /// Whether both are missing, or both have the same content.
    pub fn alike(one: Option<&Self>, other: Option<&Self>) -> bool {
        one.map(|entry| (entry.mode, entry.digest)) == other.map(|entry| (entry.mode, entry.digest))
    }

    /// Entries sort by the bytes of their paths, as in git.
    pub(crate) fn key(&self) -> &[u8] {
        bytes_of(&self.path)
    }
}

/// A folder whose files a snapshot leaves out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skipped {
    pub path: PathBuf,
    pub kind: FolderKind,
}

/// A folder that the paths of a snapshot's files do not describe: it is empty, or has unusual permissions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    pub path: PathBuf,
    pub permissions: u32,
}

impl Folder {
    pub const USUAL_PERMISSIONS: u32 = 0o755;
}

pub(super) fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}
