//! What `jeden` and `jeden-worker` take from their process: flags, variables and signals. No other crate reads these.

pub mod diagnostics;
mod environment;
pub mod flags;
mod logs;
pub mod news;
pub mod signals;

use std::env;
use std::process::ExitCode;

pub use environment::home;

/// A binary starts itself again to read a document apart from the run. `None` unless this process is such a child.
pub fn serve_as_parser() -> Option<ExitCode> {
    let mut words = env::args_os().skip(1);
    words.next().filter(|word| word == jeden_tools::PARSER_ARGUMENT)?;
    Some(jeden_tools::serve_parser(&words.next().unwrap_or_default().to_string_lossy()))
}
