//! Shows that a step is still under way, so that after a kill it is known until when it can have written.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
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
pub struct Pulse {
    heart: Arc<Heart>,
    /// One for all steps, since starting and ending a thread is a noticeable part of a short step.
    beater: Thread,
}

#[derive(Debug)]
struct Heart {
    file: File,
    state: Mutex<State>,
}

#[derive(Debug)]
enum State {
    AtRest,
    /// With the step as JSON.
    Beating(Vec<u8>),
    Stopped,
}

/// No beat follows its drop.
#[derive(Debug)]
pub struct Beating(Arc<Heart>);

impl Drop for Beating {
    fn drop(&mut self) {
        let mut state = self.0.state();
        if matches!(*state, State::Beating(_)) {
            *state = State::AtRest;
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
    fn new(file: File) -> io::Result<Self> {
        let heart = Arc::new(Heart { file, state: Mutex::new(State::AtRest) });
        let shared = heart.clone();
        let beater = thread::Builder::new().spawn(move || shared.keep_beating())?;
        Ok(Self { heart, beater: beater.thread().clone() })
    }

    /// Beats until the result is dropped. A beat that fails only makes more of the work uncertain.
    pub fn beat(&self, step: &Step) -> Beating {
        let text = serde_json::to_vec(step).unwrap_or_default();
        let mut state = self.heart.state();
        let _ = self.heart.file.write_all_at(&text, 0);
        *state = State::Beating(text);
        drop(state);
        self.beater.unpark();
        Beating(self.heart.clone())
    }

    /// Comes once the transcript has all that the step touched.
    pub fn rest(&self) {
        let _ = self.heart.file.set_len(0);
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        *self.heart.state() = State::Stopped;
        self.beater.unpark();
    }
}

impl Heart {
    fn keep_beating(&self) {
        loop {
            let state = self.state();
            let pause: fn() = match &*state {
                State::AtRest => thread::park,
                State::Beating(text) => {
                    let _ = self.file.write_all_at(text, 0);
                    || thread::sleep(INTERVAL)
                }
                State::Stopped => return,
            };
            drop(state);
            pause();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Session {
    /// A pulse that is at rest. It replaces the last sign of an earlier invocation.
    pub fn start_pulse(&self) -> Result<Pulse, LedgerError> {
        let path = self.path().join(PULSE);
        File::create(&path).and_then(Pulse::new).at("write", &path)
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
