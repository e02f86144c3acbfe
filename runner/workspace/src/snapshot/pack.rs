//! One append-only file of objects, found by digest. Several processes may write to it at once.
//!
//! After a line that names the format, each record is a digest, a length and that many bytes. A seal, which has no
//! bytes and may name a snapshot, says that everything before it has reached the disk. Whatever follows the last seal
//! is checked against its digest before it is believed.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;

use super::Cancelled;
use crate::{Error, cannot};

const FORMAT: &[u8] = b"jeden-pack 1\n";
const HEADER_SIZE: u64 = 40;
const SEAL: u64 = u64::MAX;
const NO_SNAPSHOT: Digest = Digest([0; 32]);
const BUFFER_SIZE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Span {
    pub offset: u64,
    pub length: u64,
    /// This process has seen that the bytes there are the right ones.
    is_checked: bool,
}

impl Span {
    /// The room that the object takes in a pack.
    pub fn size(&self) -> u64 {
        HEADER_SIZE + self.length
    }
}

pub struct Pack {
    path: PathBuf,
    file: File,
    index: HashMap<Digest, Span>,
    /// Where the records that are known to be whole end.
    end: u64,
    /// Where the last seal ends.
    sealed: u64,
    latest: Option<Digest>,
}

impl Pack {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let opened = File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path);
        let file = opened.map_err(cannot("open", path))?;
        let mut start = Vec::new();
        (&file).take(FORMAT.len() as u64).read_to_end(&mut start).map_err(cannot("read", path))?;
        if !FORMAT.starts_with(&start) {
            return Err(Error::UnknownStore(path.to_owned()));
        }
        if start != FORMAT {
            let folder = path.parent().unwrap_or(path);
            let created = file.write_all_at(FORMAT, 0).and_then(|()| File::open(folder)?.sync_all());
            created.map_err(cannot("write", path))?;
        }
        Ok(Self::over(file, path))
    }

    /// A pack without a name, which goes when the process does.
    pub fn temporary(folder: &Path) -> Result<Self, Error> {
        let file = tempfile::tempfile_in(folder).and_then(|file| file.write_all_at(FORMAT, 0).map(|()| file));
        Ok(Self::over(file.map_err(cannot("write to", folder))?, folder))
    }

    fn over(file: File, path: &Path) -> Self {
        let start = FORMAT.len() as u64;
        Self { path: path.to_owned(), file, index: HashMap::new(), end: start, sealed: start, latest: None }
    }

    /// Learns of the records that others have added.
    pub fn refresh(&mut self) -> Result<(), Error> {
        self.locked(File::lock_shared, Self::catch_up).map_err(cannot("read", &self.path))
    }

    /// The snapshot that the last seal names.
    pub fn latest(&self) -> Option<Digest> {
        self.latest
    }

    pub fn is_unused(&self) -> bool {
        self.end == FORMAT.len() as u64
    }

    pub fn span(&self, digest: Digest) -> Option<Span> {
        self.index.get(&digest).copied()
    }

    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        self.index.keys().copied()
    }

    /// `None` if the object is missing, or no longer matches its digest.
    pub fn read(&self, digest: Digest) -> Option<Vec<u8>> {
        self.verified(digest, self.span(digest)?)
    }

    /// Fails if sealed records lie beyond a place that cannot be read. A crash leaves no such thing.
    pub fn ensure_whole(&mut self) -> Result<(), Error> {
        let is_broken = self.locked(File::lock_shared, |pack| pack.catch_up().and_then(|()| pack.is_broken()));
        match is_broken.map_err(cannot("read", &self.path))? {
            true => Err(Error::BrokenStore(self.path.clone())),
            false => Ok(()),
        }
    }

    /// Returns once every record is on the disk.
    pub fn seal(&mut self, latest: Option<Digest>) -> Result<(), Error> {
        let latest = latest.or(self.latest);
        if self.end == self.sealed && latest == self.latest {
            return Ok(());
        }
        self.extend(|pack| {
            if pack.end != pack.sealed {
                pack.file.sync_data()?;
            }
            pack.file.write_all_at(&header(latest.unwrap_or(NO_SNAPSHOT), SEAL), pack.end)?;
            pack.end += HEADER_SIZE;
            (pack.sealed, pack.latest) = (pack.end, latest);
            Ok(())
        })
    }

    /// Compares the bytes, so that an object which has rotted on the disk is stored anew.
    fn holds(&mut self, digest: Digest, bytes: &[u8]) -> bool {
        let Some(span) = self.index.get_mut(&digest).filter(|span| span.length == bytes.len() as u64) else {
            return false;
        };
        if !span.is_checked {
            let mut stored = vec![0; bytes.len()];
            span.is_checked = self.file.read_exact_at(&mut stored, span.offset).is_ok() && stored == bytes;
        }
        span.is_checked
    }

    fn append(&mut self, objects: &[(Digest, Vec<u8>)]) -> Result<(), Error> {
        self.extend(|pack| {
            let (mut records, mut added) = (Vec::new(), HashMap::new());
            for (digest, bytes) in objects {
                if !added.contains_key(digest) && !pack.holds(*digest, bytes) {
                    let length = bytes.len() as u64;
                    records.extend(header(*digest, length));
                    added.insert(*digest, Span { offset: pack.end + records.len() as u64, length, is_checked: true });
                    records.extend_from_slice(bytes);
                }
            }
            pack.file.write_all_at(&records, pack.end)?;
            pack.end += records.len() as u64;
            pack.index.extend(added);
            Ok(())
        })
    }

    /// Writes at the end, in place of whatever a crash left there.
    fn extend(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<(), Error> {
        let is_written = self.locked(File::lock, |pack| {
            pack.catch_up()?;
            if pack.is_broken()? {
                return Ok(false);
            }
            pack.file.set_len(pack.end)?;
            write(pack).map(|()| true)
        });
        match is_written.map_err(cannot("write", &self.path))? {
            true => Ok(()),
            false => Err(Error::BrokenStore(self.path.clone())),
        }
    }

    fn locked<T>(
        &mut self,
        lock: fn(&File) -> io::Result<()>,
        work: impl FnOnce(&mut Self) -> io::Result<T>,
    ) -> io::Result<T> {
        lock(&self.file)?;
        let result = work(self);
        self.file.unlock().and(result)
    }

    fn is_broken(&self) -> io::Result<bool> {
        let size = self.file.metadata()?.len();
        if size < self.end + HEADER_SIZE {
            return Ok(false);
        }
        let mut last = [0; 8];
        self.file.read_exact_at(&mut last, size - 8)?;
        Ok(u64::from_le_bytes(last) == SEAL)
    }

    fn catch_up(&mut self) -> io::Result<()> {
        let size = self.file.metadata()?.len();
        let mut reader = BufReader::new(&self.file);
        let mut offset = reader.seek(SeekFrom::Start(self.end))?;
        let mut unsealed = Vec::new();
        let (mut digest, mut length) = ([0; 32], [0; 8]);
        while offset + HEADER_SIZE <= size {
            reader.read_exact(&mut digest)?;
            reader.read_exact(&mut length)?;
            offset += HEADER_SIZE;
            match u64::from_le_bytes(length) {
                SEAL => {
                    self.index.extend(unsealed.drain(..));
                    (self.end, self.sealed) = (offset, offset);
                    self.latest = Some(Digest(digest)).filter(|named| *named != NO_SNAPSHOT);
                }
                length if length <= size - offset => {
                    unsealed.push((Digest(digest), Span { offset, length, is_checked: false }));
                    reader.seek_relative(length as i64)?;
                    offset += length;
                }
                _ => break,
            }
        }
        for (digest, span) in unsealed {
            if self.verified(digest, span).is_none() {
                break;
            }
            self.index.insert(digest, Span { is_checked: true, ..span });
            self.end = span.offset + span.length;
        }
        Ok(())
    }

    fn verified(&self, digest: Digest, span: Span) -> Option<Vec<u8>> {
        let mut bytes = vec![0; span.length as usize];
        self.file.read_exact_at(&mut bytes, span.offset).ok()?;
        (Digest::of(&bytes) == digest).then_some(bytes)
    }
}

