//! One module for each command.

mod pursue;
mod run;
mod todo;

use std::process::ExitCode;

use clap::Subcommand;

use crate::error::Result;
use crate::output::Format;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Work on an objective, unattended, until it is verified
    Pursue(pursue::Pursue),
    /// Answer one prompt, under the task contract and with a delivery report
    Run(run::Run),
    /// List, continue and steer retained work
    #[command(subcommand)]
    Todo(todo::Todo),
}

impl Command {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        match self {
            Self::Pursue(command) => command.run(format),
            Self::Run(command) => command.run(format),
            Self::Todo(command) => command.run(format),
        }
    }
}
