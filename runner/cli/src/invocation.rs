//! Runs one operation from the command line: progress while it works, then the summary and the exit status.

use std::path::Path;
use std::process::ExitCode;

use anstream::eprintln;
use jeden_contracts::completion::Summary;
use jeden_engine::offline::Watcher;
use jeden_engine::{CancellationToken, Engine, EngineError, Frontend, Operation, Runner, Session};

use crate::error::{CliError, Result, exit_code};
use crate::flags::RunFlags;
use crate::output::Format;
use crate::output::progress::Progress;
use crate::output::style::{DIM, printable};
use crate::output::summary::SummaryView;
use crate::signals;

/// What the engine is to do, once it is known who watches and what stops it.
pub trait Work: FnOnce(&dyn Frontend, &CancellationToken) -> Result<Summary, EngineError> {}

impl<F: FnOnce(&dyn Frontend, &CancellationToken) -> Result<Summary, EngineError>> Work for F {}

/// The open work of an existing session, in its recorded workspace unless `cwd` names another.
pub fn carry_on(
    engine: &Engine,
    session: Session,
    cwd: Option<&Path>,
    flags: &RunFlags,
    format: Format,
) -> Result<ExitCode> {
    let runner = engine.prepare(jeden_engine::workplace(&session, cwd)?, flags.options_to_continue(&session))?;
    let session = engine.continuable(session, runner.workspace())?;
    run(&runner, session, Operation::Continue, flags, format)
}

pub fn run(
    runner: &Runner,
    mut session: Session,
    operation: Operation,
    flags: &RunFlags,
    format: Format,
) -> Result<ExitCode> {
    let summary = watch(runner, |progress, cancel| runner.run(&mut session, operation, progress, cancel))?;
    flags.reports.write(&summary, || runner.redactor())?;
    SummaryView::of_run(&summary, runner, flags).print(format)?;
    Ok(exit_code(summary.completion.status))
}

/// Shows the progress of some work, and lets a signal end it.
pub fn watch<T>(
    runner: &Runner,
    work: impl FnOnce(&dyn Frontend, &CancellationToken) -> Result<T, EngineError>,
) -> Result<T> {
    let cancel = signals::cancel_on_signal()?;
    Ok(work(&Progress::new(runner.settings().communication.effective(), cancel.clone()), &cancel)?)
}

/// The same for checks that run with no session. What a signal cut short is no result.
pub fn offline<T>(work: impl FnOnce(Watcher<'_>) -> Result<T, EngineError>) -> Result<T> {
    let cancel = signals::cancel_on_signal()?;
    let outcome = work(Watcher { status: &|status| eprintln!("{DIM}{}{DIM:#}", printable(&status)), cancel: &cancel });
    if cancel.is_cancelled() { Err(CliError::Interrupted) } else { Ok(outcome?) }
}
