//! The one way that a run starts programs, so that the trace misses none.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use jeden_process::{Captured, Command, Ending, Output};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::error::{Error, Result};
use crate::evidence::{Store, trace};

/// Of longer output, the start and the end are kept.
const MAX_OUTPUT_BYTES: usize = 4 << 20;

pub type Environment = BTreeMap<OsString, OsString>;

#[derive(Clone)]
pub struct Invocation {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub environment: Environment,
    pub timeout: Option<Duration>,
}

impl Invocation {
    /// With this process's environment and no time limit.
    pub fn new(argv: impl IntoIterator<Item = impl Into<String>>, cwd: impl Into<PathBuf>) -> Self {
        let environment = env::vars_os().filter(|(name, _)| name != "JEDEN_SIGNING_KEY").collect();
        Self { argv: argv.into_iter().map(Into::into).collect(), cwd: cwd.into(), environment, timeout: None }
    }

    fn command(&self) -> Command {
        Command::new(&self.argv[0]).args(&self.argv[1..]).cwd(&self.cwd).envs(&self.environment).timeout(self.timeout)
    }
}

pub struct Journal<'a> {
    pub store: &'a Store,
    commands: Mutex<Vec<trace::Command>>,
    interrupted: Arc<AtomicBool>,
}

impl<'a> Journal<'a> {
    pub fn new(store: &'a Store) -> Result<Self> {
        let interrupted = Arc::default();
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))
                .map_err(|cause| Error::Tool(format!("cannot watch for signals: {cause}")))?;
        }
        Ok(Self { store, commands: Mutex::default(), interrupted })
    }

    pub fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    pub fn into_commands(self) -> Vec<trace::Command> {
        self.commands.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a tool whose standard output is an answer, and logs both streams as `logs/NAME.log`.
    pub fn ask(&self, name: &str, invocation: &Invocation) -> Result<Output> {
        let output = invocation.command().keep(usize::MAX).run(&|| self.interrupted())?;
        self.record_tool(name, invocation, output)
    }

    /// Like [`Self::ask`], for a slow tool whose standard error the user should see as it comes.
    pub fn watch(&self, name: &str, invocation: &Invocation) -> Result<Output> {
        let started = Instant::now();
        let mut child = invocation.command().spawn()?;
        child.stdin = None;
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (sender, lines) = mpsc::channel();
        let output = thread::scope(|scope| {
            let answer = scope.spawn(|| {
                let mut bytes = Vec::new();
                stdout.map(|mut pipe| pipe.read_to_end(&mut bytes));
                bytes
            });
            scope.spawn(move || {
                let read = stderr.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n').map_while(Result::ok));
                read.map(|line| [&line, &b"\n"[..]].concat()).try_for_each(|line| sender.send(line))
            });
            let mut shown = Vec::new();
            let ending = loop {
                match lines.recv_timeout(Duration::from_millis(50)) {
                    _ if self.interrupted() => {
                        child.stop();
                        break Ending::Cancelled;
                    }
                    Ok(line) => {
                        let _ = io::stderr().write_all(&self.store.redact(&line));
                        shown.extend(line);
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break child.wait(),
                }
            };
            let whole = |head| Captured { head, ..Captured::default() };
            let stdout = whole(answer.join().unwrap_or_default());
            Output { ending, stdout, stderr: whole(shown), duration: started.elapsed() }
        });
        self.record_tool(name, invocation, output)
    }

    /// Runs a test, with both streams in `log` in the order written.
    pub fn test(&self, log: &str, invocation: &Invocation) -> Result<Output> {
        let output = invocation.command().merge_stderr().keep(MAX_OUTPUT_BYTES).run(&|| self.interrupted())?;
        let Captured { head, omitted, tail } = &output.stdout;
        let gap = if *omitted == 0 { String::new() } else { format!("\n[{omitted} bytes omitted]\n") };
        self.record(log, invocation, &output, &[head, gap.as_bytes(), tail].concat())?;
        Ok(output)
    }

    fn record_tool(&self, name: &str, invocation: &Invocation, output: Output) -> Result<Output> {
        let printed = [&output.stdout.head[..], &output.stderr.head].concat();
        self.record(&format!("logs/{name}.log"), invocation, &output, &printed)?;
        if output.ending == Ending::Cancelled { Err(Error::Interrupted) } else { Ok(output) }
    }

    fn record(&self, log: &str, invocation: &Invocation, output: &Output, printed: &[u8]) -> Result<()> {
        self.store.write(log, printed)?;
        let command = trace::Command {
            argv: invocation.argv.iter().map(|word| self.store.redact_text(word)).collect(),
            cwd: invocation.cwd.display().to_string(),
            exit_code: output.code(),
            ending: output.code().is_none().then(|| output.ending.to_string()),
            seconds: output.duration.as_secs_f64(),
            output: log.to_owned(),
        };
        self.commands.lock().unwrap_or_else(PoisonError::into_inner).push(command);
        Ok(())
    }
}

/// The trimmed standard output of a tool that had to succeed.
pub fn answer(output: &Output, tool: &str) -> Result<String> {
    if !output.success() {
        return Err(Error::Tool(format!("`{tool}` {}: {}", output.ending, output.stderr.text().trim())));
    }
    Ok(output.stdout.text().trim().to_owned())
}
