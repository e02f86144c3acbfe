//! The background processes that have been started.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_process::Background;

use super::output::readable;
use crate::error::{Result, refused};
use crate::outcome::said;

/// The background processes of one invocation. The first is `p1`.
#[derive(Default)]
pub(crate) struct Processes(Mutex<Vec<Process>>);

pub(super) struct Process {
    pub id: String,
    pub started: Instant,
    pub program: Background,
}

impl Processes {
    /// Gives the ids of those that were still running. Their output can still be read.
    pub fn stop_all(&self) -> Vec<String> {
        let mut processes = self.all();
        let running: Vec<_> = running(&mut processes).collect();
        let ids = running.iter().map(|process| process.id.clone()).collect();
        // Each may take a second to go.
        thread::scope(|scope| running.into_iter().for_each(|process| _ = scope.spawn(|| process.program.stop())));
        ids
    }

    pub fn is_any_running(&self) -> bool {
        running(&mut self.all()).next().is_some()
    }

    pub(super) fn all(&self) -> MutexGuard<'_, Vec<Process>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn running(processes: &mut [Process]) -> impl Iterator<Item = &mut Process> {
    processes.iter_mut().filter_map(|process| process.program.ending().is_none().then_some(process))
}

pub(super) fn find<'p>(processes: &'p mut [Process], id: &str) -> Result<&'p mut Process> {
    let known = match processes.len() {
        0 => "None has been started in this run, and none outlives an earlier one".to_owned(),
        last => format!("The last that was started is p{last}"),
    };
    let wanted = format!("p{}", id.trim().trim_start_matches('p'));
    let found = processes.iter_mut().find(|process| process.id == wanted);
    found.ok_or_else(|| refused(format!("there is no background process `{id}`. {known}")))
}

impl Process {
    /// Its state, then what it has printed since the last report.
    pub fn report(&mut self) -> ToolOutcome {
        let ending = self.program.ending();
        let state = match ending {
            Some(ending) => ending.to_string(),
            None => format!("is running, {} s after its start", self.started.elapsed().as_secs()),
        };
        let has_failed = ending.is_some_and(|ending| ending != jeden_process::Ending::Exited(0));
        let status = if has_failed { ToolStatus::Failed } else { ToolStatus::Ok };
        ToolOutcome { status, ..self.tell(&state) }
    }

    pub fn tell(&mut self, state: &str) -> ToolOutcome {
        match readable(&self.program.take_output()) {
            output if output.is_empty() => said(format!("[{} {state}; no new output]", self.id)),
            output => said(format!("[{} {state}]\n{output}", self.id)),
        }
    }
}
