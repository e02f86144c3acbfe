//! A running program and the caller's end of its lifeline.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread;

use crate::supervisor::{Failure, Launch};
use crate::{Command, Ending, Error};

/// A program with piped streams. Dropping it ends the program and all that it started.
#[derive(Debug)]
pub struct Child {
    pub stdin: Option<PipeWriter>,
    pub stdout: Option<PipeReader>,
    /// `None` when merged into `stdout`. A program blocks once a pipe that nobody reads is full.
    pub stderr: Option<PipeReader>,
    pub(crate) lifeline: UnixStream,
    /// Taken once it has reported.
    supervisor: Option<duct::Handle>,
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
        let launch = Launch::new(self, their_lifeline)?;
        let started = duct::cmd(&self.program, &self.arguments)
            .full_env(self.full_environment())
            .stdin_file(their_stdin)
            .stdout_file(their_stdout)
            .stderr_file(their_stderr)
            .before_spawn(launch.into_hook())
            .unchecked()
            .start();
        let supervisor = started.map_err(|source| self.explain(Failure::read(&lifeline), source))?;
        Ok(Child {
            stdin: Some(stdin),
            stdout: Some(stdout),
            stderr,
            lifeline,
            supervisor: Some(supervisor),
            ending: None,
        })
    }

    fn explain(&self, failure: Option<Failure>, source: io::Error) -> Error {
        match failure {
            Some(Failure::Confinement) => Error::Confine(source),
            Some(Failure::Folder) => Error::Folder { path: self.cwd.clone().unwrap_or_default(), source },
            None => Error::Start { program: self.program.to_string_lossy().into_owned(), source },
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
            if let Some(supervisor) = self.supervisor.take() {
                // The kernel takes longer to dismantle a sandbox than a short command takes to run in it.
                let _ = thread::Builder::new().spawn(move || supervisor.wait().map(drop));
            }
            let status = ExitStatus::from_raw(raw);
            status.code().map_or_else(|| Ending::Signalled(status.signal().unwrap_or_default()), Ending::Exited)
        })
    }

    /// How the program ended, if it has.
    pub fn try_wait(&mut self) -> Option<Ending> {
        let running = self.supervisor.as_ref().is_some_and(|supervisor| matches!(supervisor.try_wait(), Ok(None)));
        (!running).then(|| self.wait())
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
