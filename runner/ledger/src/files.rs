//! Durable writes, and the locks that order them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

/// Replaces `path` atomically. The caller holds a lock, so one temporary name is enough.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary = draft_of(path);
    let mut file = File::create(&temporary)?;
    file.write_all(bytes)?;
    file.sync_data()?;
    fs::rename(temporary, path)
}

pub fn replace_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    replace(path, &json_file(value)?)
}

pub fn draft_of(path: &Path) -> PathBuf {
    path.with_extension("json.new")
}

pub fn json_file(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

pub fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &target)?;
        } else {
            copy_file(&entry.path(), &target)?;
        }
    }
    sync_folder(to)
}

pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::open(to)?.sync_data()
}

/// A held lock on a sidecar file or a folder.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    pub fn wait_for(path: &Path) -> io::Result<Self> {
        let file = sidecar(path)?;
        file.lock()?;
        Ok(Self(file))
    }

    pub fn wait_for_folder(path: &Path) -> io::Result<Self> {
        let folder = File::open(path)?;
        folder.lock()?;
        Ok(Self(folder))
    }

    /// `None` while another process holds it.
    pub fn try_for(path: &Path) -> io::Result<Option<Self>> {
        let file = sidecar(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child between fork and exec shares the lock.
        let _ = self.0.unlock();
    }
}

fn sidecar(path: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).write(true).open(path)
}
