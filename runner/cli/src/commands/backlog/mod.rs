//! `jeden backlog`

mod night;
mod run;
mod steer;
mod text;

use std::process::ExitCode;

use clap::Subcommand;

use crate::error::Result;
use crate::output::Format;

#[derive(Debug, Subcommand)]
pub enum Backlog {
    /// Pursue every item, and land each that is proved on the tip of the branch
    Run(Box<run::Run>),
    /// Show where each item stands, and the command that takes it further
    Status(steer::Status),
    /// Stop items, so that they cannot land
    Cancel(steer::Cancel),
    /// Give items that have stopped another go; grants must be given anew
    Retry(Box<steer::Retry>),
}

impl Backlog {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        match self {
            Self::Run(command) => command.run(format),
            Self::Status(command) => command.run(format),
            Self::Cancel(command) => command.run(format),
            Self::Retry(command) => command.run(format),
        }
    }
}
