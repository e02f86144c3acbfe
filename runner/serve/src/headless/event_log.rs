//! The events of one run, in a file of its session: a heading, and then an event a line.
//!
//! Whoever writes it holds its lock. So a log that has no ending and no lock is that of a daemon that died.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jeden_contracts::Digest;
use jeden_contracts::event::Event;
use jeden_ledger::files::{self, Lock};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::retention::keep_newest;
use crate::events::Ending;

const VERSION: u32 = 1;
/// For each session. Older runs can no longer be replayed; the ledger stays.
const KEPT_RUNS: usize = 128;
const ABANDONED: &str = "the daemon ended before this run did; the work is retained, so continue it";

#[derive(Serialize, Deserialize)]
struct Heading {
    version: u32,
    /// The digest of the prompt, unless the run continues open work.
    prompt: Option<Digest>,
}

pub struct EventLog(PathBuf);

pub struct Writer {
    file: File,
    length: u64,
    _lock: Lock,
}

impl EventLog {
    /// `None` for an id that the daemon cannot have given out, which must not become a path.
    pub fn of(session: &Path, request_id: &str) -> Option<Self> {
        let is_ours = request_id.strip_prefix("request-")?.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_ours.then(|| Self(session.join("runs").join(format!("{request_id}.jsonl"))))
    }

    pub fn exists(&self) -> bool {
        self.0.is_file()
    }

    /// The log appears with its heading and its lock, or not at all.
    pub fn begin(&self, prompt: Option<&str>) -> io::Result<Writer> {
        let (folder, draft) = (self.0.parent().unwrap_or(&self.0), files::draft_of(&self.0));
        fs::create_dir_all(folder)?;
        keep_newest(folder, KEPT_RUNS - 1, Duration::MAX);
        let mut writer = Writer::open(&draft, Lock::wait_for(&draft)?, 0)?;
        writer.append(&Heading { version: VERSION, prompt: prompt.map(Digest::of) })?;
        writer.file.sync_data()?;
        fs::rename(draft, &self.0).and_then(|()| files::sync_folder(folder)).map(|()| writer)
    }

    /// For a run that could not be started after all.
    pub fn discard(&self) {
        let _ = fs::remove_file(&self.0);
    }

    pub fn is_about(&self, prompt: Option<&str>) -> io::Result<bool> {
        Ok(self.open()?.0.prompt == prompt.map(Digest::of))
    }

    /// The events after the first `seen`.
    pub fn read(&self, seen: usize, most: usize) -> io::Result<Vec<Value>> {
        self.ending()?;
        self.open()?.1.skip(seen).take(most).map(|line| Ok(serde_json::from_slice(&line?)?)).collect()
    }

    /// `None` while the run goes on. One that was abandoned gets its ending now.
    pub fn ending(&self) -> io::Result<Option<Ending>> {
        let lock = Lock::try_for(&self.0)?;
        let (mut length, mut last) = (0, Vec::new());
        for line in self.lines()? {
            last = line?;
            length += last.len() as u64;
        }
        match (serde_json::from_slice(&last).ok(), lock) {
            (None, Some(lock)) => {
                // A log in a newer format is left as it is.
                self.open().map(drop)?;
                let ending = Ending::error(ABANDONED);
                Writer::open(&self.0, lock, length)?.end(&ending).map(|()| Some(ending))
            }
            (ending, _) => Ok(ending),
        }
    }

    fn open(&self) -> io::Result<(Heading, impl Iterator<Item = io::Result<Vec<u8>>>)> {
        let mut lines = self.lines()?;
        match serde_json::from_slice(&lines.next().transpose()?.unwrap_or_default()) {
            Ok(heading @ Heading { version: VERSION, .. }) => Ok((heading, lines)),
            _ => Err(io::Error::other("the events of that request are damaged, or were kept by a newer jeden")),
        }
    }

    /// The whole ones, each with its line break.
    fn lines(&self) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>> + use<>> {
        let mut reader = BufReader::new(File::open(&self.0)?);
        Ok(std::iter::from_fn(move || {
            let mut line = Vec::new();
            reader.read_until(b'\n', &mut line).map(|_| line.ends_with(b"\n").then_some(line)).transpose()
        }))
    }
}

impl Writer {
    /// Whatever follows the first `length` bytes is half a line, and goes.
    fn open(path: &Path, lock: Lock, length: u64) -> io::Result<Self> {
        let file = File::options().append(true).open(path)?;
        file.set_len(length).map(|()| Self { file, length, _lock: lock })
    }

    pub fn add(&mut self, event: &Event) -> io::Result<()> {
        self.append(event)
    }

    pub fn end(mut self, ending: &Ending) -> io::Result<()> {
        self.append(ending).and_then(|()| self.file.sync_data())
    }

    fn append(&mut self, value: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        self.file.write_all(line.as_bytes()).inspect_err(|_| drop(self.file.set_len(self.length)))?;
        self.length += line.len() as u64;
        Ok(())
    }
}
