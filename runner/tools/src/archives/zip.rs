use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::store::{Addition, Member, Store, inflate};

#[derive(Default)]
pub(super) struct Zip<'a> {
    /// None for an archive that is yet to be made. Its clones share one index.
    reader: Option<ZipArchive<Cursor<&'a [u8]>>>,
    members: Vec<Member>,
}

impl<'a> Zip<'a> {
    pub fn open(bytes: &'a [u8]) -> io::Result<Self> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let mut reader = ZipArchive::new(Cursor::new(bytes))?;
        let mut members = Vec::new();
        for index in 0..reader.len() {
            let file = reader.by_index_raw(index)?;
            let name = file.name()?.into();
            members.push(Member { name, size: file.size(), mode: file.unix_mode(), is_file: file.is_file() });
        }
        Ok(Self { reader: Some(reader), members })
    }
}

impl Store for Zip<'_> {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn content(&self, index: usize, limit: u64) -> io::Result<Vec<u8>> {
        let mut reader = self.reader.clone().ok_or(io::ErrorKind::NotFound)?;
        inflate(reader.by_index(index)?, limit)
    }

    fn rebuilt(&self, kept: &[usize], addition: Option<Addition<'_>>) -> io::Result<Vec<u8>> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        if let Some(mut reader) = self.reader.clone() {
            writer.set_raw_comment(reader.comment().into())?;
            for index in kept {
                writer.raw_copy_file(reader.by_index_raw(*index)?)?;
            }
        }
        if let Some(Addition { name, mode, content }) = addition {
            writer.start_file(name, SimpleFileOptions::default().unix_permissions(mode))?;
            writer.write_all(content)?;
        }
        Ok(writer.finish()?.into_inner())
    }
}
