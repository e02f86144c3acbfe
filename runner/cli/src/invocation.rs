//! Runs one operation from the command line: progress while it works, then the summary and the exit status.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use anstream::eprintln;
use jeden_contracts::RequestId;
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
use crate::output::outcome::{planned_contract, print_contract};
use crate::output::progress::Progress;
use crate::output::style::{DIM, printable};
use crate::output::summary::SummaryText;
use crate::sharing::ShareFlags;
use crate::signals;

/// What the engine is to do, once it is known who watches and what stops it.
pub trait Work: FnOnce(&dyn Frontend, &CancellationToken) -> Result<Summary, OperationError> {}

impl<F: FnOnce(&dyn Frontend, &CancellationToken) -> Result<Summary, OperationError>> Work for F {}

/// What stdout carries.
#[derive(Debug, Clone, Copy)]
pub enum Outlet {
    /// The summary, with the progress on stderr.
    Summary(Format),
    Events,
}

/// What a run is about.
pub struct Subject {
    pub session: String,
    /// The latest that is worked on.
    pub request: RequestId,
    pub is_a_plan: bool,
}

impl Outlet {
    pub fn of(wants_events: bool, format: Format) -> Self {
        if wants_events { Self::Events } else { Self::Summary(format) }
    }

    pub fn follow(self, runner: &Runner, subject: Subject, flags: &RunFlags, work: impl Work) -> Result<ExitCode> {
        let summary = match self {
            Self::Summary(_) => watch(runner, work)?,
            Self::Events => {
                let cancel = signals::cancel_on_signal()?;
                jeden_serve::events::stream(runner, (&subject.session, subject.request), io::stdout(), |frontend| {
                    work(frontend, &cancel)
                })?
            }
        };
        flags.reports.write(&summary, runner)?;
        // Only a run that was asked for a plan has done its job with one.
        let plan = planned_contract(&summary).filter(|_| subject.is_a_plan);
        match (self, &plan) {
            (Self::Summary(format), Some(contract)) => print_contract(contract, &summary, flags, format)?,
            (Self::Summary(format), None) => SummaryText::of_run(&summary, runner, flags).print(format)?,
            (Self::Events, _) => {}
        }
        Ok(if plan.is_some() { ExitCode::SUCCESS } else { exit_code(summary.completion.status) })
    }
}

/// The open work of an existing session, in its recorded workspace unless `cwd` names another.
pub fn carry_on(
    home: &Home,
    session: Session,
    cwd: Option<&Path>,
    flags: &RunFlags,
    share: &ShareFlags,
    outlet: Outlet,
) -> Result<ExitCode> {
    let job = flags.job(Operation::Continue);
    let (sharing, home) = share.open(home.clone())?;
    let runner = sharing.bind(Runner::prepare(&home, workplace(&session, cwd)?, &job, Some(&session))?);
    let mut session = home.continuable(session, runner.workspace())?;
    let work = session.work();
    let request = work.open_requests().last().or(work.requests.last()).map_or(RequestId(1), |request| request.id);
    let subject = Subject { session: session.id().to_owned(), request, is_a_plan: false };
    outlet.follow(&runner, subject, flags, |frontend, cancel| {
        sharing.pursue(
            (&runner, &mut session, job.operation),
            (frontend, cancel),
            |session, operation, frontend, cancel| runner.run(session, operation, frontend, cancel),
        )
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
    flags.reports.write(&summary, runner)?;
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
