//! Hands a night to Temporal and follows it. `jeden-worker` makes the calls, so that `jeden` carries no gRPC.

use std::collections::HashMap;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use jeden_home::OperationError;
use jeden_process::Command;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::board::{Backlog, Result};
use crate::place::Address;
use crate::record::Stage;
use crate::report::in_words;
use crate::work::{Listener, News};

const WORKER: &str = "jeden-worker";
const MISSING: &str = "a backlog on Temporal needs jeden-worker, beside jeden or on the PATH. In a checkout of \
                       jeden's source, install it with `cargo install --locked --path runner/worker`";
const NO_WORKER_YET: &str = "no worker has taken an item yet; start one in a clone of the repository, with \
                             `jeden-worker --temporal SERVER` and the grants that the work needs";
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(50);
const WORKERS_ARE_DUE: Duration = Duration::from_secs(20);

/// What `jeden` gives to `jeden-worker --call`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub action: Action,
    pub address: Address,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// Only see that the server answers.
    Connect,
    /// Have the workflow read the records again, and start it if none is running.
    Start,
    /// The same, but start none.
    Notify,
    /// Wait for its end.
    Await,
}

pub struct Server<'b> {
    backlog: &'b Backlog,
    address: Address,
    program: PathBuf,
}

impl<'b> Server<'b> {
    /// `None` for a backlog that runs on this machine.
    pub fn of(backlog: &'b Backlog) -> Result<Option<Self>> {
        let Some(address) = backlog.address()? else { return Ok(None) };
        let beside = backlog.home.parser.as_ref().map(|own| own.with_file_name(WORKER));
        let folders = backlog.home.environment().get("PATH").into_iter().flat_map(std::env::split_paths);
        let program = beside.into_iter().chain(folders.map(|folder| folder.join(WORKER))).find(|path| path.is_file());
        Ok(Some(Self { backlog, address, program: program.ok_or_else(|| OperationError::usage(MISSING))? }))
    }

    /// Tells the workers that the records have changed. A runner on this machine sees that by itself.
    pub fn notify(backlog: &'b Backlog, cancel: &CancellationToken) -> Result<()> {
        Self::of(backlog)?.map_or(Ok(()), |server| server.call(Action::Notify, cancel))
    }

    pub fn call(&self, action: Action, cancel: &CancellationToken) -> Result<()> {
        let call =
            serde_json::to_string(&Call { action, address: self.address.clone() }).map_err(OperationError::machine)?;
        let command = Command::new(&self.program).args(["--call", &call]).envs(self.backlog.home.environment());
        let output = command.run(&|| cancel.is_cancelled()).map_err(OperationError::machine)?;
        let complaint = output.stderr.text().trim().trim_start_matches("error: ").to_owned();
        match output.code() {
            _ if output.success() || cancel.is_cancelled() => Ok(()),
            Some(2) => Err(OperationError::Usage(complaint)),
            _ if complaint.is_empty() => Err(OperationError::Machine(format!("{WORKER} {}", output.ending))),
            _ => Err(OperationError::Machine(complaint)),
        }
    }

    /// Tells of each item's moves until the night is over. Cancelling stops only the telling.
    pub fn follow(&self, listener: Listener<'_>, cancel: &CancellationToken) -> Result<()> {
        let (started, mut told) = (Instant::now(), HashMap::new());
        let (mut next_look, mut has_seen_a_worker) = (started, false);
        thread::scope(|scope| {
            let ending = scope.spawn(|| self.call(Action::Await, cancel));
            while !ending.is_finished() {
                thread::sleep(GLANCE);
                if Instant::now() < next_look {
                    continue;
                }
                match self.tell_news(&mut told, listener) {
                    Ok(has_moved) => has_seen_a_worker |= has_moved,
                    Err(error) => listener("", News::Warning(&error.to_string())),
                }
                if !has_seen_a_worker && started.elapsed() > WORKERS_ARE_DUE {
                    listener("", News::Warning(NO_WORKER_YET));
                }
                next_look = Instant::now() + BETWEEN_LOOKS;
            }
            ending.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Returns whether there is any sign of a worker.
    fn tell_news(&self, told: &mut HashMap<String, String>, listener: Listener<'_>) -> Result<bool> {
        let mut has_moved = false;
        for record in self.backlog.records(&self.backlog.night()?)? {
            let (line, is_busy) = (in_words(&record), matches!(record.stage, Stage::Working | Stage::Landing));
            let before = told.insert(record.item.name.clone(), line.clone());
            if before.map_or(is_busy, |before| before != line) {
                listener(&record.item.name, News::Moved(&line));
                has_moved = true;
            }
        }
        Ok(has_moved)
    }
}
