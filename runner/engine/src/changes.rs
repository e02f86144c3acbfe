//! What a session changed in its workspace, and putting that back. Neither needs an endpoint.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jeden_config::Settings;
use jeden_contracts::transcript::Record;
use jeden_ledger::Session;
use jeden_workspace::{Applied, Change, Entry, Obstacle, Tracker, diff, path_in_repository};

use crate::runner::sandbox_policy;
use crate::{Confinement, Engine, EngineError, operator, workplace};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

pub struct SessionChanges {
    tracker: Tracker,
    pub list: Vec<Change>,
    /// Files that somebody else changed between two invocations that both changed them.
    shared: Vec<PathBuf>,
    /// The workspace, from the root of its repository.
    prefix: PathBuf,
}

impl Engine {
    /// What the session's invocations changed. Edits made before, between or after them are not its own.
    pub fn changes(&self, session: &Session) -> Result<SessionChanges, EngineError> {
        let tracker = self.tracker(session)?;
        let mut sides: BTreeMap<PathBuf, (Option<Entry>, Option<Entry>)> = BTreeMap::new();
        let mut shared = Vec::new();
        for stint in &session.projection().stints {
            // A stint without an end is still going on, or its process died.
            let left = stint.left.map_or_else(|| tracker.snapshot(), |id| tracker.load(id))?;
            for Change { path, old, new, .. } in diff(&tracker.load(stint.found)?, &left) {
                let (first, last) = sides.entry(path.clone()).or_insert_with(|| (old.clone(), old.clone()));
                if !Entry::alike(old.as_ref(), last.as_ref()) && !Entry::alike(old.as_ref(), first.as_ref()) {
                    shared.push(path);
                }
                *last = new;
            }
        }
        let list = sides.values().filter_map(|(old, new)| Change::between(old.as_ref(), new.as_ref())).collect();
        let policy = sandbox_policy(self, &session.state().cwd, &Settings::default(), &Confinement::default(), vec![]);
        Ok(SessionChanges { tracker, list, shared, prefix: path_in_repository(&policy).unwrap_or_default() })
    }

    /// Puts the session's files back as they were before it, or as it left them. Undone work is no longer complete.
    pub fn restore(&self, session: &mut Session, direction: Direction) -> Result<Applied, EngineError> {
        crate::proving::refuse_if_only_proved(session, "undone")?;
        let _lease = session.lease()?;
        if session.projection().is_at_work() {
            // Otherwise the undoing itself would count as the session's work, and could not be taken back.
            let snapshot = self.tracker(session)?.snapshot()?.id();
            session.append(Record::WorkspaceLeft { snapshot })?;
        }
        let SessionChanges { tracker, list, shared, .. } = self.changes(session)?;
        let (shared, own): (Vec<_>, Vec<_>) = list.into_iter().partition(|change| shared.contains(&change.path));
        let aim = |change: Change| match direction {
            Direction::Undo => Change::between(change.new.as_ref(), change.old.as_ref()),
            Direction::Redo => Some(change),
        };
        let mut applied = tracker.apply(own.into_iter().filter_map(aim).collect())?;
        applied.refused.extend(shared.into_iter().map(|change| (change.path, Obstacle::Changed)));
        if direction == Direction::Undo && !(applied.made.is_empty() && applied.needless.is_empty()) {
            operator::disown(session, "its changes were undone")?;
        }
        Ok(applied)
    }

    fn tracker(&self, session: &Session) -> Result<Tracker, EngineError> {
        Ok(Tracker::open(workplace(session, None)?, session.store_path())?
            .excluding(self.masked_paths(session.completion())))
    }
}

impl SessionChanges {
    /// One file's diff, in the form that `git apply` reads. Git passes over a path that does not start at its root.
    pub fn patch(&self, change: &Change) -> Result<Vec<u8>, EngineError> {
        Ok(self.tracker.patch(&Change { path: self.prefix.join(&change.path), ..change.clone() })?)
    }
}
