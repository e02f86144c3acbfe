use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};

use crate::{Outcome, PATIENCE};

/// A process in the background, with its input open and its output in files. It is killed when dropped.
pub struct Running {
    child: Child,
    log: PathBuf,
    session_root: PathBuf,
}

impl Running {
    pub(crate) fn start(mut command: Command, log: PathBuf, session_root: PathBuf) -> Self {
        let file = |extension| File::create(log.with_extension(extension)).unwrap();
        writeln!(file("command"), "{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>()).unwrap();
        let child = command.stdin(Stdio::piped()).stdout(file("stdout")).stderr(file("stderr")).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        Self { child, log, session_root }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Writes to its standard input.
    pub fn send(&mut self, text: &str) {
        self.child.stdin.as_mut().expect("the input is open").write_all(text.as_bytes()).unwrap();
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        printed(&self.log.with_extension("stdout"))
    }

    pub fn stderr(&self) -> String {
        printed(&self.log.with_extension("stderr"))
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Sends a signal and waits for the end.
    #[track_caller]
    pub fn stop(mut self, signal: Signal) -> Outcome {
        if !self.has_ended() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
        self.wait()
    }

    /// Waits for the end, with the input left as it is.
    #[track_caller]
    pub fn wait(self) -> Outcome {
        self.wait_at_most(PATIENCE)
    }

    #[track_caller]
    pub fn wait_at_most(mut self, patience: Duration) -> Outcome {
        let started = Instant::now();
        while !self.has_ended() {
            assert!(
                started.elapsed() < patience,
                "still running after {patience:?}\n{}{}",
                self.stdout(),
                self.stderr()
            );
            thread::sleep((started.elapsed() / 50).clamp(Duration::from_micros(500), Duration::from_millis(20)));
        }
        let status = self.child.wait().unwrap();
        let code = status.code().unwrap_or_else(|| -status.signal().unwrap());
        Outcome { code, stdout: self.stdout(), stderr: self.stderr(), session_root: self.session_root.clone() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn printed(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

/// Whether any process has this text in its command line. A marker works across PID namespaces, as an id does not.
pub fn is_alive(marker: &str) -> bool {
    let listing = Command::new("ps").args(["-A", "-ww", "-o", "args="]).output().expect("ps is installed");
    String::from_utf8_lossy(&listing.stdout).contains(marker)
}