fn header(digest: Digest, length: u64) -> Vec<u8> {
    [&digest.0[..], &length.to_le_bytes()].concat()
}

/// Objects on their way into a pack. The pack is locked only while a buffer of them is written.
pub struct Batch<'a> {
    pack: &'a mut Pack,
    /// What this one holds is not written again.
    neighbour: Option<&'a mut Pack>,
    cancelled: Cancelled<'a>,
    waiting: Vec<(Digest, Vec<u8>)>,
    waiting_bytes: usize,
}

impl<'a> Batch<'a> {
    pub fn new(pack: &'a mut Pack, neighbour: Option<&'a mut Pack>, cancelled: Cancelled<'a>) -> Self {
        Self { pack, neighbour, cancelled, waiting: Vec::new(), waiting_bytes: 0 }
    }

    pub fn cancelled(&self) -> Cancelled<'a> {
        self.cancelled
    }

    pub fn add(&mut self, bytes: &[u8]) -> Result<Digest, Error> {
        let digest = Digest::of(bytes);
        self.add_hashed(digest, bytes).map(|()| digest)
    }

    pub fn add_hashed(&mut self, digest: Digest, bytes: &[u8]) -> Result<(), Error> {
        if (self.cancelled)() {
            return Err(Error::Cancelled);
        }
        if self.pack.holds(digest, bytes) || self.neighbour.as_mut().is_some_and(|other| other.holds(digest, bytes)) {
            return Ok(());
        }
        self.waiting.push((digest, bytes.to_vec()));
        self.waiting_bytes += HEADER_SIZE as usize + bytes.len();
        if self.waiting_bytes < BUFFER_SIZE { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.waiting_bytes = 0;
        let objects = std::mem::take(&mut self.waiting);
        if objects.is_empty() { Ok(()) } else { self.pack.append(&objects) }
    }
}
