//! Checks that are run with no model and no session: before a pursuit, and against its receipt.

mod survey;
mod verify;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeden_contracts::proof::CheckRun;
use jeden_contracts::terms::Terms;
use jeden_proof::Prover;
use jeden_workspace::{Sandbox, Snapshot, Tracker};
pub use survey::{CheckSurvey, Survey, SurveyOptions, survey};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
pub use verify::{Rerun, Verification, VerifyOptions, verify};

use crate::{Confinement, Engine, EngineError, confinement, runner};

/// Whom an offline command reports to, and what stops it.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    pub status: &'a dyn Fn(String),
    pub cancel: &'a CancellationToken,
}

/// A store and views that last for one command.
struct Scratch {
    tracker: Arc<Tracker>,
    sandbox: Arc<Sandbox>,
    prover: Prover,
    folder: TempDir,
}

impl Scratch {
    fn new(engine: &Engine, workspace: &Path, mut excluded: Vec<PathBuf>) -> Result<Self, EngineError> {
        let settings = engine.sources(workspace).load()?.settings;
        let folder = tempfile::Builder::new().prefix("jeden-").tempdir().map_err(EngineError::machine)?;
        let mut masked = engine.record_paths();
        masked.push(folder.path().canonicalize().map_err(EngineError::machine)?);
        excluded.extend(masked.clone());
        let tracker = Tracker::open(workspace, folder.path().join("store")).map_err(EngineError::machine)?;
        let tracker = Arc::new(tracker.excluding(excluded));
        let mut policy = runner::sandbox_policy(engine, workspace, &settings, &Confinement::default(), masked);
        policy.ceiling = confinement::ceiling(engine.environment())?;
        confinement::vet(policy.clone(), settings.sandbox.require)?;
        let sandbox = Arc::new(Sandbox::new(policy));
        let prover = Prover::new(tracker.clone(), sandbox.clone(), &folder.path().join("views"));
        Ok(Self { tracker, sandbox, prover, folder })
    }

    fn run(&self, terms: &Terms, tree: &Snapshot, watcher: Watcher<'_>) -> Result<Vec<CheckRun>, EngineError> {
        let mut progress =
            |progress: jeden_proof::Progress<'_>| (watcher.status)(format!("running {}", progress.check.check));
        let baseline = self.prover.baseline(terms, tree, &[], &mut progress, watcher.cancel);
        Ok(baseline.map_err(EngineError::machine)?.runs)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A view may hold read-only folders, which `TempDir` cannot remove.
        let _ = jeden_workspace::remove_all(self.folder.path());
    }
}
