//! Runs one operation from the command line: progress while it works, then the summary and the exit status.

use std::path::Path;
use std::process::ExitCode;

use anstream::eprintln;
use jeden_contracts::completion::Summary;
use jeden_contracts::job::Operation;
use jeden_engine::{CancellationToken, Frontend, Runner};
use jeden_home::sessions::workplace;
use jeden_home::{Home, OperationError};
use jeden_judging::Watcher;
use jeden_ledger::Session;

use crate::error::{CliError, Result, exit_code};
use crate::flags::RunFlags;
use crate::output::Format;
use crate::output::progress::Progress;
use crate::output::style::{DIM, printable};
use crate::output::summary::SummaryText;
use crate::signals;

/// What the engine is to do, once it is known who watches and what stops it.
pub trait Work: FnOnce(&dyn Frontend, &CancellationToken) -> Result<Summary, OperationError> {}

impl<F: FnOnce(&dyn Frontend, &CancellationToken) -> Result<Summary, OperationError>> Work for F {}

/// The open work of an existing session, in its recorded workspace unless `cwd` names another.
pub fn carry_on(
    home: &Home,
    session: Session,
    cwd: Option<&Path>,
    flags: &RunFlags,
    format: Format,
) -> Result<ExitCode> {
    let job = flags.job(Operation::Continue);
    let runner = Runner::prepare(home, workplace(&session, cwd)?, &job, Some(&session))?;
    let session = home.continuable(session, runner.workspace())?;
    run(&runner, session, job.operation, flags, format)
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
    SummaryText::of_run(&summary, runner, flags).print(format)?;
    Ok(exit_code(summary.completion.status))
}

/// Shows the progress of some work, and lets a signal end it.
pub fn watch<T>(
    runner: &Runner,
    work: impl FnOnce(&dyn Frontend, &CancellationToken) -> Result<T, OperationError>,
) -> Result<T> {
    let cancel = signals::cancel_on_signal()?;
    Ok(work(&Progress::new(runner.settings().communication.effective(), cancel.clone()), &cancel)?)
}

/// The same for checks that run with no session. What a signal cut short is no result.
pub fn offline<T>(work: impl FnOnce(Watcher<'_>) -> Result<T, OperationError>) -> Result<T> {
    let cancel = signals::cancel_on_signal()?;
    let outcome = work(Watcher { status: &|status| eprintln!("{DIM}{}{DIM:#}", printable(&status)), cancel: &cancel });
    if cancel.is_cancelled() { Err(CliError::Interrupted) } else { Ok(outcome?) }
}
