//! A snapshot as stored objects: pages of records, and an index that lists the pages' digests.
//!
//! A record is a tag, a byte of flags, a size, a digest, permissions under some tags, a path and a NUL. Paths alone
//! decide where pages end, so two snapshots that differ in one file share every other page.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use jeden_contracts::Digest;

use super::FolderKind;
use super::entry::{Entry, Folder, Mode, Skipped, bytes_of};

const MODES: [Mode; 3] = [Mode::File, Mode::Executable, Mode::Symlink];
const KINDS: [FolderKind; 4] = [FolderKind::Dependencies, FolderKind::Build, FolderKind::Cache, FolderKind::Repository];
const FOLDER_TAG: u8 = b'd';
const TAGS_WITH_PERMISSIONS: [u8; 3] = [b'F', b'X', FOLDER_TAG];
const IGNORED: u8 = 1;
const STORED: u8 = 2;
const RECORDS_PER_PAGE: u32 = 256;

pub struct Manifest {
    pub index: Vec<u8>,
    pub pages: Vec<(Digest, Vec<u8>)>,
}

pub fn tag_of(mode: Mode) -> u8 {
    match mode {
        Mode::File => b'f',
        Mode::Executable => b'x',
        Mode::Symlink => b'l',
    }
}

fn folder_tag_of(kind: FolderKind) -> u8 {
    match kind {
        FolderKind::Dependencies => b'D',
        FolderKind::Build => b'B',
        FolderKind::Cache => b'C',
        FolderKind::Repository => b'R',
    }
}

/// What a page says of one file or folder.
struct Record<'a> {
    tag: u8,
    flags: u8,
    size: u64,
    digest: Digest,
    permissions: Option<u32>,
    path: &'a Path,
}

impl<'a> Record<'a> {
    fn of_file(entry: &'a Entry) -> Self {
        let permissions = entry.permissions.filter(|_| entry.mode != Mode::Symlink);
        // A capital, so that a reader who knows no permissions stops rather than take them for part of the path.
        let tag = if permissions.is_some() { tag_of(entry.mode).to_ascii_uppercase() } else { tag_of(entry.mode) };
        let flags = (u8::from(entry.ignored) * IGNORED) | (u8::from(entry.stored) * STORED);
        Self { tag, flags, size: entry.size, digest: entry.digest, permissions, path: &entry.path }
    }

    fn of_folder(tag: u8, permissions: Option<u32>, path: &'a Path) -> Self {
        Self { tag, flags: 0, size: 0, digest: Digest([0; 32]), permissions, path }
    }

    fn write(&self, page: &mut Vec<u8>) {
        page.extend([self.tag, self.flags]);
        page.extend(self.size.to_le_bytes());
        page.extend(self.digest.0);
        if let Some(permissions) = self.permissions {
            page.extend((permissions as u16).to_le_bytes());
        }
        page.extend(bytes_of(self.path));
        page.push(0);
    }

    /// The first record, and the bytes after it.
    fn read(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (&[tag, flags], rest) = bytes.split_first_chunk()?;
        let (size, rest) = rest.split_first_chunk()?;
        let (digest, mut rest) = rest.split_first_chunk()?;
        let mut permissions = None;
        if TAGS_WITH_PERMISSIONS.contains(&tag) {
            let (bits, after) = rest.split_first_chunk()?;
            (permissions, rest) = (Some(u16::from_le_bytes(*bits).into()), after);
        }
        let end = rest.iter().position(|byte| *byte == 0)?;
        let path = Path::new(OsStr::from_bytes(&rest[..end]));
        let record = Self { tag, flags, size: u64::from_le_bytes(*size), digest: Digest(*digest), permissions, path };
        Some((record, &rest[end + 1..]))
    }
}

pub fn encode(entries: &[Entry], skipped: &[Skipped], folders: &[Folder]) -> Manifest {
    let files = entries.split_inclusive(ends_page).map(|entries| {
        let mut page = Vec::new();
        entries.iter().for_each(|entry| Record::of_file(entry).write(&mut page));
        page
    });
    let mut last_page = Vec::new();
    for folder in skipped {
        Record::of_folder(folder_tag_of(folder.kind), None, &folder.path).write(&mut last_page);
    }
    for folder in folders {
        Record::of_folder(FOLDER_TAG, Some(folder.permissions), &folder.path).write(&mut last_page);
    }
    let pages: Vec<_> = files.chain([last_page]).map(|page| (Digest::of(&page), page)).collect();
    Manifest { index: pages.iter().flat_map(|(digest, _)| digest.0).collect(), pages }
}

fn ends_page(entry: &Entry) -> bool {
    let hash = entry.key().iter().fold(0, |hash: u32, byte| hash.wrapping_mul(31).wrapping_add(u32::from(*byte)));
    hash.is_multiple_of(RECORDS_PER_PAGE)
}

/// Reads the pages of an index, joined.
pub fn decode(mut records: &[u8]) -> Option<(Vec<Entry>, Vec<Skipped>, Vec<Folder>)> {
    let (mut entries, mut skipped, mut folders) = (Vec::new(), Vec::new(), Vec::new());
    while !records.is_empty() {
        let (Record { tag, flags, size, digest, permissions, path }, rest) = Record::read(records)?;
        records = rest;
        let path = inside(path)?;
        if tag == FOLDER_TAG {
            folders.push(Folder { path, permissions: permissions? });
        } else if let Some(kind) = KINDS.into_iter().find(|kind| folder_tag_of(*kind) == tag) {
            skipped.push(Skipped { path, kind });
        } else {
            let mode = MODES.into_iter().find(|mode| tag_of(*mode) == tag.to_ascii_lowercase())?;
            let (ignored, stored) = (flags & IGNORED != 0, flags & STORED != 0);
            entries.push(Entry { path, mode, permissions, digest, size, ignored, stored });
        }
    }
    Some((entries, skipped, folders))
}

/// The plain form of a relative path, unless it could lead out of the workspace.
pub fn inside(path: &Path) -> Option<PathBuf> {
    let names = path.components().filter(|component| *component != Component::CurDir);
    let plain: Option<PathBuf> = names.map(|name| matches!(name, Component::Normal(_)).then_some(name)).collect();
    plain.filter(|plain| !bytes_of(plain).is_empty() && !bytes_of(plain).contains(&0))
}
