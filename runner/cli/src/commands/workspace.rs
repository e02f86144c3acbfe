//! `jeden workspace`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Subcommand;
use jeden_commands::slash::View;
use jeden_home::Home;

use crate::error::Result;
use crate::output::{Format, view};
use crate::surroundings;

#[derive(Debug, Subcommand)]
pub enum Workspace {
    /// Validate a folder and count its sessions, without writing anything
    Discover {
        #[arg(default_value = ".")]
        path: PathBuf,
    },
    /// Make a folder the default workspace; only its path is stored
    Adopt { path: PathBuf },
    /// Show the adopted workspace
    Status,
}

impl Workspace {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let (home, here) = (surroundings::home()?, Home::workspace(Path::new("."))?);
        let report = match self {
            Self::Discover { path } => home.discover_workspace(&here, &path)?,
            Self::Adopt { path } => home.adopt_workspace(&here, &path)?,
            Self::Status => home.workspace_status()?,
        };
        view::print(&View::Workspace(report), format)
    }
}
