//! Runs one operation from the command line: progress while it works, then the summary and the exit status.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use jeden_contracts::completion::Summary;
use jeden_engine::{CancellationToken, Engine, EngineError, NewRequest, Operation, RunOptions, Runner, Session};

use crate::error::{Result, exit_code};
use crate::flags::RunFlags;
use crate::output::Format;
use crate::output::progress::Progress;
use crate::output::summary::SummaryView;
use crate::{signals, surroundings};

/// Finds all that can be refused before a session exists.
pub fn prepare(engine: &Engine, request: &NewRequest, cwd: Option<&Path>, options: RunOptions) -> Result<Runner> {
    let runner = engine.prepare(&surroundings::workspace(cwd)?, options)?;
    request.validate(&runner.options().grants)?;
    Ok(runner)
}

/// The open work of an existing session, in its recorded workspace unless `cwd` names another.
pub fn carry_on(
    engine: &Engine,
    session: Session,
    cwd: Option<&Path>,
    flags: &RunFlags,
    format: Format,
) -> Result<ExitCode> {
    flags.reports.covering_errors(|| {
        // Isolated work goes on in its worktree, though the operator names the checkout.
        let origin = session.state().isolation.as_ref().map(|isolation| &isolation.origin);
        let cwd = cwd.filter(|cwd| origin.is_none() || cwd.canonicalize().ok().as_ref() != origin);
        let options = flags.options_for(session.completion().open_requests().map(|request| &request.orders));
        let runner = engine.prepare(cwd.unwrap_or(&session.state().cwd), options)?;
        let session = engine.continuable(session, runner.workspace())?;
        run(&runner, session, Operation::Continue, flags, format)
    })
}

pub fn run(
    runner: &Runner,
    mut session: Session,
    operation: Operation,
    flags: &RunFlags,
    format: Format,
) -> Result<ExitCode> {
    let summary = watch(runner, |progress, cancel| runner.run(&mut session, operation, progress, cancel))?;
    conclude(runner, &summary, flags, format)
}

/// A request in a new session, with its events on stdout.
pub fn stream(request: NewRequest, cwd: Option<&Path>, flags: &RunFlags) -> Result<ExitCode> {
    let engine = surroundings::engine()?;
    let runner = prepare(&engine, &request, cwd, flags.options_for([&request.orders]))?;
    let (mut session, cancel) = (engine.sessions().create(runner.workspace())?, signals::cancel_on_signal()?);
    let summary = jeden_serve::events::stream(&runner, &mut session, request.into(), io::stdout(), &cancel)?;
    flags.reports.write(&summary, || runner.redactor())?;
    Ok(exit_code(summary.completion.status))
}

/// Shows the progress of some work, and lets a signal end it.
pub fn watch(
    runner: &Runner,
    work: impl FnOnce(&Progress, &CancellationToken) -> Result<Summary, EngineError>,
) -> Result<Summary> {
    let cancel = signals::cancel_on_signal()?;
    Ok(work(&Progress::new(runner.settings().communication.effective(), cancel.clone()), &cancel)?)
}

pub fn conclude(runner: &Runner, summary: &Summary, flags: &RunFlags, format: Format) -> Result<ExitCode> {
    flags.reports.write(summary, || runner.redactor())?;
    SummaryView { summary, shown: runner.settings().communication.effective(), flags }.print(format)?;
    Ok(exit_code(summary.completion.status))
}
