//! Turns a scan of a tree into a snapshot, reading only the files that changed since the last one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use jeden_contracts::Digest;
use jeden_contracts::text::without_bom;
use rustix::fs::{fstat, openat, readlinkat};
use sha2::{Digest as _, Sha256};

use super::entry::{Entry, Folder, Mode, Skipped, bytes_of};
use super::pack::Batch;
use super::scan::{Item, Kind, OPEN, Scan, open_folder};
use super::{Cancelled, Snapshot, Stamp};
use crate::{Error, cannot};

const MIB: u64 = 1 << 20;
/// A larger file is hashed but not stored.
const LARGEST_STORED: u64 = 64 * MIB;
/// A larger ignored file is not even read: it is a data set or a build product, and there may be many.
const LARGEST_IGNORED: u64 = 4 * MIB;
/// Once a tree's ignored files add up to this, only those as small as source files are read.
const IGNORED_BUDGET: u64 = 256 * MIB;
const LARGEST_SOURCE: u64 = 64 * 1024;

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
    folders: Vec<Folder>,
}

/// What a folder passes down to its files.
#[derive(Clone, Copy, Default)]
struct Scope {
    ignored: bool,
    /// A hash of the ignore rules in force.
    rules: u64,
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
            folders: Vec::new(),
        }
    }

    pub fn run(mut self) -> Result<Survey, Error> {
        let root = File::open(self.root).map_err(cannot("read", self.root))?;
        let scan = Scan {
            root: self.root,
            excluded: self.excluded,
            previous: &self.previous.snapshot,
            cancelled: self.batch.cancelled(),
        };
        let (items, scope) = (scan.run(root.as_fd())?, self.inherited_rules());
        self.folder(root.as_fd(), self.root, items, scope)?;
        Ok(Survey { snapshot: Snapshot::new(self.entries, self.skipped, self.folders), valid_for: self.valid_for })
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

    fn folder(&mut self, folder: BorrowedFd, absolute: &Path, items: Vec<Item>, mut scope: Scope) -> Result<(), Error> {
        let outer_rules = self.rules.len();
        if !scope.ignored && items.iter().any(|item| bytes_of(&item.path).ends_with(b".gitignore")) {
            self.push_rules(absolute, &mut scope);
        }
        for Item { path, kind } in items {
            match kind {
                Kind::Skipped(kind) => self.skipped.push(Skipped { path, kind }),
                Kind::File(mode, stamp) => self.file(folder, path, mode, stamp, scope)?,
                Kind::Folder(items) => {
                    let absolute = self.root.join(&path);
                    let Some(inner) = open_folder(folder, path.file_name().unwrap_or_default(), &absolute)? else {
                        continue;
                    };
                    let scope = Scope { ignored: scope.ignored || self.is_ignored(&absolute, true), ..scope };
                    let inner = inner.fd().map_err(cannot("read", &absolute))?;
                    let permissions = Stamp::of(&fstat(inner).map_err(cannot("read", &absolute))?).permissions;
                    let is_empty = items.iter().all(|item| matches!(item.kind, Kind::Skipped(_)));
                    if is_empty || permissions != Folder::USUAL_PERMISSIONS {
                        self.folders.push(Folder { path, permissions });
                    }
                    self.folder(inner, &absolute, items, scope)?;
                }
            }
        }
        self.rules.truncate(outer_rules);
        Ok(())
    }

    fn file(&mut self, parent: BorrowedFd, path: PathBuf, mode: Mode, stamp: Stamp, scope: Scope) -> Result<(), Error> {
        let entry = match self.remembered(&path, (stamp, scope.rules)) {
            Some(known) => Entry { path, mode, ..*known },
            None => {
                let litter = path.ends_with(".DS_Store") || bytes_of(&path).ends_with(b".pyc");
                let ignored = litter || scope.ignored || self.is_ignored(&self.root.join(&path), false);
                let digest = Digest::of(format!("unread {} {}", stamp.size, stamp.changed.as_nanos()));
                let permissions = (mode != Mode::Symlink).then_some(stamp.permissions);
                let mut entry = Entry { path, mode, permissions, digest, size: stamp.size, ignored, stored: false };
                self.take_content(parent, &mut entry)?;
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
    fn take_content(&mut self, parent: BorrowedFd, entry: &mut Entry) -> Result<(), Error> {
        let limit = if self.ignored_bytes < IGNORED_BUDGET { LARGEST_IGNORED } else { LARGEST_SOURCE };
        let was_read =
            || self.previous.snapshot.get(&entry.path).is_some_and(|old| old.stored && old.size == entry.size);
        if entry.ignored && entry.size > limit && !was_read() {
            return Ok(());
        }
        let name = entry.path.file_name().unwrap_or_default();
        let open = || openat(parent, name, OPEN, rustix::fs::Mode::empty()).map(File::from).map_err(io::Error::from);
        if entry.size > LARGEST_STORED {
            let cancelled = self.batch.cancelled();
            entry.digest = open().and_then(|file| hash(file, cancelled)).unwrap_or(entry.digest);
            return if cancelled() { Err(Error::Cancelled) } else { Ok(()) };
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
        for line in String::from_utf8_lossy(without_bom(&text)).lines() {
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

fn hash(mut file: File, cancelled: Cancelled<'_>) -> io::Result<Digest> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; MIB as usize]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.into()),
            _ if cancelled() => return Err(io::ErrorKind::Interrupted.into()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
