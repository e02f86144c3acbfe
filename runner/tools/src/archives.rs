//! Zip and tar archives. Nothing is ever unpacked to disk.

use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::path::{Component, Path};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use jeden_contracts::Digest;
use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Deserialize;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::files::{Change, FILE_LIMIT, Mutation, Selector, Target, Text, restore_secrets};
use crate::tool::{Effect, Tool, opened};

/// The most that one entry, and a whole compressed tar, may inflate to.
const ENTRY_LIMIT: u64 = 16 * 1024 * 1024;
const TAR_LIMIT: u64 = 256 * 1024 * 1024;
const TAR_BLOCK: u64 = 512;

/// Lists a zip, tar or tar.gz archive, or reads one of its entries
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadArchive {
    pub path: String,
    pub entry: Option<String>,
    /// Lines of the entry, as for read_file.
    pub selector: Option<String>,
}

impl Tool for ReadArchive {
    const NAME: &str = "read_archive";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let place = cx.jail().resolve(&self.path)?;
        let bytes = cx.jail().read(&place, FILE_LIMIT)?;
        let sha256 = Digest::of(&bytes);
        let unreadable = |cause: io::Error| failed(format!("cannot read the archive {place}: {cause}"));
        let mut archive = Archive::open(&bytes, &self.path).map_err(unreadable)?;
        let body = match self.entry.as_deref().filter(|entry| !entry.is_empty()) {
            None => archive.members.iter().map(|member| format!("{} ({} bytes)\n", member.name, member.size)).collect(),
            Some(entry) => {
                let index = archive.find(inner_path(entry)?).ok_or_else(|| no_entry(&self.path, entry))?;
                let content = archive.content(index).map_err(unreadable)?;
                match Text::decode(&content) {
                    Some(text) => Selector::parse(&self.selector.unwrap_or_default())?.apply(&text.as_str())?,
                    None => format!("{entry} is binary: {} bytes, sha256 {}", content.len(), Digest::of(&content)),
                }
            }
        };
        Ok(opened(&place, sha256, format!("[{place}, sha256 {sha256}]\n{body}")))
    }
}

/// Adds, replaces or deletes one entry of a zip, tar or tar.gz archive
///
/// A missing archive is made. The other entries stay as they are.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WriteArchive {
    pub path: String,
    pub entry: String,
    /// write by default.
    pub action: Option<Action>,
    pub content: Option<String>,
    /// The digest or tag that the archive must have; by default, what you last read or wrote.
    pub expected_sha256: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    #[serde(alias = "add", alias = "put", alias = "upsert", alias = "replace", alias = "update", alias = "create")]
    Write,
    #[serde(alias = "remove")]
    Delete,
}

impl Mutation for WriteArchive {
    const NAME: &str = "write_archive";

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>> {
        let entry = inner_path(&self.entry)?;
        let target = Target::new(&self.path, self.expected_sha256, cx)?;
        let (old, place) = (target.current_if_any(cx)?, target.place);
        let unwritable = |cause: io::Error| failed(format!("cannot rewrite the archive {place}: {cause}"));
        let mut archive = Archive::open(old.as_deref().unwrap_or_default(), &place.to_string()).map_err(unwritable)?;
        let existing = archive.find(entry);
        let content = match (self.action, self.content) {
            (Some(Action::Delete), _) => existing.map(|_| None).ok_or_else(|| no_entry(&self.path, entry))?,
            (_, None) => return Err(refused("`content` is missing; to remove the entry, give the action delete")),
            (_, Some(content)) => {
                let before = existing.and_then(|index| archive.content(index).ok()).unwrap_or_default();
                Some(restore_secrets(&place, &before, content.into_bytes(), cx)?)
            }
        };
        let new = archive.rewritten(entry, content.as_deref()).map_err(unwritable)?;
        let remark = if content.is_some() { " The entry is written." } else { " The entry is deleted." };
        Ok(vec![Change::Write { place, old, new, remark }])
    }
}

fn no_entry(path: &str, entry: &str) -> crate::error::ToolError {
    failed(format!("{path} has no entry {entry}; read_archive without `entry` lists them"))
}

/// An entry's name, which must stay inside whatever folder the archive is unpacked in.
fn inner_path(entry: &str) -> Result<&str> {
    let name = entry.trim_start_matches("./");
    let plain = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    if name.is_empty() || !plain || name.contains(['\\', '\0']) || name.ends_with('/') || name.get(1..3) == Some(":/") {
        return Err(refused(format!(
            "the entry {entry:?} is no file inside the archive; give a relative path without .."
        )));
    }
    Ok(name)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Zip,
    Tar,
    TarGz,
}

impl Format {
    pub fn of_name(name: &str) -> Option<Self> {
        let endings = [(".zip", Self::Zip), (".jar", Self::Zip), (".whl", Self::Zip), (".tar", Self::Tar)];
        let mut endings = endings.into_iter().chain([".tar.gz", ".tgz"].map(|ending| (ending, Self::TarGz)));
        endings.find(|(ending, _)| name.to_lowercase().ends_with(ending)).map(|(_, format)| format)
    }

    fn of_content(bytes: &[u8]) -> Option<Self> {
        match bytes {
            _ if bytes.get(257..262) == Some(b"ustar") => Some(Self::Tar),
            [b'P', b'K', ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::TarGz),
            _ => None,
        }
    }
}

