//! What pruning keeps in mind of each session. The session itself is not held open.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jeden_contracts::completion::Status;
use jeden_contracts::transcript::Step;
use jeden_home::Home;
use jeden_ledger::transcript::Head;
use jeden_ledger::{Lease, LedgerError, Session, checkout_of, pruning};
use jeden_workspace::Repack;
use jiff::{SignedDuration, Timestamp};
use walkdir::WalkDir;

use super::request::{Protection, PruneOptions};
use crate::rivals::Rival;

/// A session that has no request yet may be about to get one.
const TIME_TO_BEGIN: SignedDuration = SignedDuration::from_hours(1);

pub struct Candidate {
    pub id: String,
    pub store: PathBuf,
    pub cwd: PathBuf,
    pub checkout: PathBuf,
    /// If it still stands.
    pub worktree: Option<PathBuf>,
    /// The folder that was made for the worktree.
    pub stage: Option<PathBuf>,
    pub status: Status,
    pub last_used: Timestamp,
    pub steps: Vec<Step>,
    pub receipts: Vec<PathBuf>,
    /// All but its share of the workspace's pack.
    pub own_bytes: u64,
    pub is_in_scope: bool,
    pub is_due: bool,
    pub protection: Option<Protection>,
    head: Head,
}

impl Candidate {
    pub fn examine(home: &Home, id: &str, options: &PruneOptions) -> Result<Self, LedgerError> {
        let session = home.sessions().open_exactly(id)?;
        let (state, last_used) = (session.state(), home.sessions().last_used(id)?);
        let age = Timestamp::now().duration_since(last_used);
        let is_in_scope = options.covers(state);
        let worktree =
            state.isolation.as_ref().map(|isolation| isolation.worktree.clone()).filter(|path| path.exists());
        let is_signature = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "sig");
        let shared_bytes = size_of(&Repack::shared_pack(&session.store_path()));
        Ok(Self {
            id: id.to_owned(),
            store: session.store_path(),
            cwd: state.cwd.clone(),
            checkout: checkout_of(state).to_owned(),
            status: session.work().status,
            last_used,
            steps: Rival::all_of(&session).into_iter().map(Rival::into_step).collect(),
            receipts: pruning::receipts_of(session.path()).into_iter().filter(|path| !is_signature(path)).collect(),
            own_bytes: size_of(session.path()).saturating_sub(shared_bytes),
            stage: state.isolation.as_ref().map(|isolation| isolation.folder().to_owned()),
            worktree,
            is_in_scope,
            is_due: is_in_scope && options.older_than.is_some_and(|limit| age.unsigned_abs() >= limit),
            protection: protection(&session, age, options),
            head: session.head(),
        })
    }

    pub fn is_leaving(&self) -> bool {
        self.is_due && self.protection.is_none()
    }

    /// The session and the right to change it, unless somebody has used it since it was examined.
    pub fn seize(&self, home: &Home) -> Option<(Session, Lease)> {
        let mut session = home.sessions().open_exactly(&self.id).ok()?;
        let lease = session.lease().ok()?;
        (session.head() == self.head && !session.has_pending()).then_some((session, lease))
    }
}

fn protection(session: &Session, age: SignedDuration, options: &PruneOptions) -> Option<Protection> {
    let state = session.work();
    let is_finished = match state.status {
        Status::Idle if age < TIME_TO_BEGIN => return Some(Protection::InUse),
        Status::Idle | Status::Cancelled => true,
        // A receipt that a kill prevented can still be written.
        Status::Complete => state.receipt.is_some(),
        _ => false,
    };
    if session.is_running() || session.has_pending() {
        return Some(Protection::InUse);
    }
    (!is_finished && !options.takes_open_work).then_some(Protection::Open)
}

/// The room that a file or a folder takes on the disk.
pub fn size_of(path: &Path) -> u64 {
    WalkDir::new(path).into_iter().flatten().filter_map(|item| item.metadata().ok()).map(|it| it.blocks() * 512).sum()
}
