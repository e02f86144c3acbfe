//! Runs a program to its end on the calling thread, feeding and draining its pipes.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

use crate::output::Capture;
use crate::{Cancelled, Child, Command, Ending, Error, Output};

/// How long a silent program goes between looks at the clock and at cancellation.
const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 25_000_000 };
/// Keeps a program that prints for ever from filling the disk.
const LOG_LIMIT: u64 = 1 << 30;
/// The most that an unprivileged program can leave in a pipe.
const PIPE_LIMIT: u64 = 1 << 20;

impl Command {
    /// Runs the program until it exits, times out or is cancelled, then ends whatever it left running.
    pub fn run(&self, cancelled: Cancelled<'_>) -> Result<Output, Error> {
        let mut log = self.log.as_deref().map(Log::create).transpose()?;
        let started = Instant::now();
        let mut child = self.spawn()?;
        let mut streams = [Stream::new(child.stdout.take(), self.keep)?, Stream::new(child.stderr.take(), self.keep)?];
        let mut input = self.input.as_slice();
        child.stdin.iter().try_for_each(set_nonblocking)?;
        let mut interruption = None;
        loop {
            feed(&mut child.stdin, &mut input);
            let ended = wait_for_activity(&child, &streams)?;
            streams.iter_mut().try_for_each(|stream| stream.drain(log.as_mut()))?;
            if ended {
                break;
            }
            if interruption.is_none() {
                interruption = self.interruption(started, cancelled).inspect(|_| child.hang_up());
            }
        }
        let ending = interruption.unwrap_or(child.wait());
        let [stdout, stderr] = streams.map(|stream| stream.capture.finish());
        Ok(Output { ending, stdout, stderr, duration: started.elapsed() })
    }

    fn interruption(&self, started: Instant, cancelled: Cancelled<'_>) -> Option<Ending> {
        if cancelled() {
            return Some(Ending::Cancelled);
        }
        self.timeout.filter(|limit| started.elapsed() >= *limit).map(|_| Ending::TimedOut)
    }
}

fn set_nonblocking(pipe: &impl AsFd) -> io::Result<()> {
    Ok(ioctl_fionbio(pipe, true)?)
}

/// Writes what fits, and closes the pipe once all is written or the program stops reading.
fn feed(stdin: &mut Option<PipeWriter>, input: &mut &[u8]) {
    let Some(pipe) = stdin else { return };
    match pipe.write(input) {
        Ok(written) => *input = &input[written..],
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
        Err(_) => *input = &[],
    }
    if input.is_empty() {
        *stdin = None;
    }
}

/// Returns whether the supervisor has reported, which it does once the whole tree is gone.
fn wait_for_activity(child: &Child, streams: &[Stream]) -> io::Result<bool> {
    let mut watched = vec![PollFd::new(&child.lifeline, PollFlags::IN)];
    watched.extend(streams.iter().flat_map(|stream| &stream.pipe).map(|pipe| PollFd::new(pipe, PollFlags::IN)));
    watched.extend(child.stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
    match poll(&mut watched, Some(&GLANCE)) {
        Ok(_) | Err(Errno::INTR) => Ok(!watched[0].revents().is_empty()),
        Err(error) => Err(error.into()),
    }
}

struct Stream {
    pipe: Option<PipeReader>,
    capture: Capture,
}

impl Stream {
    fn new(pipe: Option<PipeReader>, keep: usize) -> io::Result<Self> {
        pipe.iter().try_for_each(set_nonblocking)?;
        Ok(Self { pipe, capture: Capture::new(keep) })
    }

    fn drain(&mut self, log: Option<&mut Log<'_>>) -> Result<(), Error> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        let mut bytes = Vec::with_capacity(16 * 1024);
        match pipe.take(PIPE_LIMIT).read_to_end(&mut bytes) {
            Ok(count) if (count as u64) < PIPE_LIMIT => self.pipe = None,
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
            _ => {}
        }
        self.capture.push(&bytes);
        log.map_or(Ok(()), |log| log.append(&bytes))
    }
}

struct Log<'a> {
    path: &'a Path,
    file: File,
    size: u64,
}

impl<'a> Log<'a> {
    fn create(path: &'a Path) -> Result<Self, Error> {
        let file = File::create(path).map_err(|source| Error::Log { path: path.into(), source })?;
        Ok(Self { path, file, size: 0 })
    }

    fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.size >= LOG_LIMIT {
            return Ok(());
        }
        self.size += bytes.len() as u64;
        self.file.write_all(bytes).map_err(|source| Error::Log { path: self.path.into(), source })
    }
}
