//! One append-only file of objects, found by digest.
//!
//! After a line that names the format, each record is a digest, a length and that many bytes. A seal, which has no
//! bytes and names the workspace's latest snapshot, says that everything before it has reached the disk. Whatever
//! follows the last seal is checked against its digest before it is believed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;

use crate::{Error, cannot};

const FORMAT: &[u8] = b"jeden-pack 1\n";
const HEADER_SIZE: u64 = 40;
const SEAL: u64 = u64::MAX;
const BUFFER_SIZE: usize = 1 << 20;

#[derive(Clone, Copy)]
struct Span {
    offset: u64,
    length: u64,
}

pub struct Pack {
    path: PathBuf,
    file: File,
    index: HashMap<Digest, Span>,
    /// Where the records that are known to be whole end.
    end: u64,
    latest: Option<Digest>,
}

impl Pack {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(cannot("create", folder))?;
        let path = folder.join("objects.pack");
        let opened = File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(&path);
        let file = opened.map_err(cannot("open", &path))?;
        let mut start = Vec::new();
        (&file).take(FORMAT.len() as u64).read_to_end(&mut start).map_err(cannot("read", &path))?;
        if !FORMAT.starts_with(&start) {
            return Err(Error::UnknownStore(path));
        }
        if start != FORMAT {
            let created = file.write_all_at(FORMAT, 0).and_then(|()| File::open(folder)?.sync_all());
            created.map_err(cannot("write", &path))?;
        }
        Ok(Self { path, file, index: HashMap::new(), end: FORMAT.len() as u64, latest: None })
    }

    /// The last snapshot that anyone took of the workspace.
    pub fn latest(&mut self) -> Result<Option<Digest>, Error> {
        self.catch_up().map_err(cannot("read", &self.path))?;
        Ok(self.latest)
    }

    pub fn read(&mut self, digest: Digest) -> Result<Vec<u8>, Error> {
        if !self.index.contains_key(&digest) {
            self.catch_up().map_err(cannot("read", &self.path))?;
        }
        self.index.get(&digest).and_then(|span| self.verified(digest, *span)).ok_or_else(|| self.damaged(digest))
    }

    pub fn damaged(&self, digest: Digest) -> Error {
        Error::Damaged { store: self.path.clone(), digest }
    }

    /// Adds objects under the file's lock. They are on the disk when this returns.
    pub fn write<T>(&mut self, fill: impl FnOnce(&mut Batch<'_>) -> Result<T, Error>) -> Result<T, Error> {
        self.file.lock().map_err(cannot("lock", &self.path))?;
        let result = self.write_locked(fill);
        if result.is_err() {
            // The index may name objects that never arrived.
            self.index.clear();
            self.end = FORMAT.len() as u64;
        }
        self.file.unlock().map_err(cannot("unlock", &self.path))?;
        result
    }

    fn write_locked<T>(&mut self, fill: impl FnOnce(&mut Batch<'_>) -> Result<T, Error>) -> Result<T, Error> {
        self.catch_up().and_then(|()| self.file.set_len(self.end)).map_err(cannot("write", &self.path))?;
        let before = (self.end, self.latest);
        let mut batch = Batch { pack: self, buffer: Vec::new() };
        let value = fill(&mut batch)?;
        batch.flush()?;
        if (batch.pack.end, batch.pack.latest) != before {
            batch.pack.file.sync_data().map_err(cannot("write", &batch.pack.path))?;
            batch.header(batch.pack.latest.unwrap_or(Digest([0; 32])), SEAL);
            batch.flush()?;
        }
        Ok(value)
    }

    /// Learns of the records that were added since the last look.
    fn catch_up(&mut self) -> io::Result<()> {
        let size = self.file.metadata()?.len();
        let mut reader = BufReader::new(&self.file);
        let mut offset = reader.seek(SeekFrom::Start(self.end))?;
        let mut unsealed = Vec::new();
        let (mut digest, mut length) = ([0; 32], [0; 8]);
        while offset + HEADER_SIZE <= size && reader.read_exact(&mut digest).and(reader.read_exact(&mut length)).is_ok()
        {
            offset += HEADER_SIZE;
            match u64::from_le_bytes(length) {
                SEAL => {
                    self.index.extend(unsealed.drain(..));
                    self.end = offset;
                    self.latest = (digest != [0; 32]).then_some(Digest(digest));
                }
                length if length <= size - offset => {
                    unsealed.push((Digest(digest), Span { offset, length }));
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
            self.index.insert(digest, span);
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

pub struct Batch<'a> {
    pack: &'a mut Pack,
    buffer: Vec<u8>,
}

impl Batch<'_> {
    pub fn add(&mut self, bytes: &[u8]) -> Result<Digest, Error> {
        let digest = Digest::of(bytes);
        self.add_hashed(digest, bytes).map(|()| digest)
    }

    pub fn add_hashed(&mut self, digest: Digest, bytes: &[u8]) -> Result<(), Error> {
        if !self.pack.index.contains_key(&digest) {
            let length = bytes.len() as u64;
            self.header(digest, length);
            self.pack.index.insert(digest, Span { offset: self.pack.end + self.buffer.len() as u64, length });
            self.buffer.extend_from_slice(bytes);
        }
        if self.buffer.len() < BUFFER_SIZE { Ok(()) } else { self.flush() }
    }

    pub fn set_latest(&mut self, snapshot: Digest) {
        self.pack.latest = Some(snapshot);
    }

    fn header(&mut self, digest: Digest, length: u64) {
        self.buffer.extend_from_slice(&digest.0);
        self.buffer.extend_from_slice(&length.to_le_bytes());
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.pack.file.write_all_at(&self.buffer, self.pack.end).map_err(cannot("write", &self.pack.path))?;
        self.pack.end += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}
