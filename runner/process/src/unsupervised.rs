//! Runs a short, trusted program as a plain child, which spares it the supervisor's fork.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::Instant;

use crate::{Captured, Command, Ending, Error, Output};

impl Command {
    /// Only the folder, the variables and the input apply: there is no limit, and no way to cancel.
    pub(crate) fn run_unsupervised(&self) -> Result<Output, Error> {
        let started = Instant::now();
        let mut child = duct::cmd(&self.program, &self.arguments).full_env(self.full_environment());
        if let Some(folder) = &self.cwd {
            child = child.dir(folder);
        }
        let child = child.stdin_bytes(&*self.input).stdout_capture().stderr_capture().unchecked();
        let finished = child.before_spawn(leave_the_terminal).run().map_err(|source| match &self.cwd {
            Some(folder) if !folder.is_dir() => Error::Folder { path: folder.clone(), source },
            _ => Error::Start { program: self.program.to_string_lossy().into_owned(), source },
        })?;
        let signalled = || Ending::Signalled(finished.status.signal().unwrap_or_default());
        let ending = finished.status.code().map_or_else(signalled, Ending::Exited);
        let [stdout, stderr] = [finished.stdout, finished.stderr].map(|head| Captured { head, ..Captured::default() });
        Ok(Output { ending, stdout, stderr, duration: started.elapsed() })
    }
}

/// In a session of its own, the program neither gets the user's Ctrl-C nor can ask for a password.
#[allow(unsafe_code)]
fn leave_the_terminal(command: &mut std::process::Command) -> std::io::Result<()> {
    // SAFETY: `setsid` is one system call, which allocates nothing and takes no lock.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    Ok(())
}
