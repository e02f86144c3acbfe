//! The bytes of the usage file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;

use jeden_contracts::chat::Spend;
use jiff::Timestamp;
use memchr::memmem;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UsageEvent {
    #[serde(deserialize_with = "any_time")]
    pub at: Timestamp,
    #[serde(flatten)]
    pub spend: Spend,
    #[serde(default)]
    pub service_tier: Option<String>,
    #[serde(default)]
    pub total_tokens: u64,
}

const VERSION: u64 = 1;
pub const OPENING: &str = "{\"version\":1,\"events\":[\n";
pub const SEPARATOR: &str = ",\n";
const CLOSING_MARK: &str = "\n],\"updatedAt\":\"";

/// Always of one length.
pub fn closing(at: Timestamp) -> String {
    format!("{CLOSING_MARK}{at:.3}\"}}\n")
}

/// Where the last event ends, if the file is whole and in this layout.
pub fn end_of_events(file: &File) -> io::Result<Option<u64>> {
    let mut opening = [0; OPENING.len()];
    let mut tail = closing(Timestamp::UNIX_EPOCH).into_bytes();
    let offset = file.metadata()?.len().saturating_sub(tail.len() as u64);
    if offset <= OPENING.len() as u64 {
        return Ok(None);
    }
    file.read_exact_at(&mut opening, 0)?;
    file.read_exact_at(&mut tail, offset)?;
    let whole = opening == OPENING.as_bytes() && tail.starts_with(CLOSING_MARK.as_bytes()) && tail.ends_with(b"\"}\n");
    Ok(whole.then_some(offset))
}

type Visitor<'a> = dyn FnMut(UsageEvent, &[u8]) -> io::Result<()> + 'a;

/// Visits each whole event with its record as one line, and counts the records that are not whole.
pub fn scan(file: &File, visit: &mut Visitor<'_>) -> io::Result<u64> {
    let mut reader = BufReader::with_capacity(64 << 10, file);
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    if line != OPENING.as_bytes() {
        reader.read_to_end(&mut line)?;
        return scan_other_layout(&line, visit);
    }
    let mut unreadable = 0;
    for line in reader.split(b'\n') {
        let line = line?;
        let mut values = serde_json::Deserializer::from_slice(&line).into_iter();
        match values.next() {
            Some(Ok(event)) => visit(event, &line[..values.byte_offset()])?,
            Some(Err(_)) if !line.starts_with(b"]") => unreadable += 1,
            _ => {}
        }
    }
    Ok(unreadable)
}

/// The same object as an editor or another program wrote it, read as far as it is whole.
fn scan_other_layout(bytes: &[u8], visit: &mut Visitor<'_>) -> io::Result<u64> {
    let after = |key: &str| Some(&bytes[memmem::find(bytes, key.as_bytes())? + key.len()..]);
    let version = after("\"version\"").and_then(|rest| next_value(rest, b":")?.0.as_u64());
    if let Some(newer) = version.filter(|version| *version > VERSION) {
        let cause = format!("it has format version {newer}, and this jeden reads version {VERSION}. Update jeden");
        return Err(io::Error::other(cause));
    }
    let Some(mut rest) = after("\"events\"") else { return Ok(u64::from(!bytes.trim_ascii().is_empty())) };
    let mut unreadable = 0;
    while let Some((record, remainder)) = next_value(rest, b":[,") {
        match UsageEvent::deserialize(&record) {
            Ok(event) => visit(event, &serde_json::to_vec(&record)?)?,
            Err(_) => unreadable += 1,
        }
        rest = remainder;
    }
    let is_closed = rest.iter().find(|byte| !byte.is_ascii_whitespace() && !b":[,".contains(byte)) == Some(&b']');
    Ok(unreadable + u64::from(!is_closed))
}

fn next_value<'a>(bytes: &'a [u8], punctuation: &[u8]) -> Option<(Value, &'a [u8])> {
    let start = bytes.iter().position(|byte| !byte.is_ascii_whitespace() && !punctuation.contains(byte))?;
    let mut values = serde_json::Deserializer::from_slice(&bytes[start..]).into_iter();
    let value = values.next()?.ok()?;
    Some((value, &bytes[start + values.byte_offset()..]))
}

/// RFC 3339, as it is written here; or Unix time, in seconds or milliseconds.
pub fn any_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let time = match value.as_i64().or_else(|| value.as_str()?.parse().ok()) {
        Some(seconds @ ..100_000_000_000) => Timestamp::from_second(seconds),
        Some(milliseconds) => Timestamp::from_millisecond(milliseconds),
        None => value.as_str().unwrap_or_default().parse(),
    };
    time.map_err(de::Error::custom)
}
