//! A program that runs on while its caller does other things.

use std::io::{ErrorKind, PipeReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::output::Capture;
use crate::{Captured, Child, Ending};

/// After this much silence, a line without an end is taken to be whole.
const SILENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
const LONGEST_LINE: usize = 64 * 1024;
/// How long the end of the output may take to arrive once the program has ended.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Its standard output is collected as it arrives, so it never blocks on a full pipe. Dropping it ends it.
pub struct Background {
    child: Child,
    keep: usize,
    unread: Arc<Mutex<Capture>>,
    collector: Option<JoinHandle<()>>,
}

impl Child {
    /// Closes the program's input. Of the output that nobody has taken yet, `keep` bytes are kept.
    pub fn into_background(mut self, keep: usize) -> Background {
        self.stdin = None;
        let unread = Arc::new(Mutex::new(Capture::new(keep)));
        let collector = self.stdout.take().map(|pipe| {
            let unread = unread.clone();
            thread::spawn(move || collect(pipe, &unread))
        });
        Background { child: self, keep, unread, collector }
    }
}

impl Background {
    /// What the program has printed since this was last called.
    pub fn take_output(&mut self) -> Captured {
        std::mem::replace(&mut *locked(&self.unread), Capture::new(self.keep)).finish()
    }

    /// What [`Self::take_output`] would give.
    pub fn peek_output(&self) -> Captured {
        locked(&self.unread).clone().finish()
    }

    /// How the program ended, if it has. All of its output has then arrived.
    pub fn ending(&mut self) -> Option<Ending> {
        self.child.try_wait().inspect(|_| self.await_last_words())
    }

    /// Ends the program and all that it started.
    pub fn stop(&mut self) -> Ending {
        let ending = self.child.stop();
        self.await_last_words();
        ending
    }

    /// A process that could not be ended may hold the pipe open, so the wait is bounded.
    fn await_last_words(&mut self) {
        let Some(collector) = self.collector.take() else { return };
        let started = Instant::now();
        while !collector.is_finished() && started.elapsed() < LAST_WORDS {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Passes on whole lines, so that no reader gets half a character, escape code or secret.
fn collect(mut pipe: PipeReader, unread: &Mutex<Capture>) {
    let mut pending = Vec::new();
    let mut piece = [0; 16 * 1024];
    loop {
        match pipe.read(&mut piece) {
            Ok(length @ 1..) => pending.extend_from_slice(&piece[..length]),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            _ => return locked(unread).push(&pending),
        }
        let whole_lines = pending.iter().rposition(|byte| *byte == b'\n').map_or(0, |newline| newline + 1);
        locked(unread).push(pending.drain(..whole_lines).as_slice());
        if pending.len() > LONGEST_LINE || (!pending.is_empty() && falls_silent(&pipe)) {
            locked(unread).push(&std::mem::take(&mut pending));
        }
    }
}

fn falls_silent(pipe: &PipeReader) -> bool {
    poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&SILENCE)) == Ok(0)
}

fn locked(capture: &Mutex<Capture>) -> MutexGuard<'_, Capture> {
    capture.lock().unwrap_or_else(PoisonError::into_inner)
}
