//! Lists a tree's files in path order, reading only those that changed since the last walk.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use jeden_contracts::Digest;
use rustix::fs::{AtFlags, Dir, FileType, OFlags, Stat, openat, readlinkat, statat};
use rustix::io::Errno;
use sha2::{Digest as _, Sha256};

use super::pack::Batch;
use super::{Entry, FolderKind, Mode, Skipped, Snapshot, bytes_of};
use crate::{Error, cannot};

const MIB: u64 = 1 << 20;
/// A larger file is hashed but not stored.
const LARGEST_STORED: u64 = 64 * MIB;
/// A larger ignored file is not even read: it is a data set or a build product, and there may be many.
const LARGEST_IGNORED: u64 = 4 * MIB;
/// Once a tree's ignored files add up to this, only those as small as source files are read.
const IGNORED_BUDGET: u64 = 256 * MIB;
const LARGEST_SOURCE: u64 = 64 * 1024;
const DEEPEST: usize = 256;
const OPEN: OFlags = OFlags::CLOEXEC.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK);

/// What the file system says of a file. Nobody can set the change time, so an edit with a forged date still shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    modified: Duration,
    changed: Duration,
}

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
    pub fn of(stat: &Stat) -> Self {
        Self {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            modified: Duration::new(stat.st_mtime as u64, stat.st_mtime_nsec as u32),
            changed: Duration::new(stat.st_ctime as u64, stat.st_ctime_nsec as u32),
        }
    }

    /// Whether an edit after `now` is sure to change the stamp. File clocks tick coarsely, some in whole seconds.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2100 } else { 25 });
        self.changed.saturating_add(tick) < now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

/// A snapshot, and for each entry the stamp and ignore rules under which it need not be looked at again.
#[derive(Default)]
pub struct Survey {
    pub snapshot: Snapshot,
    pub valid_for: Vec<Option<(Stamp, u64)>>,
}

pub struct Walk<'a, 'pack> {
    root: &'a Path,
    excluded: &'a [PathBuf],
    previous: &'a Survey,
    batch: &'a mut Batch<'pack>,
    started: SystemTime,
    /// How far into the previous snapshot the walk has come.
    cursor: usize,
    rules: Vec<Gitignore>,
    ignored_bytes: u64,
    entries: Vec<Entry>,
    valid_for: Vec<Option<(Stamp, u64)>>,
    skipped: Vec<Skipped>,
}

/// What a folder passes down to its files.
#[derive(Clone, Copy, Default)]
struct Scope {
    ignored: bool,
    /// A hash of the ignore rules in force.
    rules: u64,
    depth: usize,
}

impl<'a, 'pack> Walk<'a, 'pack> {
    pub fn new(root: &'a Path, excluded: &'a [PathBuf], previous: &'a Survey, batch: &'a mut Batch<'pack>) -> Self {
        Self {
            root,
            excluded,
            previous,
            batch,
            started: SystemTime::now(),
            cursor: 0,
            rules: Vec::new(),
            ignored_bytes: 0,
            entries: Vec::with_capacity(previous.valid_for.len()),
            valid_for: Vec::with_capacity(previous.valid_for.len()),
            skipped: Vec::new(),
        }
    }

    pub fn run(mut self) -> Result<Survey, Error> {
        let root = File::open(self.root).map_err(cannot("read", self.root))?;
        let scope = self.inherited_rules();
        self.folder(Dir::new(root).map_err(cannot("read", self.root))?, Path::new(""), scope)?;
        Ok(Survey { snapshot: Snapshot::new(self.entries, self.skipped), valid_for: self.valid_for })
    }

    /// Takes up the rules above a workspace that is part of a larger repository, unless they ignore it whole.
    fn inherited_rules(&mut self) -> Scope {
        let mut scope = Scope::default();
        let height = self.root.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let folders: Vec<_> = self.root.ancestors().take(height + 1).collect();
        for pair in folders.windows(2).rev() {
            self.push_rules(pair[1], &mut scope);
            if self.is_ignored(pair[0], true) {
                self.rules.clear();
                return Scope::default();
            }
        }
        scope
    }

    fn folder(&mut self, mut folder: Dir, path: &Path, mut scope: Scope) -> Result<(), Error> {
        let absolute = self.root.join(path);
        let names = sorted_names(&mut folder);
        let holds = |wanted: &str| names.iter().any(|(name, _)| name == wanted);
        if let Some(kind) = FolderKind::by_content(&absolute, holds)
            && scope.depth > 0
            && self.previous.snapshot.under(path).is_empty()
        {
            self.skipped.push(Skipped { path: path.into(), kind });
            return Ok(());
        }
        let outer_rules = self.rules.len();
        if !scope.ignored && holds(".gitignore") {
            self.push_rules(&absolute, &mut scope);
        }
        let descriptor = folder.fd().map_err(cannot("read", &absolute))?;
        for (name, is_folder) in &names {
            self.item(descriptor, name, path.join(name), *is_folder, scope)?;
        }
        self.rules.truncate(outer_rules);
        Ok(())
    }

