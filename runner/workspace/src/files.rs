//! Small things done to files, for which the standard library needs several steps.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

use crate::remove_all;

/// What a folder holds, in the order of names. Nothing, if it cannot be read.
pub fn listing(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|item| item.path()).collect();
    paths.sort();
    paths
}

/// A few of the paths, for a message.
pub fn named(paths: &[impl AsRef<Path>]) -> String {
    const MOST_NAMED: usize = 5;
    let names = Vec::from_iter(paths.iter().take(MOST_NAMED).map(|path| path.as_ref().to_string_lossy())).join(", ");
    match paths.len().saturating_sub(MOST_NAMED) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}

/// Sets the time of a file, a folder or a link itself.
pub fn set_date(path: &Path, date: SystemTime) -> io::Result<()> {
    let since = date.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let time = Timespec::try_from(since).map_err(io::Error::other)?;
    Ok(utimensat(CWD, path, &Timestamps { last_access: time, last_modification: time }, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// Makes sure of a real folder that can be filled. A command may have left a link there, or a read-only folder.
pub fn open_up(folder: &Path) -> io::Result<()> {
    match folder.symlink_metadata() {
        Ok(found) if found.is_dir() && found.permissions().mode() & 0o700 == 0o700 => Ok(()),
        Ok(found) if found.is_dir() => fs::set_permissions(folder, Permissions::from_mode(0o755)),
        _ => remove_all(folder).and_then(|()| fs::create_dir(folder)),
    }
}

/// The same for each folder from below `root` down to the one that holds `path`.
pub fn open_up_to(root: &Path, path: &Path) -> io::Result<()> {
    let folders: Vec<_> = path.ancestors().skip(1).take_while(|folder| *folder != root).collect();
    folders.into_iter().rev().try_for_each(open_up)
}
