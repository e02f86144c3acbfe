//! How a program ended and what it printed.

use std::fmt;
use std::time::Duration;

use crate::Limit;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Output {
    pub ending: Ending,
    pub stdout: Captured,
    pub stderr: Captured,
    pub duration: Duration,
}

impl Output {
    pub fn success(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    pub fn code(&self) -> Option<i32> {
        match self.ending {
            Ending::Exited(code) => Some(code),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Cancelled,
    OverLimit(Limit),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Cancelled => f.write_str("was cancelled"),
            Self::OverLimit(limit) => write!(f, "was stopped at {limit}"),
        }
    }
}

/// The start and the end of a stream. When nothing is omitted, `head` holds it all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Captured {
    pub head: Vec<u8>,
    pub omitted: u64,
    pub tail: Vec<u8>,
}

impl Captured {
    /// The stream as text, with a line that says how much is missing.
    pub fn text(&self) -> String {
        let head = String::from_utf8_lossy(&self.head);
        match self.omitted {
            0 => head.into_owned(),
            omitted => format!("{head}\n[{omitted} bytes omitted]\n{}", String::from_utf8_lossy(&self.tail)),
        }
    }
}

/// Collects a stream in bounded memory.
#[derive(Clone)]
pub(crate) struct Capture {
    kept: Captured,
    head_size: usize,
    tail_size: usize,
}

impl Capture {
    pub fn new(keep: usize) -> Self {
        Self { kept: Captured::default(), head_size: keep / 2, tail_size: keep - keep / 2 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.head_size - self.kept.head.len()));
        self.kept.head.extend_from_slice(head);
        self.kept.tail.extend_from_slice(tail);
        if self.kept.tail.len() / 2 > self.tail_size {
            self.trim();
        }
    }

    pub fn finish(mut self) -> Captured {
        self.trim();
        if self.kept.omitted == 0 {
            self.kept.head.append(&mut self.kept.tail);
        }
        self.kept
    }

    fn trim(&mut self) {
        let excess = self.kept.tail.len().saturating_sub(self.tail_size);
        self.kept.tail.drain(..excess);
        self.kept.omitted += excess as u64;
    }
}
