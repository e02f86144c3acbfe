//! One run of one check on one snapshot.

use std::time::{Duration, SystemTime};

use jeden_contracts::proof::CheckRun;
use jeden_contracts::terms::{Check, CheckOrigin, FrozenCheck, Terms};
use jeden_process::Command;
use jeden_verifier::prove::Purpose;
use jeden_workspace::{Level, Mode, Snapshot};
use tokio_util::sync::CancellationToken;

use crate::files::Files;
use crate::reading::shell;
use crate::{Error, Prover};

/// For a run that has no earlier one to be measured by.
pub const FIRST_TIMEOUT: Duration = Duration::from_secs(3600);

/// A run that is wanted.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub terms: &'a Terms,
    pub check: &'a FrozenCheck,
    pub tree: &'a Snapshot,
    pub purpose: Purpose,
    pub timeout: Duration,
    pub cancel: &'a CancellationToken,
}

impl Prover {
    /// A command runs in a scratch view of the tree.
    pub(crate) fn run_check(&self, order: Order<'_>) -> Result<CheckRun, Error> {
        let Order { terms, check, tree: snapshot, purpose, timeout, cancel } = order;
        let _span = tracing::debug_span!("check", id = %check.id, origin = ?check.origin, ?purpose).entered();
        let files = Files::new(&self.tracker, snapshot);
        let found = match &check.check {
            Check::File { file, contains } => files.file(file, contains.as_deref()),
            Check::Absent { absent } => files.absent(absent),
            Check::Command { command } => {
                let snapshot = self.with_hidden_files(terms, check.origin, snapshot)?;
                return self.run_command(check, command, &snapshot, timeout, cancel);
            }
        };
        let (succeeded, output) = (found.is_ok(), found.unwrap_or_else(|cause| cause));
        Ok(CheckRun { check: check.id, succeeded, output, ..CheckRun::default() })
    }

    fn with_hidden_files(&self, terms: &Terms, origin: CheckOrigin, snapshot: &Snapshot) -> Result<Snapshot, Error> {
        let tracker = &self.tracker;
        Ok(match (origin, terms.hidden_files, &terms.exam) {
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

    fn run_command(
        &self,
        check: &FrozenCheck,
        line: &str,
        snapshot: &Snapshot,
        timeout: Duration,
        cancel: &CancellationToken,
    ) -> Result<CheckRun, Error> {
        let Prover { tracker, sandbox, visible, hidden, .. } = self;
        let view = if check.origin.is_hidden() { hidden } else { visible };
        let (started, cancelled) = (SystemTime::now(), || cancel.is_cancelled());
        let output = view.run(tracker, sandbox, snapshot, shell(check, line, timeout), &cancelled)?;
        let run = self.read(check, snapshot, &output, (&view.files(), started));
        if check.origin.is_hidden() && sandbox.level() == Level::None {
            // Nothing masks the view, so its files go before the executor runs again.
            view.run(tracker, sandbox, &Snapshot::default(), Command::shell(":"), &|| false)?;
        }
        run
    }

    /// Runs a check in the workspace itself, as its user would, to compare with a scratch view.
    pub fn run_in_place(
        &self,
        check: &FrozenCheck,
        line: &str,
        snapshot: &Snapshot,
        cancel: &CancellationToken,
    ) -> Result<CheckRun, Error> {
        let _span = tracing::debug_span!("check_in_place", id = %check.id).entered();
        let started = SystemTime::now();
        let output = self.sandbox.run(shell(check, line, FIRST_TIMEOUT), &|| cancel.is_cancelled())?;
        self.read(check, snapshot, &output, (self.tracker.root(), started))
    }
}
