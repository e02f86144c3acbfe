//! Checks that are run with no model and no session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeden_contracts::job::Confinement;
use jeden_contracts::proof::{Baseline, CheckRun, Proof};
use jeden_contracts::terms::Terms;
use jeden_home::{Home, OperationError, grace, sandbox};
use jeden_proof::{Progress, Prover, Trees};
use jeden_workspace::{Policy, Sandbox, Snapshot, TemporaryFolder, Tracker};
use tokio_util::sync::CancellationToken;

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
    pub fn new(
        home: &Home,
        workspace: &Path,
        excluded: Vec<PathBuf>,
        watcher: Watcher<'_>,
    ) -> Result<Self, OperationError> {
        let settings = home.sources(workspace).load()?.settings;
        let mut policy = sandbox::policy(home, workspace, &settings.sandbox, &Confinement::default(), Vec::new());
        policy.ceiling = sandbox::ceiling(home)?;
        sandbox::vet(policy.clone(), settings.sandbox.require)?;
        Self::under(home, policy, excluded, watcher)
    }

    pub fn under(
        home: &Home,
        mut policy: Policy,
        mut excluded: Vec<PathBuf>,
        watcher: Watcher<'_>,
    ) -> Result<Self, OperationError> {
        let folder = TemporaryFolder::new(&home.temporary_folder())?;
        policy.masked.extend(home.record_paths());
        policy.masked.push(folder.path().to_owned());
        excluded.extend_from_slice(&policy.masked);
        let tracker = Tracker::open(&policy.workspace, folder.path().join("store")).map_err(OperationError::machine)?;
        let tracker = Arc::new(tracker.excluding(&excluded).cancelled_by(grace::is_over(watcher.cancel)));
        let sandbox = Arc::new(Sandbox::new(policy));
        let prover = Prover::new(tracker.clone(), sandbox.clone(), &folder.path().join("views")).against_commits(true);
        Ok(Self { tracker, sandbox, prover, excluded, _folder: folder })
    }

    pub fn run(&self, terms: &Terms, tree: &Snapshot, watcher: Watcher<'_>) -> Result<Vec<CheckRun>, OperationError> {
        let mut progress = |progress: Progress<'_>| (watcher.status)(format!("running {}", progress.check.check));
        self.prover.run_all(terms, tree, &mut progress, watcher.cancel).map_err(OperationError::machine)
    }

    pub fn baseline(&self, terms: &Terms, trees: Trees<'_>, watcher: Watcher<'_>) -> Result<Baseline, OperationError> {
        let mut progress = |progress: Progress<'_>| (watcher.status)(progress.to_string());
        self.prover.baseline(terms, trees, &[], &mut progress, watcher.cancel).map_err(OperationError::machine)
    }

    pub fn prove(
        &self,
        terms: &Terms,
        baseline: &Baseline,
        head: &Snapshot,
        watcher: Watcher<'_>,
    ) -> Result<Proof, OperationError> {
        let mut progress = |progress: Progress<'_>| (watcher.status)(progress.to_string());
        self.prover.prove(terms, baseline, head, None, &mut progress, watcher.cancel).map_err(OperationError::machine)
    }
}
