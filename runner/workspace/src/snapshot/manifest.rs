//! A snapshot as stored objects: pages of records, and an index that lists the pages' digests.
//!
//! A record is a tag, a byte of flags, a size, a digest, a path and a NUL. Paths alone decide where pages end, so two
//! snapshots that differ in one file share every other page.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use jeden_contracts::Digest;

use super::{Entry, FolderKind, Mode, Skipped, Snapshot, bytes_of};

const MODES: [Mode; 3] = [Mode::File, Mode::Executable, Mode::Symlink];
const KINDS: [FolderKind; 4] = [FolderKind::Dependencies, FolderKind::Build, FolderKind::Cache, FolderKind::Repository];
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

pub fn encode(snapshot: &Snapshot) -> Manifest {
    let files = snapshot.entries().split_inclusive(ends_page).map(|entries| {
        let mut page = Vec::new();
        for entry in entries {
            let flags = (u8::from(entry.ignored) * IGNORED) | (u8::from(entry.stored) * STORED);
            write_record(&mut page, [tag_of(entry.mode), flags], entry.size, entry.digest, &entry.path);
        }
        page
    });
    let mut folders = Vec::new();
    for folder in snapshot.skipped() {
        write_record(&mut folders, [folder_tag_of(folder.kind), 0], 0, Digest([0; 32]), &folder.path);
    }
    let pages: Vec<_> = files.chain([folders]).map(|page| (Digest::of(&page), page)).collect();
    Manifest { index: pages.iter().flat_map(|(digest, _)| digest.0).collect(), pages }
}

fn ends_page(entry: &Entry) -> bool {
    let hash = entry.key().iter().fold(0, |hash: u32, byte| hash.wrapping_mul(31).wrapping_add(u32::from(*byte)));
    hash.is_multiple_of(RECORDS_PER_PAGE)
}

fn write_record(page: &mut Vec<u8>, tag_and_flags: [u8; 2], size: u64, digest: Digest, path: &Path) {
    for part in [&tag_and_flags[..], &size.to_le_bytes(), &digest.0, bytes_of(path), b"\0"] {
        page.extend_from_slice(part);
    }
}

/// Reads the pages of an index, joined.
pub fn decode(mut records: &[u8]) -> Option<Snapshot> {
    let (mut entries, mut skipped) = (Vec::new(), Vec::new());
    while let Some((&[tag, flags], rest)) = records.split_first_chunk() {
        let (size, rest) = rest.split_first_chunk()?;
        let (digest, rest) = rest.split_first_chunk()?;
        let end = rest.iter().position(|byte| *byte == 0)?;
        let path = inside(Path::new(OsStr::from_bytes(&rest[..end])))?;
        records = &rest[end + 1..];
        if let Some(mode) = MODES.into_iter().find(|mode| tag_of(*mode) == tag) {
            let (ignored, stored) = (flags & IGNORED != 0, flags & STORED != 0);
            entries.push(Entry {
                path,
                mode,
                digest: Digest(*digest),
                size: u64::from_le_bytes(*size),
                ignored,
                stored,
            });
        } else {
            skipped.push(Skipped { path, kind: KINDS.into_iter().find(|kind| folder_tag_of(*kind) == tag)? });
        }
    }
    Some(Snapshot::new(entries, skipped))
}

/// The plain form of a relative path, unless it could lead out of the workspace.
pub fn inside(path: &Path) -> Option<PathBuf> {
    let names = path.components().filter(|component| *component != Component::CurDir);
    let plain: Option<PathBuf> = names.map(|name| matches!(name, Component::Normal(_)).then_some(name)).collect();
    plain.filter(|plain| !bytes_of(plain).is_empty() && !bytes_of(plain).contains(&0))
}
