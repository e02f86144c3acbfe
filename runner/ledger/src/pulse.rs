//! Shows that a step is still under way, so that after a kill it is known until when it can have written.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jeden_contracts::change::Change;
use jeden_contracts::chat::Stage;
use jeden_contracts::transcript::{Record, Step};
use jiff::Timestamp;

use crate::error::{At, LedgerError};
use crate::folder::PULSE;
use crate::session::Session;
use crate::transcript::Reader;

/// What a killed step wrote within this long of the kill cannot be told from what others wrote after it.
const INTERVAL: Duration = Duration::from_millis(10);

/// A file that holds the step under way, and is empty between steps. Its date comes from the clock that dates the
/// workspace's files.
#[derive(Debug)]
pub struct Pulse(Arc<File>);

/// No beat follows its drop.
#[derive(Debug)]
pub struct Beating(Option<(Sender<()>, JoinHandle<()>)>);

impl Drop for Beating {
    fn drop(&mut self) {
        if let Some((working, thread)) = self.0.take() {
            drop(working);
            let _ = thread.join();
        }
    }
}

/// What an invocation was last known to be doing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LastSign {
    BetweenSteps,
    /// The step ends at the last beat.
    InStep(Step),
    /// jeden 0.1.0 kept no pulse.
    Missing,
}

impl Pulse {
    /// Beats until the result is dropped. A beat that fails only makes more of the work uncertain.
    pub fn beat(&self, step: &Step) -> Beating {
        let (file, text) = (self.0.clone(), serde_json::to_vec(step).unwrap_or_default());
        let beat = move || drop(file.write_all_at(&text, 0));
        beat();
        let (working, finished) = mpsc::channel::<()>();
        let thread = thread::spawn(move || {
            while finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                beat();
            }
        });
        Beating(Some((working, thread)))
    }

    /// Comes once the transcript has all that the step touched.
    pub fn rest(&self) {
        let _ = self.0.set_len(0);
    }
}

impl Session {
    /// A pulse that is at rest. It replaces the last sign of an earlier invocation.
    pub fn start_pulse(&self) -> Result<Pulse, LedgerError> {
        let path = self.path().join(PULSE);
        File::create(&path).map(|file| Pulse(file.into())).at("write", &path)
    }

    pub fn last_sign(&self) -> LastSign {
        last_sign(self.path()).unwrap_or(LastSign::Missing)
    }

    /// When the transcript last shows the executor at work.
    pub fn last_executed(&self) -> Result<Option<Timestamp>, LedgerError> {
        let (mut reader, mut last) = (Reader::open(&self.transcript_path())?, None);
        while let Some(entry) = reader.next_entry()? {
            let is_execution = match entry.record()? {
                Record::ToolResult(result) => result.stage == Stage::Execution,
                record => matches!(record, Record::CompletionChanged(Change::Claimed { .. })),
            };
            if is_execution {
                last = Some(entry.time()?);
            }
        }
        Ok(last)
    }
}

fn last_sign(folder: &Path) -> io::Result<LastSign> {
    let path = folder.join(PULSE);
    let text = fs::read(&path)?;
    if text.is_empty() {
        return Ok(LastSign::BetweenSteps);
    }
    let until = Timestamp::try_from(path.metadata()?.modified()?).map_err(io::Error::other)?;
    Ok(LastSign::InStep(Step { until, ..serde_json::from_slice(&text)? }))
}

/// Gives a child session its parent's last sign.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(found) = from.join(PULSE).metadata() else { return Ok(()) };
    fs::copy(from.join(PULSE), to.join(PULSE))?;
    File::options().write(true).open(to.join(PULSE))?.set_modified(found.modified()?)
}
