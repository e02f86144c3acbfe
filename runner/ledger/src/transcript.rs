//! The lines of `transcript.jsonl`: sequenced, parent-linked and sealed.
//!
//! ```text
//! {"sequence":2,"parent":"<checksum of line 1>","at":"…","type":"…","data":{…},"checksum":"<sha256>"}
//! ```
//!
//! The checksum covers the line's stored bytes up to `,"checksum"`, so a line is validated without parsing it.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;
use jeden_contracts::transcript::Record;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{At, LedgerError};

const SEAL_OPEN: &[u8] = b",\"checksum\":\"";
const SEAL_CLOSE: &[u8] = b"\"}\n";
const SEAL_BYTES: usize = SEAL_OPEN.len() + 64 + SEAL_CLOSE.len();

/// The end of the last valid record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Head {
    pub sequence: u64,
    pub checksum: Option<Digest>,
    pub offset: u64,
}

impl Head {
    /// How the line after this one must begin.
    fn opening(&self) -> String {
        let sequence = self.sequence + 1;
        match self.checksum {
            Some(parent) => format!("{{\"sequence\":{sequence},\"parent\":\"{parent}\","),
            None => format!("{{\"sequence\":{sequence},\"parent\":null,"),
        }
    }

    fn after(&self, checksum: Digest, length: usize) -> Self {
        Self { sequence: self.sequence + 1, checksum: Some(checksum), offset: self.offset + length as u64 }
    }

    /// The line that stores `record` next, and the head after it.
    pub(crate) fn seal(&self, record: &Record) -> serde_json::Result<(Vec<u8>, Self)> {
        #[derive(Serialize)]
        struct Body<'a> {
            at: Timestamp,
            #[serde(flatten)]
            record: &'a Record,
        }
        let body = serde_json::to_vec(&Body { at: Timestamp::now(), record })?;
        let mut line = self.opening().into_bytes();
        line.extend_from_slice(&body[1..body.len() - 1]);
        let checksum = Digest::of(&line);
        line.extend([SEAL_OPEN, checksum.to_string().as_bytes(), SEAL_CLOSE].concat());
        let head = self.after(checksum, line.len());
        Ok((line, head))
    }

    /// The head after `line`, if that is a valid next line.
    fn admit(&self, line: &[u8]) -> Result<Self, String> {
        let record = self.sequence + 1;
        let (body, seal) = line.split_at(line.len().saturating_sub(SEAL_BYTES));
        let checksum = Digest::of(body);
        if seal != [SEAL_OPEN, checksum.to_string().as_bytes(), SEAL_CLOSE].concat() {
            return Err(format!("record {record} does not match its checksum"));
        }
        if !body.starts_with(self.opening().as_bytes()) {
            return Err(format!("the record there does not follow record {}", self.sequence));
        }
        Ok(self.after(checksum, line.len()))
    }
}

/// One valid line.
#[derive(Debug)]
pub struct Entry<'a> {
    pub sequence: u64,
    /// Also the record's id.
    pub checksum: Digest,
    pub line: &'a [u8],
    path: &'a Path,
    offset: u64,
}

impl Entry<'_> {
    pub fn record(&self) -> Result<Record, LedgerError> {
        self.parse()
    }

    pub fn time(&self) -> Result<Timestamp, LedgerError> {
        #[derive(Deserialize)]
        struct Stamped {
            at: Timestamp,
        }
        self.parse().map(|Stamped { at }| at)
    }

    fn parse<T: for<'de> Deserialize<'de>>(&self) -> Result<T, LedgerError> {
        serde_json::from_slice(self.line).map_err(|error| LedgerError::Damaged {
            path: self.path.to_owned(),
            offset: self.offset,
            fault: format!("record {} is unreadable: {error}", self.sequence),
        })
    }
}

/// Streams a transcript, holding one line at a time.
#[derive(Debug)]
pub struct Reader {
    input: BufReader<File>,
    path: PathBuf,
    line: Vec<u8>,
    head: Head,
    torn: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, LedgerError> {
        Self::after(path, Head::default())
    }

