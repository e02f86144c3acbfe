//! Server-sent events, from chunks that may split anywhere.

use jeden_contracts::text::without_bom;

use crate::{Failure, MAX_ANSWER_BYTES};

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Event {
    pub data: Vec<u8>,
    pub is_error: bool,
}

#[derive(Default)]
pub(crate) struct Decoder {
    line: Vec<u8>,
    after_cr: bool,
    event: Event,
}

impl Decoder {
    pub fn feed(&mut self, mut chunk: &[u8]) -> Result<Vec<Event>, Failure> {
        let mut events = Vec::new();
        while let Some(end) = memchr::memchr2(b'\n', b'\r', chunk) {
            let completes_crlf = self.after_cr && end == 0 && self.line.is_empty() && chunk[0] == b'\n';
            self.after_cr = chunk[end] == b'\r';
            if !completes_crlf {
                self.line.extend_from_slice(&chunk[..end]);
                events.extend(self.end_line());
            }
            chunk = &chunk[end + 1..];
        }
        self.line.extend_from_slice(chunk);
        if self.line.len() + self.event.data.len() > MAX_ANSWER_BYTES {
            return Err(Failure::too_large("one event of the answer", format_args!("{} MiB", MAX_ANSWER_BYTES >> 20)));
        }
        Ok(events)
    }

    /// The last event, when no blank line ended it.
    pub fn finish(&mut self) -> Option<Event> {
        self.end_line().or_else(|| self.end_line())
    }

    fn end_line(&mut self) -> Option<Event> {
        if self.line.is_empty() {
            return Some(std::mem::take(&mut self.event)).filter(|event| !event.data.trim_ascii().is_empty());
        }
        let line = without_bom(&self.line);
        let (field, value) = line.split_at(memchr::memchr(b':', line).unwrap_or(line.len()));
        let value = value.get(1..).unwrap_or_default().trim_ascii_start();
        // llama.cpp has reported failures in a field of its own.
        self.event.is_error |= field == b"error" || (field == b"event" && value == b"error");
        if field == b"data" || field == b"error" {
            self.event.data.extend_from_slice(value);
            self.event.data.push(b'\n');
        }
        self.line.clear();
        None
    }
}
