//! Steps of other sessions that ran in the same folder at the same time as a session's own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jeden_contracts::transcript::Step;
use jeden_ledger::{LastSign, Session};
use jiff::SignedDuration;

use crate::{Engine, EngineError};

/// How long a command may outlive the last beat of its step.
const AFTERMATH: SignedDuration = SignedDuration::from_secs(5);

pub struct Rival {
    pub session: String,
    step: Step,
    /// Absolute. `None` for a step that never ended, which may have touched anything.
    paths: Option<HashSet<PathBuf>>,
}

impl Rival {
    /// The steps of a session.
    pub fn all_of(session: &Session) -> Vec<Self> {
        let rival = |step, paths| Self { session: session.id().to_owned(), step, paths };
        let absolute = |paths: &[String]| paths.iter().map(|path| session.state().cwd.join(path)).collect();
        let recorded = session.projection().stints.iter().flat_map(|stint| stint.steps());
        let mut steps: Vec<_> = recorded.map(|(step, paths)| rival(step.clone(), Some(absolute(paths)))).collect();
        if let LastSign::InStep(step) = session.last_sign() {
            steps.push(rival(Step { until: step.until + AFTERMATH, ..step }, None));
        }
        steps
    }

    /// Whether this may have written what `step` saw change.
    pub fn contests(&self, step: &Step, path: &Path) -> bool {
        self.step.overlaps(step) && self.paths.as_ref().is_none_or(|paths| paths.contains(path))
    }

    pub fn into_step(self) -> Step {
        self.step
    }
}

pub fn share_files(one: &Path, other: &Path) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

impl Engine {
    pub(super) fn rivals(&self, session: &Session) -> Result<Vec<Rival>, EngineError> {
        let own = Rival::all_of(session);
        let Some(began) = own.iter().map(|own| own.step.from - AFTERMATH).min() else { return Ok(Vec::new()) };
        let mut rivals = Vec::new();
        for id in self.sessions().ids()?.into_iter().filter(|id| id != session.id()) {
            if self.sessions().last_used(&id).is_ok_and(|used| used >= began || self.sessions().is_in_step(&id))
                && self.sessions().state(&id).is_ok_and(|other| share_files(&other.cwd, &session.state().cwd))
                && let Ok(other) = self.sessions().open_exactly(&id)
            {
                let is_at_the_same_time = |rival: &Rival| own.iter().any(|own| own.step.overlaps(&rival.step));
                rivals.extend(Rival::all_of(&other).into_iter().filter(is_at_the_same_time));
            }
        }
        Ok(rivals)
    }
}
