//! `jeden tools`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_tools::Inventory;

use crate::error::{CliError, Result};
use crate::output::style::{DIM, NAME, one_line};
use crate::output::{self, Format, view};
use crate::{signals, surroundings};

#[derive(Debug, Args)]
pub struct Tools {
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Start the workspace's own MCP servers and custom tools, to list them too
    #[arg(long)]
    allow_command: bool,
}

impl Tools {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let (workspace, cancel) = (surroundings::workspace(self.cwd.as_deref())?, signals::cancel_on_signal()?);
        let inventory = surroundings::home()?.tools(&workspace, self.allow_command, &cancel)?.inventory(&cancel);
        if cancel.is_cancelled() {
            return Err(CliError::Interrupted);
        }
        match format {
            Format::Json => output::print_json(&inventory)?,
            Format::Text => output::print(&table(&inventory))?,
        }
        view::warn(&inventory.problems);
        Ok(ExitCode::SUCCESS)
    }
}

fn table(inventory: &Inventory) -> String {
    let width = inventory.tools.iter().map(|tool| tool.name.len()).max().unwrap_or_default();
    let mut text = String::new();
    for group in inventory.tools.chunk_by(|a, b| a.everyday == b.everyday) {
        text += if group[0].everyday { "Described in every request\n" } else { "\nDescribed when the model asks\n" };
        for tool in group {
            let (name, summary) =
                (one_line(&tool.name, 200), one_line(tool.description.lines().next().unwrap_or(""), 110));
            let _ = writeln!(text, "  {NAME}{name:<width$}{NAME:#}  {DIM}{:<9}{DIM:#}  {summary}", tool.effect);
        }
    }
    text
}
