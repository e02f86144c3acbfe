//! Checks that are run with no model and no session: before a pursuit, and against its receipt.

mod rerun;
mod survey;
mod verify;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeden_contracts::proof::{Baseline, CheckRun, Proof};
use jeden_contracts::terms::Terms;
use jeden_proof::{Progress, Prover};
use jeden_workspace::{Policy, Sandbox, Snapshot, TemporaryFolder, Tracker};
pub use rerun::{Rerun, RerunMethod};
pub use survey::{CheckSurvey, Survey, SurveyOptions, survey};
use tokio_util::sync::CancellationToken;
pub use verify::{Verification, VerifyOptions, verify};

use crate::{Confinement, Engine, EngineError, confinement, grace, runner};

/// Whom an offline command reports to, and what stops it.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    pub status: &'a dyn Fn(String),
    pub cancel: &'a CancellationToken,
}

/// A store and views that last for one command.
pub(crate) struct Scratch {
    pub tracker: Arc<Tracker>,
    pub sandbox: Arc<Sandbox>,
    pub prover: Prover,
    /// What may lie in the workspace without being a part of it.
    pub excluded: Vec<PathBuf>,
    _folder: TemporaryFolder,
}

impl Scratch {
    fn new(
        engine: &Engine,
        workspace: &Path,
        excluded: Vec<PathBuf>,
        watcher: Watcher<'_>,
    ) -> Result<Self, EngineError> {
        let settings = engine.sources(workspace).load()?.settings;
        let mut policy = runner::sandbox_policy(engine, workspace, &settings, &Confinement::default(), Vec::new());
        policy.ceiling = confinement::ceiling(engine.environment())?;
        confinement::vet(policy.clone(), settings.sandbox.require)?;
        Self::under(engine, policy, excluded, watcher)
    }

    pub fn under(
        engine: &Engine,
        mut policy: Policy,
        mut excluded: Vec<PathBuf>,
        watcher: Watcher<'_>,
    ) -> Result<Self, EngineError> {
        let folder = TemporaryFolder::new(&engine.temporary_folder())?;
        policy.masked.extend(engine.record_paths());
        policy.masked.push(folder.path().to_owned());
        excluded.extend_from_slice(&policy.masked);
        let tracker = Tracker::open(&policy.workspace, folder.path().join("store")).map_err(EngineError::machine)?;
        let tracker = Arc::new(tracker.excluding(&excluded).cancelled_by(grace::is_over(watcher.cancel)));
        let sandbox = Arc::new(Sandbox::new(policy));
        let prover = Prover::new(tracker.clone(), sandbox.clone(), &folder.path().join("views")).against_commits(true);
        Ok(Self { tracker, sandbox, prover, excluded, _folder: folder })
    }

    fn run(&self, terms: &Terms, tree: &Snapshot, watcher: Watcher<'_>) -> Result<Vec<CheckRun>, EngineError> {
        let mut progress = |progress: Progress<'_>| (watcher.status)(format!("running {}", progress.check.check));
        let baseline = self.prover.baseline(terms, tree, &[], &mut progress, watcher.cancel);
        Ok(baseline.map_err(EngineError::machine)?.runs)
    }

    pub fn baseline(&self, terms: &Terms, base: &Snapshot, watcher: Watcher<'_>) -> Result<Baseline, EngineError> {
        let mut progress = |progress: Progress<'_>| (watcher.status)(progress.to_string());
        self.prover.baseline(terms, base, &[], &mut progress, watcher.cancel).map_err(EngineError::machine)
    }

    pub fn prove(
        &self,
        terms: &Terms,
        baseline: &Baseline,
        head: &Snapshot,
        watcher: Watcher<'_>,
    ) -> Result<Proof, EngineError> {
        let mut progress = |progress: Progress<'_>| (watcher.status)(progress.to_string());
        self.prover.prove(terms, baseline, head, None, &mut progress, watcher.cancel).map_err(EngineError::machine)
    }
}
