use std::io::{self, Read};
use std::ops::Range;
use std::time::UNIX_EPOCH;

use super::store::{Addition, Member, Store, inflate};

const BLOCK: u64 = 512;

pub(super) struct Tar {
    bytes: Vec<u8>,
    members: Vec<Member>,
    /// One for each member.
    extents: Vec<Extent>,
}

struct Extent {
    /// The member with all its headers and its padding.
    blocks: Range<usize>,
    content_start: usize,
}

impl Tar {
    pub fn open(bytes: Vec<u8>) -> io::Result<Self> {
        let (mut members, mut extents) = (Vec::new(), Vec::<Extent>::new());
        for entry in tar::Archive::new(&bytes[..]).entries()? {
            let entry = entry?;
            let (header, start) = (entry.header(), entry.raw_file_position());
            let stored = if header.entry_type().is_gnu_sparse() { header.entry_size()? } else { entry.size() };
            let end = stored.checked_next_multiple_of(BLOCK).and_then(|padded| start.checked_add(padded));
            let end =
                end.filter(|end| *end <= bytes.len() as u64).ok_or_else(|| io::Error::other("it is truncated"))?;
            let blocks = extents.last().map_or(0, |last| last.blocks.end)..end as usize;
            extents.push(Extent { blocks, content_start: start as usize });
            members.push(Member {
                name: String::from_utf8_lossy(&entry.path_bytes()).into_owned(),
                size: entry.size(),
                mode: header.mode().ok(),
                is_file: header.entry_type().is_file(),
            });
        }
        Ok(Self { bytes, members, extents })
    }
}

impl Store for Tar {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn content(&self, index: usize, limit: u64) -> io::Result<Vec<u8>> {
        inflate(self.bytes[self.extents[index].content_start..].take(self.members[index].size), limit)
    }

    fn rebuilt(&self, kept: &[usize], addition: Option<Addition<'_>>) -> io::Result<Vec<u8>> {
        let kept: Vec<_> = kept.iter().map(|index| &self.bytes[self.extents[*index].blocks.clone()]).collect();
        let mut builder = tar::Builder::new(kept.concat());
        if let Some(Addition { name, mode, content }) = addition {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(mode);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs()));
            builder.append_data(&mut header, name, content)?;
        }
        builder.into_inner()
    }
}
