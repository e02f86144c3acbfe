//! What lies at a path now. No link is followed.

use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;

use crate::{Change, Entry, Mode};

/// A larger file is read only if it may be one side of the change.
const LARGEST_READ: u64 = 64 << 20;

pub enum Present {
    Nothing,
    /// Nothing can be there, because this path above it is no folder.
    Below(PathBuf),
    Folder {
        permissions: u32,
    },
    File(Entry, Vec<u8>),
    /// A socket, say, or a file that cannot be read.
    Other,
}

impl Present {
    pub fn at(root: &Path, change: &Change) -> Self {
        let largest = change.old.iter().chain(&change.new).map(|side| side.size).fold(LARGEST_READ, u64::max);
        match find(root, &change.path) {
            Ok(found) if found.len() <= largest => read(root, change, &found).unwrap_or(Self::Other),
            Ok(_) => Self::Other,
            Err(no_file) => no_file,
        }
    }

    /// Like [`Present::at`], with any file taken as [`Present::Other`].
    pub fn folder_at(root: &Path, path: &Path) -> Self {
        find(root, path).err().unwrap_or(Self::Other)
    }

    pub fn file(&self) -> Option<&Entry> {
        match self {
            Self::File(entry, _) => Some(entry),
            _ => None,
        }
    }

    /// Whether this has the content of one side of a change.
    pub fn is(&self, side: Option<&Entry>) -> bool {
        !matches!(self, Self::Other) && Entry::alike(self.file(), side)
    }
}

/// The error says what is there instead of a file or a link.
fn find(root: &Path, path: &Path) -> Result<Metadata, Present> {
    let mut reached = PathBuf::new();
    let mut permissions = 0;
    for name in path {
        reached.push(name);
        match root.join(&reached).symlink_metadata() {
            Ok(found) if found.is_dir() => permissions = found.mode() & 0o7777,
            Ok(found) if reached == path => return Ok(found),
            Ok(_) => return Err(Present::Below(reached)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Err(Present::Nothing),
            Err(_) => return Err(Present::Other),
        }
    }
    Err(Present::Folder { permissions })
}

fn read(root: &Path, change: &Change, found: &Metadata) -> Option<Present> {
    let path = root.join(&change.path);
    let (mode, bytes) = if found.is_symlink() {
        (Mode::Symlink, fs::read_link(path).ok()?.into_os_string().into_vec())
    } else if found.is_file() {
        (if found.mode() & 0o100 == 0 { Mode::File } else { Mode::Executable }, fs::read(path).ok()?)
    } else {
        return None;
    };
    let entry = Entry {
        path: change.path.clone(),
        mode,
        permissions: found.is_file().then_some(found.mode() & 0o7777),
        digest: Digest::of(&bytes),
        size: bytes.len() as u64,
        ignored: change.is_ignored(),
        stored: true,
    };
    Some(Present::File(entry, bytes))
}