struct Member {
    name: String,
    size: u64,
    mode: Option<u32>,
    is_file: bool,
    /// In a tar: the blocks of the member with all its headers, and where its content starts.
    blocks: Range<usize>,
    start: usize,
}

struct Archive<'a> {
    format: Format,
    members: Vec<Member>,
    zip: Option<ZipArchive<Cursor<&'a [u8]>>>,
    tar: Vec<u8>,
}

impl<'a> Archive<'a> {
    /// No bytes at all are an empty archive of the format that the name gives.
    fn open(bytes: &'a [u8], name: &str) -> io::Result<Self> {
        let format = Format::of_content(bytes).or(Format::of_name(name));
        let format =
            format.ok_or_else(|| io::Error::other("it is no zip, tar or tar.gz, by its content or its name"))?;
        let mut archive = Self { format, members: Vec::new(), zip: None, tar: Vec::new() };
        match format {
            _ if bytes.is_empty() => {}
            Format::Zip => archive.index_zip(ZipArchive::new(Cursor::new(bytes))?)?,
            Format::Tar => archive.index_tar(bytes.to_vec())?,
            Format::TarGz => archive.index_tar(inflate(MultiGzDecoder::new(bytes), TAR_LIMIT)?)?,
        }
        Ok(archive)
    }

    fn index_zip(&mut self, mut zip: ZipArchive<Cursor<&'a [u8]>>) -> io::Result<()> {
        for index in 0..zip.len() {
            let file = zip.by_index_raw(index)?;
            let (name, size, mode, is_file) = (file.name()?.into(), file.size(), file.unix_mode(), file.is_file());
            self.members.push(Member { name, size, mode, is_file, blocks: 0..0, start: 0 });
        }
        self.zip = Some(zip);
        Ok(())
    }

    fn index_tar(&mut self, tar: Vec<u8>) -> io::Result<()> {
        for entry in tar::Archive::new(&tar[..]).entries()? {
            let entry = entry?;
            let (header, start) = (entry.header(), entry.raw_file_position());
            let stored = if header.entry_type().is_gnu_sparse() { header.entry_size()? } else { entry.size() };
            let end = stored.checked_next_multiple_of(TAR_BLOCK).and_then(|padded| start.checked_add(padded));
            let end = end.filter(|end| *end <= tar.len() as u64).ok_or_else(|| io::Error::other("it is truncated"))?;
            self.members.push(Member {
                name: String::from_utf8_lossy(&entry.path_bytes()).into_owned(),
                size: entry.size(),
                mode: header.mode().ok(),
                is_file: header.entry_type().is_file(),
                blocks: self.members.last().map_or(0, |last| last.blocks.end)..end as usize,
                start: start as usize,
            });
        }
        self.tar = tar;
        Ok(())
    }

    /// The last member of that name, which is the one that unpacking leaves.
    fn find(&self, name: &str) -> Option<usize> {
        self.members.iter().rposition(|member| member.is(name))
    }

    fn content(&mut self, index: usize) -> io::Result<Vec<u8>> {
        let member = &self.members[index];
        match &mut self.zip {
            _ if !member.is_file => Err(io::Error::other(format!("{} is not a regular file", member.name))),
            Some(zip) => inflate(zip.by_index(index)?, ENTRY_LIMIT),
            None => inflate(self.tar[member.start..].take(member.size), ENTRY_LIMIT),
        }
    }

    /// The archive with one entry given a content, or deleted. A replaced entry keeps its spelling and mode.
    fn rewritten(&mut self, entry: &str, content: Option<&[u8]>) -> io::Result<Vec<u8>> {
        let old = self.find(entry).map(|index| &self.members[index]);
        let mode = old.filter(|old| old.is_file).and_then(|old| old.mode).unwrap_or(0o644);
        let name = old.map_or(entry, |old| &old.name);
        let kept = self.members.iter().enumerate().filter(|(_, member)| !member.is(entry));
        if self.format == Format::Zip {
            let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
            if let Some(zip) = &mut self.zip {
                writer.set_raw_comment(zip.comment().into())?;
                for (index, _) in kept {
                    writer.raw_copy_file(zip.by_index_raw(index)?)?;
                }
            }
            if let Some(content) = content {
                writer.start_file(name, SimpleFileOptions::default().unix_permissions(mode))?;
                writer.write_all(content)?;
            }
            return Ok(writer.finish()?.into_inner());
        }
        let kept: Vec<_> = kept.map(|(_, member)| &self.tar[member.blocks.clone()]).collect();
        let tar = appended(kept.concat(), name, mode, content)?;
        if self.format == Format::Tar {
            return Ok(tar);
        }
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&tar)?;
        gzip.finish()
    }
}

impl Member {
    fn is(&self, name: &str) -> bool {
        self.name.trim_start_matches("./") == name
    }
}

fn appended(blocks: Vec<u8>, name: &str, mode: u32, content: Option<&[u8]>) -> io::Result<Vec<u8>> {
    let mut builder = tar::Builder::new(blocks);
    if let Some(content) = content {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs()));
        builder.append_data(&mut header, name, content)?;
    }
    builder.into_inner()
}

pub(crate) fn inflate(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it inflates to more than the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
