//! One run of one check on one snapshot.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use jeden_contracts::Digest;
use jeden_contracts::proof::CheckRun;
use jeden_contracts::terms::{Check, CheckOrigin, FrozenCheck, Terms};
use jeden_process::Command;
use jeden_workspace::{Level, Mode, Snapshot};
use tokio_util::sync::CancellationToken;

use crate::files::Files;
use crate::reading::shell;
use crate::{Error, Pass, Progress, Prover};

const BASELINE_TIMEOUT: Duration = Duration::from_secs(3600);
/// Later runs get ten times as long as the baseline took, and no less than this.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(600);

/// Runs the checks of one baseline or one judgement.
pub struct Bench<'a> {
    pub prover: &'a Prover,
    pub terms: &'a Terms,
    progress: &'a mut dyn FnMut(Progress<'_>),
    cancel: &'a CancellationToken,
    /// The operator and a criterion often ask for the same command.
    done: HashMap<(Digest, String), CheckRun>,
}

impl<'a> Bench<'a> {
    pub fn new(
        prover: &'a Prover,
        terms: &'a Terms,
        progress: &'a mut dyn FnMut(Progress<'_>),
        cancel: &'a CancellationToken,
    ) -> Self {
        Self { prover, terms, progress, cancel, done: HashMap::new() }
    }

    pub fn run(
        &mut self,
        check: &FrozenCheck,
        snapshot: &Snapshot,
        pass: Pass,
        baseline: Option<&CheckRun>,
    ) -> Result<CheckRun, Error> {
        let files = Files::new(&self.prover.tracker, snapshot);
        let found = match &check.check {
            Check::File { file, contains } => files.file(file, contains.as_deref()),
            Check::Absent { absent } => files.absent(absent),
            Check::Command { command } => {
                let snapshot = self.with_hidden_files(check.origin, snapshot)?;
                let key = (snapshot.id(), command.clone());
                if let Some(run) = self.done.get(&key).filter(|_| pass != Pass::Flakiness) {
                    return Ok(CheckRun { check: check.id, ..run.clone() });
                }
                (self.progress)(Progress { check, pass });
                let patience = |run: &CheckRun| (Duration::from_millis(run.duration_ms) * 10).max(SHORTEST_TIMEOUT);
                let run = self.command(check, command, &snapshot, baseline.map_or(BASELINE_TIMEOUT, patience))?;
                self.done.insert(key, run.clone());
                return Ok(run);
            }
        };
        let (succeeded, output) = (found.is_ok(), found.unwrap_or_else(|cause| cause));
        Ok(CheckRun { check: check.id, succeeded, output, ..CheckRun::default() })
    }

    fn with_hidden_files(&self, origin: CheckOrigin, snapshot: &Snapshot) -> Result<Snapshot, Error> {
        let tracker = &self.prover.tracker;
        Ok(match (origin, self.terms.hidden_files, &self.terms.exam) {
            (CheckOrigin::Hidden, Some(hidden), _) => snapshot.with(tracker.load(hidden)?.entries().iter().cloned()),
            (CheckOrigin::Exam, _, Some(exam)) => {
                let mode = |content: &str| if content.starts_with("#!") { Mode::Executable } else { Mode::File };
                // A path that leads outside is left for `vet` to object to.
                let inside = exam.files.iter().filter(|file| crate::vet::is_inside(&file.path));
                let entries = inside.map(|file| tracker.entry(&file.path, &file.content, mode(&file.content)));
                snapshot.with(entries.collect::<Result<Vec<_>, _>>()?)
            }
            _ => snapshot.clone(),
        })
    }

    fn command(
        &self,
        check: &FrozenCheck,
        line: &str,
        snapshot: &Snapshot,
        timeout: Duration,
    ) -> Result<CheckRun, Error> {
        let Prover { tracker, sandbox, visible, hidden, .. } = self.prover;
        let view = if check.origin.is_hidden() { hidden } else { visible };
        let (started, cancelled) = (SystemTime::now(), || self.cancel.is_cancelled());
        let output = view.run(tracker, sandbox, snapshot, shell(check, line, timeout), &cancelled)?;
        let run = self.prover.read(check, snapshot, &output, (&view.files(), started));
        if check.origin.is_hidden() && sandbox.level() == Level::None {
            // Nothing masks the view, so its files go before the executor runs again.
            view.run(tracker, sandbox, &Snapshot::default(), Command::shell(":"), &|| false)?;
        }
        run
    }
}

impl Prover {
    /// Runs a check in the workspace itself, as its user would, to compare with a scratch view.
    pub fn run_in_place(
        &self,
        check: &FrozenCheck,
        line: &str,
        snapshot: &Snapshot,
        cancel: &CancellationToken,
    ) -> Result<CheckRun, Error> {
        let started = SystemTime::now();
        let output = self.sandbox.run(shell(check, line, BASELINE_TIMEOUT), &|| cancel.is_cancelled())?;
        self.read(check, snapshot, &output, (self.tracker.root(), started))
    }
}
