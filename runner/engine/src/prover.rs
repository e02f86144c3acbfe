//! Runs a request's checks in a scratch view, and judges them by their exit status.

use std::path::Path;
use std::sync::Arc;

use jeden_contracts::CheckId;
use jeden_contracts::proof::{Baseline, CheckResult, CheckRun, Proof, Refusal};
use jeden_contracts::terms::{Check, FrozenCheck, Terms};
use jeden_process::Command;
use jeden_workspace::{Error, Sandbox, Snapshot, Tracker, View};
use tokio_util::sync::CancellationToken;

const COMMAND_NOT_FOUND: i32 = 127;

pub struct Prover {
    tracker: Arc<Tracker>,
    sandbox: Arc<Sandbox>,
    view: View,
}

pub struct Objection {
    pub cause: String,
}

impl Prover {
    pub fn new(tracker: Arc<Tracker>, sandbox: Arc<Sandbox>, views: &Path) -> Self {
        Self { tracker, sandbox, view: View::new(views.join("visible")) }
    }

    pub fn baseline(
        &self,
        terms: &Terms,
        tree: &Snapshot,
        earlier: &[CheckRun],
        progress: &mut dyn FnMut(String),
        cancel: &CancellationToken,
    ) -> Result<Baseline, Error> {
        let mut runs = earlier.to_vec();
        for check in terms.checks.iter().filter(|check| earlier.iter().all(|run| run.check != check.id)) {
            progress(format!("baseline of {}", check.check));
            runs.push(self.run(check, tree, cancel)?);
        }
        Ok(Baseline { snapshot: tree.id(), runs })
    }

    pub fn vet(&self, terms: &Terms, baseline: &Baseline) -> Result<(), Objection> {
        let not_found =
            |id| baseline.runs.iter().any(|run| run.check == id && run.exit_code == Some(COMMAND_NOT_FOUND));
        match terms.checks.iter().find(|check| not_found(check.id)) {
            Some(check) => Err(Objection { cause: format!("the check {} cannot start", check.check) }),
            None => Ok(()),
        }
    }

    pub fn judge(
        &self,
        terms: &Terms,
        baseline: &Baseline,
        tree: &Snapshot,
        _last_failed: Option<CheckId>,
        progress: &mut dyn FnMut(String),
        cancel: &CancellationToken,
    ) -> Result<Proof, Error> {
        let mut results = Vec::new();
        for check in &terms.checks {
            progress(format!("checking {}", check.check));
            let run = self.run(check, tree, cancel)?;
            let refusal = (!run.succeeded)
                .then(|| Refusal { cause: format!("the check {} fails", check.check), lifted_by: Vec::new() });
            let turned_green =
                run.succeeded && baseline.runs.iter().any(|before| before.check == check.id && before.is_red());
            results.push(CheckResult { run, refusal, turned_green });
        }
        Ok(Proof {
            tree: tree.id(),
            results,
            refusals: vec![],
            findings: vec![],
            exceptions: vec![],
            changed_pins: vec![],
        })
    }

    fn run(&self, check: &FrozenCheck, tree: &Snapshot, cancel: &CancellationToken) -> Result<CheckRun, Error> {
        let mut run = CheckRun {
            check: check.id,
            succeeded: false,
            exit_code: None,
            duration_ms: 0,
            output: String::new(),
            census: None,
        };
        match &check.check {
            Check::Absent { absent } => run.succeeded = tree.get(Path::new(absent)).is_none(),
            Check::File { file, contains } => {
                let bytes = tree.get(Path::new(file)).map(|entry| self.tracker.read(entry)).transpose()?;
                run.succeeded = bytes.is_some_and(|bytes| {
                    String::from_utf8_lossy(&bytes).contains(contains.as_deref().unwrap_or_default())
                });
            }
            Check::Command { command } => {
                let command = Command::shell(command).merge_stderr();
                let output = self.view.run(&self.tracker, &self.sandbox, tree, command, &|| cancel.is_cancelled())?;
                (run.succeeded, run.exit_code, run.output) = (output.success(), output.code(), output.stdout.text());
                run.duration_ms = output.duration.as_millis() as u64;
            }
        }
        Ok(run)
    }
}
