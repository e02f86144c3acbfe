//! One module for each command.

mod config;
mod pursue;
mod resume;
mod run;
mod sessions;
mod todo;
mod turn;
mod workspace;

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
    /// Continue a session in a child of it; grants must be given anew
    Resume(resume::Resume),
    #[command(flatten)]
    Records(sessions::Records),
    /// Show and change settings
    Config(config::Config),
    /// Choose the default workspace
    #[command(subcommand)]
    Workspace(workspace::Workspace),
}

impl Command {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        match self {
            Self::Pursue(command) => command.run(format),
            Self::Run(command) => command.run(format),
            Self::Todo(command) => command.run(format),
            Self::Resume(command) => command.run(format),
            Self::Records(command) => command.run(format),
            Self::Config(command) => command.run(format),
            Self::Workspace(command) => command.run(format),
        }
    }
}
