//! Runs a request's checks under the proof rules. The rules themselves are in `jeden-verifier`.
//!
//! Every command runs in a scratch view, so a check never changes the user's files. Nothing here knows of models or
//! sessions.

mod baseline;
mod company;
mod execute;
mod files;
pub mod hidden_files;
mod lab;
mod memory;
mod network_use;
mod progress;
mod prove;
mod reading;
mod reports;
mod spare_views;
mod surroundings;
mod vet;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use baseline::Trees;
use jeden_contracts::CheckId;
use jeden_contracts::terms::{Check, CheckOrigin, FrozenCheck, Terms};
use jeden_verifier::pinning::{self, BadGlob, EditRights, Reach};
use jeden_verifier::prove::LabError;
use jeden_workspace::{Sandbox, Snapshot, Tracker, View};
pub use progress::Progress;
pub use vet::{Objection, vet_outside, vet_terms};

use crate::files::Files;
use crate::spare_views::SpareViews;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the checks were cancelled")]
    Cancelled,
    #[error("check {0} has no baseline run; amend the request so that it gets one")]
    NoBaseline(CheckId),
    #[error(transparent)]
    Run(LabError),
    #[error(transparent)]
    Glob(#[from] BadGlob),
    #[error(transparent)]
    Workspace(#[from] jeden_workspace::Error),
}

pub struct Prover {
    tracker: Arc<Tracker>,
    sandbox: Arc<Sandbox>,
    /// Apart from each other, so that no build cache carries hidden files to a check whose output the executor reads.
    visible: View,
    hidden: View,
    spare: SpareViews,
    shortcuts: Shortcuts,
    shares_ignored_files: bool,
}

/// The ways in which a proof may save time. By default it takes none.
#[derive(Debug, Clone, Default)]
pub struct Shortcuts {
    pub side_by_side: bool,
    /// Where runs on a base are remembered. The sandbox must mask it.
    pub memory: Option<PathBuf>,
}

impl Prover {
    /// `views` is a folder that the sandbox masks. It is a cache, and is made when a command first runs.
    pub fn new(tracker: Arc<Tracker>, sandbox: Arc<Sandbox>, views: &Path) -> Self {
        let (visible, hidden) = (View::new(views.join("visible")), View::new(views.join("hidden")).secret());
        let (spare, shortcuts) = (SpareViews::new(views), Shortcuts::default());
        Self { tracker, sandbox, visible, hidden, spare, shortcuts, shares_ignored_files: false }
    }

    #[must_use]
    pub fn taking(self, shortcuts: Shortcuts) -> Self {
        Self { shortcuts, ..self }
    }

    /// For bases that are commits, which were given the head's git-ignored files.
    #[must_use]
    pub fn against_commits(self, shares_ignored_files: bool) -> Self {
        Self { shares_ignored_files, ..self }
    }

    /// In words, each way in which a check would fare otherwise in a scratch view than by hand.
    pub fn shortcomings(&self, snapshot: &Snapshot) -> Result<Vec<String>, Error> {
        Ok(self.visible.shortcomings(&self.tracker, &self.sandbox, snapshot)?)
    }

    /// The project's own test command.
    pub fn suggest(&self, snapshot: &Snapshot) -> Option<String> {
        pinning::test_command(&Files::new(&self.tracker, snapshot))
    }

    /// The files of `snapshot` that are pinned for a check, whole or in part.
    pub fn pinned(&self, terms: &Terms, check: &FrozenCheck, snapshot: &Snapshot) -> Result<Vec<String>, Error> {
        let files = Files::new(&self.tracker, snapshot);
        Ok(pinning::pinned(&files, &reach(check, &files), &EditRights::of(terms)?))
    }
}

fn reach(check: &FrozenCheck, files: &Files<'_>) -> Reach {
    match &check.check {
        Check::Command { command } => {
            let from_root = command.replace(&format!("{}/", files.root().display()), "./");
            Reach::of(&from_root, check.origin == CheckOrigin::Operator, files)
        }
        Check::File { .. } | Check::Absent { .. } => Reach::default(),
    }
}
