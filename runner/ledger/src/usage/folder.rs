//! The workspace's `.jeden/`. A cloned repository may have put a link there, so none is ever followed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, openat, renameat};
use rustix::io::Errno;

pub const NAME: &str = ".jeden";
const LOCK: &str = "usage.lock";

pub struct Folder(File);

/// Unlocks explicitly, because a child that is being started shares the descriptor.
pub struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

impl Folder {
    pub fn open(workspace: &Path) -> io::Result<Self> {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        match openat(CWD, workspace.join(NAME), flags, Mode::empty()) {
            Err(Errno::LOOP | Errno::NOTDIR) => Err(not_plain(NAME, "folder")),
            opened => Ok(Self(opened?.into())),
        }
    }

    /// Makes the folder if need be, and keeps it out of git.
    pub fn create(workspace: &Path) -> io::Result<Self> {
        unless_it_exists(fs::create_dir(workspace.join(NAME)))?;
        let folder = Self::open(workspace)?;
        let ignore_file = folder.file(".gitignore", OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL);
        unless_it_exists(ignore_file.and_then(|mut file| file.write_all(b"*\n")))?;
        Ok(folder)
    }

    pub fn file(&self, name: &str, access: OFlags) -> io::Result<File> {
        let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = match openat(&self.0, name, flags, Mode::from_raw_mode(0o666)) {
            Err(Errno::LOOP) => return Err(not_plain(name, "file")),
            opened => File::from(opened?),
        };
        if file.metadata()?.is_file() { Ok(file) } else { Err(not_plain(name, "file")) }
    }

    pub fn lock(&self) -> io::Result<Lock> {
        let file = self.file(LOCK, OFlags::RDWR | OFlags::CREATE)?;
        file.lock()?;
        Ok(Lock(file))
    }

    /// Readers create nothing. Without a lock file, nobody has written here.
    pub fn lock_shared(&self) -> io::Result<Option<Lock>> {
        let Ok(file) = self.file(LOCK, OFlags::RDONLY) else { return Ok(None) };
        file.lock_shared()?;
        Ok(Some(Lock(file)))
    }

    pub fn keep_copy(&self, name: &str, copy: &str) -> io::Result<()> {
        unless_it_exists(linkat(&self.0, name, &self.0, copy, AtFlags::empty()).map_err(io::Error::from))
    }

    pub fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        Ok(renameat(&self.0, from, &self.0, to)?)
    }
}

fn unless_it_exists(created: io::Result<()>) -> io::Result<()> {
    created.or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

fn not_plain(name: &str, kind: &str) -> io::Error {
    io::Error::other(format!("{name} is a symbolic link or not a plain {kind}. Remove it"))
}
