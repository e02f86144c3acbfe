//! The work that the page has continued. No request waits for it: a browser keeps only six connections to one server.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use jeden_contracts::event::Event;
use jeden_contracts::job::Operation;
use jeden_engine::{CancellationToken, Frontend, Runner};
use jeden_ledger::Session;

use crate::locked;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum RunState {
    #[default]
    None,
    /// From the call on, which is before the run has its lease.
    Going,
    /// It ended without a summary, so the session may not say why.
    Failed(String),
}

impl RunState {
    pub fn fault(self) -> Option<String> {
        if let Self::Failed(why) = self { Some(why) } else { None }
    }
}

#[derive(Clone, Default)]
pub struct Runs(Arc<Mutex<HashMap<String, RunState>>>);

/// The page follows the ledger, not events, so that it shows the runs of other processes alike.
pub struct Unwatched;

impl Frontend for Unwatched {
    fn event(&self, _: Event) {}
}

impl Runs {
    pub fn state(&self, id: &str) -> RunState {
        locked(&self.0).get(id).cloned().unwrap_or_default()
    }

    /// Does nothing if the session runs already. The server waits for the work before it exits.
    pub fn start(&self, runner: Runner, mut session: Session, stop: &CancellationToken) {
        let id = session.id().to_owned();
        if session.is_running() || locked(&self.0).insert(id.clone(), RunState::Going) == Some(RunState::Going) {
            return;
        }
        let (runs, stop) = (self.clone(), stop.clone());
        tokio::task::spawn_blocking(move || {
            let work = AssertUnwindSafe(|| runner.run(&mut session, Operation::Continue, &Unwatched, &stop));
            let ending = match panic::catch_unwind(work) {
                Ok(Ok(_)) => RunState::None,
                Ok(Err(error)) => RunState::Failed(error.to_string()),
                Err(_) => RunState::Failed("jeden crashed, and its stderr says where".to_owned()),
            };
            locked(&runs.0).insert(id, ending);
        });
    }
}