    pub fn after(path: &Path, head: Head) -> Result<Self, LedgerError> {
        let mut file = File::open(path).at("open", path)?;
        file.seek(SeekFrom::Start(head.offset)).at("read", path)?;
        let input = BufReader::with_capacity(1 << 17, file);
        Ok(Self { input, path: path.to_owned(), line: Vec::new(), head, torn: false })
    }

    /// `None` at the end, and at a last line that was never finished.
    pub fn next_entry(&mut self) -> Result<Option<Entry<'_>>, LedgerError> {
        self.line.clear();
        self.input.read_until(b'\n', &mut self.line).at("read", &self.path)?;
        if !self.line.ends_with(b"\n") {
            self.torn |= !self.line.is_empty();
            return Ok(None);
        }
        let offset = self.head.offset;
        let damaged = |fault| LedgerError::Damaged { path: self.path.clone(), offset, fault };
        self.head = self.head.admit(&self.line).map_err(damaged)?;
        let Head { sequence, checksum, .. } = self.head;
        Ok(checksum.map(|checksum| Entry { sequence, checksum, line: &self.line, path: &self.path, offset }))
    }

    /// Validates the rest without parsing it.
    pub fn validate(mut self) -> Result<Head, LedgerError> {
        while self.next_entry()?.is_some() {}
        Ok(self.head)
    }

    pub fn head(&self) -> Head {
        self.head
    }

    pub fn is_torn(&self) -> bool {
        self.torn
    }
}

#[cfg(test)]
mod tests {
    use jeden_contracts::chat::Stage;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn ledger(texts: &[String]) -> (Vec<u8>, Vec<Record>) {
        let records: Vec<_> =
            texts.iter().map(|text| Record::SystemPrompt { stage: Stage::Intake, content: text.clone() }).collect();
        let (mut bytes, mut head) = (Vec::new(), Head::default());
        for record in &records {
            let (line, next) = head.seal(record).unwrap();
            bytes.extend(line);
            head = next;
        }
        (bytes, records)
    }

    fn read(bytes: &[u8]) -> Result<(Vec<Record>, bool), LedgerError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let (mut reader, mut records) = (Reader::open(file.path())?, Vec::new());
        while let Some(entry) = reader.next_entry()? {
            records.push(entry.record()?);
        }
        Ok((records, reader.is_torn()))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 96, ..ProptestConfig::default() })]

        #[test]
        fn a_cut_keeps_every_whole_record(texts in prop::collection::vec(any::<String>(), 1..5), cut in any::<prop::sample::Index>()) {
            let (bytes, records) = ledger(&texts);
            let kept = &bytes[..cut.index(bytes.len() + 1)];
            let whole = kept.iter().filter(|&&byte| byte == b'\n').count();
            let torn = kept.last().is_some_and(|&byte| byte != b'\n');
            prop_assert_eq!(read(kept).unwrap(), (records[..whole].to_vec(), torn));
        }

        #[test]
        fn a_changed_byte_is_reported_at_its_record(texts in prop::collection::vec(any::<String>(), 1..5), at in any::<prop::sample::Index>(), flip in 1..=255_u8) {
            let (mut bytes, _) = ledger(&texts);
            let at = at.index(bytes.len() - 1);
            let line_start = bytes[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
            bytes[at] ^= flip;
            let reported = matches!(read(&bytes), Err(LedgerError::Damaged { offset, .. }) if offset == line_start as u64);
            prop_assert!(reported);
        }

        #[test]
        fn a_removed_record_breaks_the_chain(texts in prop::collection::vec(any::<String>(), 2..5), at in any::<prop::sample::Index>()) {
            let (bytes, _) = ledger(&texts);
            let mut lines: Vec<&[u8]> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
            lines.remove(at.index(lines.len() - 1));
            prop_assert!(read(&lines.concat()).unwrap_err().to_string().contains("does not follow"));
        }
    }
}
