//! The ways in which a new pursuit can be run.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use anstream::eprintln;
use jeden_contracts::completion::Summary;
use jeden_contracts::contract::Contract;
use jeden_contracts::job::{NewRequest, Operation};
use jeden_engine::Runner;
use jeden_isolation::{Isolator, Race};

use crate::error::{CliError, Result, exit_code};
use crate::flags::RunFlags;
use crate::invocation::{Work, watch};
use crate::output::style::{BOLD, printable};
use crate::output::summary::SummaryText;
use crate::output::{self, Format, hints};
use crate::{signals, surroundings};

#[derive(Debug, Clone, Copy)]
pub enum PursuitKind {
    InPlace,
    /// Only as far as the frozen contract.
    Plan,
    Isolated,
    /// This many isolated attempts.
    Race(usize),
}

/// What stdout carries.
#[derive(Debug, Clone, Copy)]
pub enum Outlet {
    /// The summary, with the progress on stderr.
    Summary(Format),
    Events,
}

impl PursuitKind {
    pub fn start(self, request: NewRequest, cwd: Option<&Path>, flags: &RunFlags, outlet: Outlet) -> Result<ExitCode> {
        let operation =
            if matches!(self, Self::Plan) { Operation::Plan(request.clone().into()) } else { request.clone().into() };
        let (home, job) = (surroundings::home()?, flags.job(operation));
        let runner = Runner::prepare(&home, &surroundings::workspace(cwd)?, &job, None)?;

        let sessions = home.sessions();
        match self {
            Self::InPlace | Self::Plan => {
                let mut session = sessions.create(runner.workspace())?;
                let id = session.id().to_owned();
                outlet.follow(&runner, &id, flags, |frontend, cancel| {
                    runner.run(&mut session, job.operation, frontend, cancel)
                })
            }
            Self::Isolated => {
                let isolator = Isolator::new(&runner, &request)?;
                let (runner, isolation) = isolator.isolate(None)?;
                let mut session = sessions.create_isolated(runner.workspace(), isolation, None)?;
                let id = session.id().to_owned();
                outlet.follow(&runner, &id, flags, |frontend, cancel| {
                    isolator.run(&runner, &mut session, job.operation, frontend, cancel)
                })
            }
            Self::Race(count) => {
                let race = Race::new(&runner, request, count)?;
                let id = race.first_session().id().to_owned();
                outlet.follow(&runner, &id, flags, |frontend, cancel| race.run(frontend, cancel))
            }
        }
    }
}

impl Outlet {
    fn follow(self, runner: &Runner, session_id: &str, flags: &RunFlags, work: impl Work) -> Result<ExitCode> {
        let summary = match self {
            Self::Summary(_) => watch(runner, work)?,
            Self::Events => {
                let cancel = signals::cancel_on_signal()?;
                jeden_serve::events::stream(runner, session_id, io::stdout(), |frontend| work(frontend, &cancel))?
            }
        };
        flags.reports.write(&summary, || runner.redactor())?;
        let state = &summary.completion;
        let plan = state.requests.last().filter(|_| state.is_only_planned()).and_then(|last| Contract::of(state, last));
        match (self, &plan) {
            (Self::Summary(format), Some(contract)) => print_contract(contract, &summary, flags, format)?,
            (Self::Summary(format), None) => SummaryText::of_run(&summary, runner, flags).print(format)?,
            (Self::Events, _) => {}
        }
        Ok(if plan.is_some() { ExitCode::SUCCESS } else { exit_code(state.status) })
    }
}

fn print_contract(contract: &Contract, summary: &Summary, flags: &RunFlags, format: Format) -> Result<()> {
    match format {
        Format::Json => output::print_json(contract)?,
        Format::Text => {
            let yaml = serde_saphyr::to_string(contract).map_err(|error| CliError::Failed(error.to_string()))?;
            output::print(&printable(&yaml))?;
        }
    }
    let go_on = hints::run_the_plan(&summary.session, flags);
    eprintln!(
        "\nNo work was done. Save and edit this contract for {BOLD}jeden pursue --contract FILE{BOLD:#}, or run it as it is:"
    );
    eprintln!("  {BOLD}{}{BOLD:#}", printable(&go_on));
    Ok(())
}
