//! Runs one operation from the command line: progress while it works, then the summary and the exit status.

use std::path::Path;
use std::process::ExitCode;

use jeden_engine::{Engine, NewRequest, Operation, Runner, Session};

use crate::error::{Result, exit_code};
use crate::flags::RunFlags;
use crate::output::Format;
use crate::output::progress::Progress;
use crate::output::summary::SummaryView;
use crate::{signals, surroundings};

/// A request in a new session.
pub fn start(request: NewRequest, cwd: Option<&Path>, flags: &RunFlags, format: Format) -> Result<ExitCode> {
    let engine = surroundings::engine()?;
    let runner = engine.prepare(&surroundings::workspace(cwd)?, flags.options())?;
    request.validate(&runner.options().grants)?;
    let session = engine.sessions().create(runner.workspace())?;
    run(&runner, session, request.into(), flags, format)
}

/// The open work of an existing session, in its recorded workspace unless `cwd` names another.
pub fn carry_on(
    engine: &Engine,
    session: Session,
    cwd: Option<&Path>,
    flags: &RunFlags,
    format: Format,
) -> Result<ExitCode> {
    let runner = engine.prepare(cwd.unwrap_or(&session.state().cwd), flags.options())?;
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
    let cancel = signals::cancel_on_signal()?;
    let shown = runner.settings().communication.effective();
    let progress = Progress::new(shown, cancel.clone());
    let summary = runner.run(&mut session, operation, &progress, &cancel)?;
    drop(progress);

    SummaryView { summary: &summary, shown, flags }.print(format)?;
    Ok(exit_code(summary.completion.status))
}
