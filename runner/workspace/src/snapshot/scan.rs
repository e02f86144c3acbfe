//! Asks the file system what a tree holds, on several cores. No file is opened here.

use std::ffi::{OsStr, OsString};
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::thread::available_parallelism;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustix::fs::{AtFlags, Dir, FileType, OFlags, openat, statat};
use rustix::io::Errno;

use super::entry::{Mode, bytes_of};
use super::{Cancelled, FolderKind, Snapshot, Stamp};
use crate::{Error, cannot};

const DEEPEST: usize = 256;
/// Fewer are not worth handing to another core.
const FILES_PER_SHARE: usize = 256;
const MOST_WORKERS: usize = 8;
pub const OPEN: OFlags = OFlags::CLOEXEC.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK);

/// Started by the first tree that needs them. A worker that waits takes on other folders, so its stack grows deep.
static WORKERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let count = available_parallelism().ok()?.get().min(MOST_WORKERS);
    ThreadPoolBuilder::new().num_threads(count).stack_size(32 << 20).build().ok()
});

pub struct Item {
    /// Relative to the root.
    pub path: PathBuf,
    pub kind: Kind,
}

pub enum Kind {
    File(Mode, Stamp),
    /// In the order that sorts whole paths by their bytes.
    Folder(Vec<Item>),
    Skipped(FolderKind),
}

pub struct Scan<'a> {
    pub root: &'a Path,
    pub excluded: &'a [PathBuf],
    pub previous: &'a Snapshot,
    pub cancelled: Cancelled<'a>,
}

struct Name {
    name: OsString,
    is_folder: bool,
}

impl Scan<'_> {
    pub fn run(&self, root: BorrowedFd<'_>) -> Result<Vec<Item>, Error> {
        let names = sorted_names(&mut Dir::read_from(root).map_err(cannot("read", self.root))?);
        self.items(root, Path::new(""), &names, 0)
    }

    fn items(&self, folder: BorrowedFd<'_>, path: &Path, names: &[Name], depth: usize) -> Result<Vec<Item>, Error> {
        if (self.cancelled)() {
            return Err(Error::Cancelled);
        }
        let item = |name| self.item(folder, path, name, depth).transpose();
        let is_entered = |name: &&Name| name.is_folder && FolderKind::by_name(name.name.as_bytes()).is_none();
        let folders = names.iter().filter(is_entered).count();
        let share = if folders > 1 { 1 } else { FILES_PER_SHARE };
        match (names.len() >= 2 * share).then(|| WORKERS.as_ref()).flatten() {
            Some(workers) => workers.install(|| names.par_iter().with_min_len(share).filter_map(item).collect()),
            None => names.iter().filter_map(item).collect(),
        }
    }

    fn item(&self, parent: BorrowedFd<'_>, above: &Path, name: &Name, depth: usize) -> Result<Option<Item>, Error> {
        let Name { name, is_folder } = name;
        let mut path = PathBuf::with_capacity(bytes_of(above).len() + 1 + name.len());
        path.extend([above, name.as_ref()]);
        if self.excluded.iter().any(|excluded| bytes_of(excluded) == bytes_of(&path)) {
            return Ok(None);
        }
        let kind = match FolderKind::by_name(name.as_bytes()) {
            Some(kind) if *is_folder || kind == FolderKind::Repository => Some(Kind::Skipped(kind)),
            _ if *is_folder => self.folder(parent, name, &path, depth + 1)?,
            _ => (statat(parent, name, AtFlags::SYMLINK_NOFOLLOW).ok())
                .and_then(|stat| Some(Kind::File(Mode::of(&stat)?, Stamp::of(&stat)))),
        };
        Ok(kind.map(|kind| Item { path, kind }))
    }

    fn folder(&self, parent: BorrowedFd<'_>, name: &OsStr, path: &Path, depth: usize) -> Result<Option<Kind>, Error> {
        let absolute = self.root.join(path);
        let Some(mut folder) = open_folder(parent, name, &absolute)?.filter(|_| depth <= DEEPEST) else {
            return Ok(None);
        };
        let names = sorted_names(&mut folder);
        let holds = |wanted: &str| names.iter().any(|held| held.name == wanted);
        Ok(Some(match FolderKind::by_content(&absolute, holds) {
            Some(kind) if self.previous.under(path).is_empty() => Kind::Skipped(kind),
            _ => Kind::Folder(self.items(folder.fd().map_err(cannot("read", &absolute))?, path, &names, depth)?),
        }))
    }
}

/// `None` for a folder that is closed to this user, has gone or has become a link.
pub fn open_folder(parent: BorrowedFd<'_>, name: &OsStr, absolute: &Path) -> Result<Option<Dir>, Error> {
    match openat(parent, name, OPEN | OFlags::DIRECTORY, rustix::fs::Mode::empty()).and_then(Dir::new) {
        Ok(folder) => Ok(Some(folder)),
        Err(Errno::ACCESS | Errno::PERM | Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
        Err(error) => Err(cannot("read", absolute)(error)),
    }
}

fn sorted_names(folder: &mut Dir) -> Vec<Name> {
    let mut names = Vec::new();
    while let Some(Ok(item)) = folder.read() {
        let name = OsStr::from_bytes(item.file_name().to_bytes());
        let kind = match item.file_type() {
            FileType::Unknown => (folder.fd().and_then(|parent| statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)))
                .map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode)),
            known => known,
        };
        if !matches!(name.as_bytes(), b"." | b".." | b".jeden") {
            names.push(Name { name: name.into(), is_folder: kind == FileType::Directory });
        }
    }
    names.sort_unstable_by(|one, other| one.key().cmp(other.key()));
    names
}

impl Name {
    /// A folder sorts as the paths inside it do.
    fn key(&self) -> impl Iterator<Item = &u8> {
        self.name.as_bytes().iter().chain(self.is_folder.then_some(&b'/'))
    }
}