    fn item(
        &mut self,
        parent: BorrowedFd,
        name: &OsStr,
        path: PathBuf,
        is_folder: bool,
        scope: Scope,
    ) -> Result<(), Error> {
        if self.excluded.iter().any(|excluded| bytes_of(excluded) == bytes_of(&path)) {
            return Ok(());
        }
        match FolderKind::by_name(name.as_bytes()) {
            Some(kind) if is_folder || kind == FolderKind::Repository => self.skipped.push(Skipped { path, kind }),
            _ if !is_folder => self.file(parent, name, path, scope)?,
            _ => match openat(parent, name, OPEN | OFlags::DIRECTORY, rustix::fs::Mode::empty()).and_then(Dir::new) {
                Ok(folder) if scope.depth < DEEPEST => {
                    let ignored = scope.ignored || self.is_ignored(&self.root.join(&path), true);
                    self.folder(folder, &path, Scope { ignored, depth: scope.depth + 1, ..scope })?;
                }
                Ok(_) | Err(Errno::ACCESS | Errno::PERM | Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => {}
                Err(error) => return Err(cannot("read", &self.root.join(path))(error)),
            },
        }
        Ok(())
    }

    fn file(&mut self, parent: BorrowedFd, name: &OsStr, path: PathBuf, scope: Scope) -> Result<(), Error> {
        let Ok(stat) = statat(parent, name, AtFlags::SYMLINK_NOFOLLOW) else { return Ok(()) };
        let Some(mode) = Mode::of(&stat) else { return Ok(()) };
        let stamp = Stamp::of(&stat);
        let entry = match self.remembered(&path, (stamp, scope.rules)) {
            Some(known) => Entry { path, mode, ..*known },
            None => {
                let litter = name == ".DS_Store" || name.as_bytes().ends_with(b".pyc");
                let ignored = litter || scope.ignored || self.is_ignored(&self.root.join(&path), false);
                let digest = Digest::of(format!("unread {} {}", stamp.size, stamp.changed.as_nanos()));
                let mut entry = Entry { path, mode, digest, size: stamp.size, ignored, stored: false };
                self.take_content(parent, name, &mut entry)?;
                entry
            }
        };
        self.ignored_bytes += if entry.ignored && entry.stored { entry.size } else { 0 };
        self.valid_for.push(stamp.is_settled(self.started).then_some((stamp, scope.rules)));
        self.entries.push(entry);
        Ok(())
    }

    fn remembered(&mut self, path: &Path, state: (Stamp, u64)) -> Option<&'a Entry> {
        let known = self.previous.snapshot.entries();
        while known.get(self.cursor)?.key() < bytes_of(path) {
            self.cursor += 1;
        }
        let entry = &known[self.cursor];
        (entry.key() == bytes_of(path) && *self.previous.valid_for.get(self.cursor)? == Some(state)).then_some(entry)
    }

    /// Gives the entry the digest of its content, unless that cannot or should not be read.
    fn take_content(&mut self, parent: BorrowedFd, name: &OsStr, entry: &mut Entry) -> Result<(), Error> {
        let limit = if self.ignored_bytes < IGNORED_BUDGET { LARGEST_IGNORED } else { LARGEST_SOURCE };
        let was_read =
            || self.previous.snapshot.get(&entry.path).is_some_and(|old| old.stored && old.size == entry.size);
        if entry.ignored && entry.size > limit && !was_read() {
            return Ok(());
        }
        let open = || openat(parent, name, OPEN, rustix::fs::Mode::empty()).map(File::from).map_err(io::Error::from);
        if entry.size > LARGEST_STORED {
            entry.digest = open().and_then(hash).unwrap_or(entry.digest);
            return Ok(());
        }
        let mut bytes = Vec::with_capacity(entry.size as usize + 1);
        let read = match entry.mode {
            Mode::Symlink => readlinkat(parent, name, Vec::new()).map(|target| bytes = target.into_bytes()).is_ok(),
            _ => open().and_then(|file| file.take(LARGEST_STORED).read_to_end(&mut bytes)).is_ok(),
        };
        if read {
            (entry.digest, entry.size, entry.stored) = (self.batch.add(&bytes)?, bytes.len() as u64, true);
        }
        Ok(())
    }

    fn push_rules(&mut self, folder: &Path, scope: &mut Scope) {
        let file = folder.join(".gitignore");
        let regular = file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() < LARGEST_IGNORED);
        let Some(text) = regular.then(|| fs::read(&file).ok()).flatten() else { return };
        let mut builder = GitignoreBuilder::new(folder);
        for line in String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines() {
            // Git passes over a malformed pattern too.
            let _ = builder.add_line(None, line);
        }
        self.rules.extend(builder.build());
        let digest = Digest::of([&scope.rules.to_le_bytes(), bytes_of(folder), b"\0", &text].concat());
        scope.rules = u64::from_le_bytes(std::array::from_fn(|index| digest.0[index]));
    }

    fn is_ignored(&self, absolute: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.rules.iter().rev().map(|rules| rules.matched(absolute, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Each name and whether it is a folder, in the order that sorts whole paths by their bytes.
fn sorted_names(folder: &mut Dir) -> Vec<(OsString, bool)> {
    let mut keys = Vec::new();
    while let Some(Ok(item)) = folder.read() {
        let name = item.file_name().to_bytes();
        let kind = match item.file_type() {
            FileType::Unknown => (folder.fd().and_then(|parent| statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)))
                .map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode)),
            known => known,
        };
        if !matches!(name, b"." | b".." | b".jeden") {
            keys.push(if kind == FileType::Directory { [name, b"/"].concat() } else { name.to_vec() });
        }
    }
    keys.sort_unstable();
    let split = |mut key: Vec<u8>| {
        let is_folder = key.pop_if(|last| *last == b'/').is_some();
        (OsString::from_vec(key), is_folder)
    };
    keys.into_iter().map(split).collect()
}

fn hash(mut file: File) -> io::Result<Digest> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; MIB as usize]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.into()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
