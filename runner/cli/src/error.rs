//! Exit statuses, and the errors that end a command without a summary.

use std::io::Write;
use std::process::ExitCode;
use std::{env, io};

use clap::error::{ContextKind, ContextValue};
use jeden_contracts::completion::Status;
use jeden_home::OperationError;
pub use jeden_launch::signals::INTERRUPTED;
use serde::Serialize;

use crate::output::style::{BAD, printable};
use crate::output::{self, Format};

pub type Result<T, E = CliError> = std::result::Result<T, E>;

const FAILED: u8 = 1;
const USAGE: u8 = 2;

pub fn exit_code(status: Status) -> ExitCode {
    ExitCode::from(match status {
        Status::Complete => 0,
        Status::Failed | Status::Idle | Status::Running => FAILED,
        Status::Blocked => 3,
        Status::Paused => 4,
        Status::Cancelled => 5,
        Status::Interrupted => INTERRUPTED,
    })
}

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    /// The call or the configuration is wrong, and nothing was started.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
    #[error("interrupted")]
    Interrupted,
}

/// Shaped so that a script which reads `complete` and `blocker` needs no second case.
#[derive(Serialize)]
struct ErrorRecord<'a> {
    status: Status,
    complete: bool,
    blocker: ErrorBlocker<'a>,
    error: ErrorDetail<'a>,
}

#[derive(Serialize)]
struct ErrorBlocker<'a> {
    operation: &'a str,
    message: &'a str,
}

#[derive(Serialize)]
struct ErrorDetail<'a> {
    code: &'a str,
    message: &'a str,
}

impl CliError {
    pub fn report(&self, format: Format) -> ExitCode {
        // The error may be that the terminal has gone.
        let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}", printable(&self.to_string()));
        if format == Format::Json {
            self.print_record();
        }
        ExitCode::from(match self {
            Self::Usage(_) => USAGE,
            Self::Failed(_) => FAILED,
            Self::Interrupted => INTERRUPTED,
        })
    }

    fn print_record(&self) {
        let (code, status) = match self {
            Self::Usage(_) => ("usage", Status::Failed),
            Self::Failed(_) => ("failed", Status::Failed),
            Self::Interrupted => ("interrupted", Status::Interrupted),
        };
        let message = &self.to_string();
        let (blocker, error) = (ErrorBlocker { operation: code, message }, ErrorDetail { code, message });
        let _ = output::print_json(&ErrorRecord { status, complete: false, blocker, error });
    }
}

/// Prints help, the version, or what is wrong with the arguments.
pub fn report_arguments(error: &clap::Error) -> ExitCode {
    let _ = error.print();
    if !error.use_stderr() {
        return ExitCode::SUCCESS;
    }
    if let Some(objective) = mistaken_objective(error) {
        let command = output::shell_line(["jeden", "pursue", objective]);
        let _ = writeln!(anstream::stderr(), "\nTo have that done: {}", printable(&command));
    }
    // To an agent's Stop hook, 2 would mean "keep working".
    if env::args_os().any(|argument| argument == "--hook") {
        return ExitCode::from(FAILED);
    }
    if env::args_os().any(|argument| argument == "--json") {
        CliError::Usage(error.to_string().trim_start_matches("error: ").trim_end().to_owned()).print_record();
    }
    ExitCode::from(USAGE)
}

/// Words in the place of the command that are no slip in typing one.
fn mistaken_objective(error: &clap::Error) -> Option<&str> {
    let Some(ContextValue::String(words)) = error.get(ContextKind::InvalidSubcommand) else { return None };
    let is_first = env::args_os().nth(1).is_some_and(|first| first == words.as_str());
    (is_first && (words.contains(' ') || error.get(ContextKind::SuggestedSubcommand).is_none())).then_some(words)
}

impl From<OperationError> for CliError {
    fn from(error: OperationError) -> Self {
        if error.is_usage() { Self::Usage(error.to_string()) } else { Self::Failed(error.to_string()) }
    }
}

impl From<jeden_ledger::LedgerError> for CliError {
    fn from(error: jeden_ledger::LedgerError) -> Self {
        OperationError::from(error).into()
    }
}

impl From<jeden_config::Error> for CliError {
    fn from(error: jeden_config::Error) -> Self {
        OperationError::from(error).into()
    }
}

impl From<io::Error> for CliError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
