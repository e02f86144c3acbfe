//! The `jeden` binary: arguments and the terminal. It does not know how a stage works.

mod commands;
mod error;
mod flags;
mod invocation;
mod new_pursuit;
mod one_turn;
mod output;
mod sharing;
mod surroundings;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use jeden_launch::{diagnostics, signals};

use crate::commands::Command;
use crate::output::Format;
use crate::terminal::Terminal;

/// Takes a request to verified completion with nobody watching
#[derive(Debug, Parser)]
#[command(name = "jeden", version, after_help = EXIT_STATUSES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// Print one JSON object on stdout; progress stays on stderr
    #[arg(long, global = true)]
    json: bool,

    #[command(flatten)]
    terminal: Terminal,
}

impl Cli {
    /// Clap takes the terminal's flags before any command.
    fn refuse_misplaced_flags(&self) -> error::Result<()> {
        if self.command.is_some() && self.terminal != Terminal::default() {
            return Err(error::CliError::Usage("a command's flags go after its name".into()));
        }
        Ok(())
    }

    fn run(self, format: Format) -> error::Result<ExitCode> {
        // A fault in the surroundings is left for the command to report.
        if let Ok(home) = surroundings::home() {
            output::view::warn(&jeden_changes::tidy(&home));
        }
        match self.command {
            None => self.terminal.run(format),
            Some(command) => command.run(format, Self::command),
        }
    }
}

const EXIT_STATUSES: &str =
    "Exit status: 0 complete, 1 failed, 2 wrong usage, 3 blocked, 4 paused, 5 cancelled, 130 interrupted";

fn main() -> ExitCode {
    if let Some(status) = jeden_launch::serve_as_parser() {
        return status;
    }
    output::adopt(surroundings::theme);
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return error::report_arguments(&error),
    };
    let format = if cli.json { Format::Json } else { Format::Text };
    let started = cli.refuse_misplaced_flags().and_then(|()| Ok(diagnostics::start()?));
    started.and_then(|()| cli.run(format)).unwrap_or_else(|error| error.report(format))
}
