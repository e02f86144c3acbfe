//! Folders that belong to one process. If it is killed, any later one can tell, and remove them.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::{Error, cannot, remove_all};

const PREFIX: &str = "jeden-tmp-";
const RANDOM_LETTERS: usize = 8;

/// Its owner holds a lock on it, and removes it when this is dropped.
#[derive(Debug)]
pub struct TemporaryFolder {
    path: PathBuf,
    lock: File,
}

impl TemporaryFolder {
    /// Only the user can enter it.
    pub fn new(parent: &Path) -> Result<Self, Error> {
        let parent = &parent.canonicalize().map_err(cannot("create a temporary folder in", parent))?;
        loop {
            let name: String = std::iter::repeat_with(fastrand::alphanumeric).take(RANDOM_LETTERS).collect();
            let path = parent.join(format!("{PREFIX}{name}"));
            match DirBuilder::new().mode(0o700).create(&path).and_then(|()| Self::claim(path)) {
                Ok(Some(folder)) => return Ok(folder),
                // Another process took it for abandoned, in the moment before it was locked.
                Ok(None) => {}
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(cannot("create a temporary folder in", parent)(error)),
            }
        }
    }

    /// Takes over this user's folders whose owners are gone.
    pub fn abandoned(parent: &Path) -> impl Iterator<Item = Self> + use<> {
        let is_ours = |item: &fs::DirEntry| {
            let name = item.file_name();
            let letters = name.to_str().and_then(|name| name.strip_prefix(PREFIX));
            letters.is_some_and(|letters| letters.len() == RANDOM_LETTERS)
                && item.metadata().is_ok_and(|found| found.uid() == rustix::process::geteuid().as_raw())
        };
        let items = fs::read_dir(parent).into_iter().flatten().flatten();
        items.filter(is_ours).filter_map(|item| Self::claim(item.path()).ok().flatten())
    }

    fn claim(path: PathBuf) -> io::Result<Option<Self>> {
        let lock = match rustix::fs::open(&path, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
        {
            Err(rustix::io::Errno::NOENT) => return Ok(None),
            opened => File::from(opened?),
        };
        match lock.try_lock() {
            Ok(()) => Ok(path.exists().then(|| Self { path, lock })),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves the folder for a later process to find.
    pub fn abandon(mut self) {
        self.path = PathBuf::new();
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let _ = remove_all(&self.path);
        // Closing is not enough: a child between fork and exec shares the lock.
        let _ = self.lock.unlock();
    }
}
