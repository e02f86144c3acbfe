//! Steps of other sessions that ran in the same folder at the same time as a session's own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jeden_contracts::transcript::Step;
use jeden_home::{Home, OperationError};
use jeden_ledger::{LastSign, Session};
use jiff::SignedDuration;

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
        let recorded = session.projection().periods.iter().flat_map(|period| period.steps());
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

pub fn rivals(home: &Home, session: &Session) -> Result<Vec<Rival>, OperationError> {
    let own = Rival::all_of(session);
    let Some(began) = own.iter().map(|own| own.step.from - AFTERMATH).min() else { return Ok(Vec::new()) };
    let mut rivals = Vec::new();
    for id in home.sessions().ids()?.into_iter().filter(|id| id != session.id()) {
        if home.sessions().last_used(&id).is_ok_and(|used| used >= began || home.sessions().is_in_step(&id))
            && home.sessions().state(&id).is_ok_and(|other| share_files(&other.cwd, &session.state().cwd))
            && let Ok(other) = home.sessions().open_exactly(&id)
        {
            let is_at_the_same_time = |rival: &Rival| own.iter().any(|own| own.step.overlaps(&rival.step));
            rivals.extend(Rival::all_of(&other).into_iter().filter(is_at_the_same_time));
        }
    }
    Ok(rivals)
}
