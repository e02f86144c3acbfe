//! Builds a Cargo workspace once, signs copies of its binaries, runs every test against them and keeps the evidence.

mod arguments;
mod cargo;
mod commands;
mod console;
mod doctests;
mod error;
mod evidence;
mod execute;
mod journal;
mod partition;
mod plan;
mod settings;
mod source;
mod stage;

use std::process::ExitCode;

use crate::arguments::{Arguments, Command};
use crate::error::Result;

fn main() -> ExitCode {
    dispatch(Arguments::read()).unwrap_or_else(|error| {
        console::error(&error);
        ExitCode::from(error.exit_code())
    })
}

fn dispatch(arguments: Arguments) -> Result<ExitCode> {
    let manifest = arguments.manifest_path.as_deref();
    match arguments.command.unwrap_or(Command::Run(arguments.run)) {
        Command::Run(options) => commands::run(manifest, &options),
        Command::Verify { run, allowed_signers } => commands::verify(manifest, &run, allowed_signers.as_deref()),
        Command::Compare { before, after } => commands::compare(manifest, &before, &after),
        Command::Prune { keep, older_than } => commands::prune(manifest, keep, older_than),
        Command::Manuals { folder } => commands::manuals(&folder),
    }
}
