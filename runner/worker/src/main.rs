//! The `jeden-worker` binary. Temporal schedules a backlog's steps, and `jeden-backlog` takes them.

mod activities;
mod calls;
mod connection;
mod serve;
mod workflow;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use jeden_backlog::temporal::Call;
use jeden_home::OperationError;
use jeden_launch::flags::{self, TASK_QUEUE, WorkFlags};

const CONNECTING: &str = "TLS, the API key and the namespace come from TEMPORAL_* variables and temporal.toml, as for \
                          the temporal command.";

/// Pursues and lands the items of backlogs that run on Temporal
#[derive(Debug, Parser)]
#[command(version, max_term_width = 100, after_help = CONNECTING)]
struct Cli {
    /// The Temporal server [default: TEMPORAL_ADDRESS, else the profile's]
    #[arg(long, value_name = "HOST:PORT")]
    temporal: Option<String>,
    /// The queue to serve
    #[arg(long, value_name = "NAME", default_value = TASK_QUEUE)]
    task_queue: String,
    /// Pursue this many items at once
    #[arg(long, value_name = "N", default_value = "2", value_parser = flags::jobs)]
    jobs: usize,
    /// A clone of the repository, whose installed dependencies the work gets; without one, jeden clones it
    #[arg(long, value_name = "DIR", default_value = ".", value_parser = flags::folder)]
    cwd: PathBuf,
    #[command(flatten)]
    work: WorkFlags,
    /// How `jeden backlog` reaches the server
    #[arg(long, hide = true, value_parser = |text: &str| serde_json::from_str::<Call>(text))]
    call: Option<Call>,
}

impl Cli {
    fn run(self) -> Result<(), OperationError> {
        jeden_launch::diagnostics::start()?;
        let home = jeden_launch::home()?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        let runtime = runtime.map_err(OperationError::machine)?;
        match self.call {
            Some(call) => runtime.block_on(calls::make(call, &home)),
            None => {
                let machine = activities::Machine::new(home, self.cwd, self.work.options())?;
                runtime.block_on(serve::serve(machine, self.temporal, &self.task_queue, self.jobs))
            }
        }
    }
}

fn main() -> ExitCode {
    jeden_launch::serve_as_parser().unwrap_or_else(|| match Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if error.is_usage() { 2 } else { 1 })
        }
    })
}
