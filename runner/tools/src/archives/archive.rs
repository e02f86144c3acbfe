//! An archive in memory, whatever its format.

use std::io::{self, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::store::{Addition, Member, Store, inflate};
use super::tar::Tar;
use super::zip::Zip;

/// The most that one entry, and a whole compressed tar, may inflate to.
const ENTRY_LIMIT: u64 = 16 * 1024 * 1024;
const TAR_LIMIT: u64 = 256 * 1024 * 1024;

const ENDINGS: [(&str, Format); 6] = [
    (".zip", Format::Zip),
    (".jar", Format::Zip),
    (".whl", Format::Zip),
    (".tar", Format::Tar),
    (".tar.gz", Format::TarGz),
    (".tgz", Format::TarGz),
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Zip,
    Tar,
    TarGz,
}

impl Format {
    pub fn of_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        ENDINGS.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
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

pub(super) struct Archive<'a> {
    format: Format,
    store: Box<dyn Store + 'a>,
}

impl<'a> Archive<'a> {
    /// No bytes at all are an empty archive of the format that the name gives.
    pub fn open(bytes: &'a [u8], name: &str) -> io::Result<Self> {
        let unknown = || io::Error::other("it is no zip, tar or tar.gz, by its content or its name");
        let format = Format::of_content(bytes).or(Format::of_name(name)).ok_or_else(unknown)?;
        let store: Box<dyn Store> = match format {
            Format::Zip => Box::new(Zip::open(bytes)?),
            Format::TarGz if !bytes.is_empty() => Box::new(Tar::open(inflate(MultiGzDecoder::new(bytes), TAR_LIMIT)?)?),
            Format::Tar | Format::TarGz => Box::new(Tar::open(bytes.to_vec())?),
        };
        Ok(Self { format, store })
    }

    pub fn members(&self) -> &[Member] {
        self.store.members()
    }

    /// The last member of that name, which is the one that unpacking leaves.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.members().iter().rposition(|member| member.is(name))
    }

    pub fn content(&self, index: usize) -> io::Result<Vec<u8>> {
        let member = &self.members()[index];
        if !member.is_file {
            return Err(io::Error::other(format!("{} is not a regular file", member.name)));
        }
        self.store.content(index, ENTRY_LIMIT)
    }

    /// The archive with one entry given a content, or deleted. A replaced entry keeps its spelling and mode.
    pub fn rewritten(&self, entry: &str, content: Option<&[u8]>) -> io::Result<Vec<u8>> {
        let members = self.members();
        let old = self.find(entry).map(|index| &members[index]);
        let name = old.map_or(entry, |old| &old.name);
        let mode = old.filter(|old| old.is_file).and_then(|old| old.mode).unwrap_or(0o644);
        let kept: Vec<_> = (0..members.len()).filter(|index| !members[*index].is(entry)).collect();
        let bytes = self.store.rebuilt(&kept, content.map(|content| Addition { name, mode, content }))?;
        if self.format != Format::TarGz {
            return Ok(bytes);
        }
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&bytes)?;
        gzip.finish()
    }
}
