//! The ways in which a new pursuit can be run.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use anstream::eprintln;
use jeden_contracts::completion::Summary;
use jeden_contracts::contract::Contract;
use jeden_contracts::rules::Requirement;
use jeden_contracts::terms::Orders;
use jeden_engine::{NewRequest, Operation, RunOptions, Runner};

use crate::error::{CliError, Result, exit_code};
use crate::flags::RunFlags;
use crate::invocation::{Work, watch};
use crate::output::style::{BOLD, printable};
use crate::output::summary::SummaryView;
use crate::output::{self, Format, hints};
use crate::{signals, surroundings};

#[derive(Debug, Clone, Copy)]
pub enum Course {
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

impl Course {
    pub fn take(self, request: NewRequest, cwd: Option<&Path>, flags: &RunFlags, outlet: Outlet) -> Result<ExitCode> {
        let mut options = flags.options_for([&request.orders]);
        options.without_model |= matches!(self, Self::Plan) && is_planned_already(&request.orders, &options);
        let engine = surroundings::engine()?;
        let runner = engine.prepare(&surroundings::workspace(cwd)?, options)?;
        request.validate(&runner.options().grants)?;

        let sessions = engine.sessions();
        let operation = match self {
            Self::InPlace => request.into(),
            Self::Plan => Operation::Plan(request.into()),
            Self::Isolated => {
                let isolator = runner.isolator(&request)?;
                let (runner, isolation) = isolator.isolate(None)?;
                let mut session = sessions.create_isolated(runner.workspace(), isolation, None)?;
                let id = session.id().to_owned();
                return outlet.follow(&runner, &id, flags, |frontend, cancel| {
                    isolator.run(&runner, &mut session, request.into(), frontend, cancel)
                });
            }
            Self::Race(count) => {
                let race = runner.race(request, count)?;
                let id = race.first_session().id().to_owned();
                return outlet.follow(&runner, &id, flags, |frontend, cancel| race.run(frontend, cancel));
            }
        };
        let mut session = sessions.create(runner.workspace())?;
        let id = session.id().to_owned();
        outlet.follow(&runner, &id, flags, |frontend, cancel| runner.run(&mut session, operation, frontend, cancel))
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
            (Self::Summary(format), None) => SummaryView::of_run(&summary, runner, flags).print(format)?,
            (Self::Events, _) => {}
        }
        Ok(if plan.is_some() { ExitCode::SUCCESS } else { exit_code(state.status) })
    }
}

/// A contract leaves a model nothing to plan but an exam.
fn is_planned_already(orders: &Orders, options: &RunOptions) -> bool {
    let may_need_exam = orders.require == Some(Requirement::Checked) && options.grants.command;
    orders.tasks.is_some() && !orders.exam.unwrap_or(may_need_exam)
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
