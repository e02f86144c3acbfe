//! What each archive format must provide.

use std::io::{self, Read};

pub(super) struct Member {
    pub name: String,
    pub size: u64,
    pub mode: Option<u32>,
    pub is_file: bool,
}

impl Member {
    pub fn is(&self, name: &str) -> bool {
        self.name.trim_start_matches("./") == name
    }
}

/// A file to put at the end of an archive.
pub(super) struct Addition<'a> {
    pub name: &'a str,
    pub mode: u32,
    pub content: &'a [u8],
}

/// What each format can do. A member is named by its index.
pub(super) trait Store {
    fn members(&self) -> &[Member];

    fn content(&self, index: usize, limit: u64) -> io::Result<Vec<u8>>;

    /// A new archive that has the kept members byte for byte.
    fn rebuilt(&self, kept: &[usize], addition: Option<Addition<'_>>) -> io::Result<Vec<u8>>;
}

pub(crate) fn inflate(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it inflates to more than the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
