//! A running program and the caller's end of its lifeline.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::sync::mpsc::{self, Sender};
use std::thread;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, WaitOptions, waitpid};

use crate::forked::{Failure, Launch, Step};
use crate::limits::Breach;
use crate::{Command, Ending, Error};

/// A program with piped streams. Dropping it ends the program and all that it started.
#[derive(Debug)]
pub struct Child {
    pub stdin: Option<PipeWriter>,
    pub stdout: Option<PipeReader>,
    /// `None` when merged into `stdout`. A program blocks once a pipe that nobody reads is full.
    pub stderr: Option<PipeReader>,
    pub(crate) lifeline: UnixStream,
    supervisor: Pid,
    /// `None` once the program has ended.
    breach: Option<Breach>,
    ending: Option<Ending>,
}

impl Command {
    /// Starts a long-lived program. Input, time limit and output settings apply only to [`Command::run`].
    pub fn spawn(&self) -> Result<Child, Error> {
        let (their_stdin, stdin) = io::pipe()?;
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, their_stderr) = if self.merge_stderr {
            (None, their_stdout.try_clone()?)
        } else {
            io::pipe().map(|(reader, writer)| (Some(reader), writer))?
        };
        let (lifeline, their_lifeline) = UnixStream::pair()?;
        let streams = [their_stdin.into(), their_stdout.into(), their_stderr.into()];
        let started = Launch::new(self, streams, their_lifeline).map_err(Failure::from).and_then(Launch::start);
        let supervisor = started.map_err(|failure| self.explain(failure))?;
        let breach = Some(self.limits.watch(supervisor, &lifeline)?);
        Ok(Child { stdin: Some(stdin), stdout: Some(stdout), stderr, lifeline, supervisor, breach, ending: None })
    }

    fn explain(&self, Failure { step, source }: Failure) -> Error {
        match step {
            Step::Confinement => Error::Confine(source),
            Step::Folder => Error::Folder { path: self.cwd.clone().unwrap_or_default(), source },
            Step::Program => Error::Start { program: self.program.to_string_lossy().into_owned(), source },
        }
    }
}

impl Child {
    /// Ends the program and its descendants, with TERM and a second later with KILL.
    pub fn stop(&mut self) -> Ending {
        self.hang_up();
        self.wait()
    }

    /// Waits until the program and its descendants are gone.
    pub fn wait(&mut self) -> Ending {
        *self.ending.get_or_insert_with(|| {
            let mut report = [0; 4];
            // Only KILL keeps a supervisor from reporting.
            let raw = self.lifeline.read_exact(&mut report).map_or(libc::SIGKILL, |()| i32::from_ne_bytes(report));
            let passed = self.breach.take().and_then(|breach| breach.get().copied());
            reap_later(self.supervisor);
            if let Some(limit) = passed {
                return Ending::OverLimit(limit);
            }
            let status = ExitStatus::from_raw(raw);
            status.code().map_or_else(|| Ending::Signalled(status.signal().unwrap_or_default()), Ending::Exited)
        })
    }

    /// How the program ended, if it has.
    pub fn try_wait(&mut self) -> Option<Ending> {
        let reported = poll(&mut [PollFd::new(&self.lifeline, PollFlags::IN)], Some(&Timespec::default())) == Ok(1);
        self.ending.or_else(|| reported.then(|| self.wait()))
    }

    pub(crate) fn hang_up(&mut self) {
        self.stdin = None;
        let _ = self.lifeline.shutdown(Shutdown::Write);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The kernel takes longer to dismantle a sandbox than a short command takes to run in it.
fn reap_later(supervisor: Pid) {
    static REAPER: LazyLock<Sender<Pid>> = LazyLock::new(|| {
        let (sender, finished) = mpsc::channel();
        let reap = |pid| _ = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
        let _ = thread::Builder::new().spawn(move || finished.into_iter().for_each(reap));
        sender
    });
    let _ = REAPER.send(supervisor);
}
