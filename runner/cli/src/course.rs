//! The ways in which a new pursuit can be run.

use std::path::Path;
use std::process::ExitCode;

use anstream::eprintln;
use jeden_contracts::completion::{Assurance, Summary};
use jeden_contracts::contract::Contract;
use jeden_contracts::terms::Orders;
use jeden_engine::{NewRequest, Operation, RunOptions};

use crate::error::{CliError, Result};
use crate::flags::RunFlags;
use crate::invocation::{self, conclude, watch};
use crate::output::style::{BOLD, printable};
use crate::output::{self, Format, shell_line};
use crate::surroundings;

#[derive(Debug, Clone, Copy)]
pub enum Course {
    InPlace,
    /// Only as far as the frozen contract.
    Plan,
    Isolated,
    /// This many isolated attempts.
    Race(usize),
}

impl Course {
    pub fn take(self, request: NewRequest, cwd: Option<&Path>, flags: &RunFlags, format: Format) -> Result<ExitCode> {
        let engine = surroundings::engine()?;
        let mut options = flags.options_for([&request.orders]);
        options.without_model |= matches!(self, Self::Plan) && is_planned_already(&request.orders, &options);
        let runner = invocation::prepare(&engine, &request, cwd, options)?;
        match self {
            Self::InPlace => {
                invocation::run(&runner, engine.sessions().create(runner.workspace())?, request.into(), flags, format)
            }
            Self::Plan => {
                let (mut session, plan) =
                    (engine.sessions().create(runner.workspace())?, Operation::Plan(request.into()));
                let summary = watch(&runner, |progress, cancel| runner.run(&mut session, plan, progress, cancel))?;
                let state = &summary.completion;
                match state.requests.last().and_then(|request| Contract::of(state, request)) {
                    Some(contract) if state.is_only_planned() => {
                        flags.reports.write(&summary, || runner.redactor())?;
                        print_contract(&contract, &summary, flags, format)
                    }
                    _ => conclude(&runner, &summary, flags, format),
                }
            }
            Self::Isolated => {
                let (runner, isolation) = runner.isolator(&request)?.isolate(None)?;
                let session = engine.sessions().create_isolated(runner.workspace(), isolation, None)?;
                invocation::run(&runner, session, request.into(), flags, format)
            }
            Self::Race(count) => {
                let summary = watch(&runner, |progress, cancel| runner.race(request, count, progress, cancel))?;
                conclude(&runner, &summary, flags, format)
            }
        }
    }
}

/// A contract leaves a model nothing to plan but an exam.
fn is_planned_already(orders: &Orders, options: &RunOptions) -> bool {
    let may_need_exam = orders.require == Some(Assurance::Checked) && options.grants.command;
    orders.tasks.is_some() && !orders.exam.unwrap_or(may_need_exam)
}

fn print_contract(contract: &Contract, summary: &Summary, flags: &RunFlags, format: Format) -> Result<ExitCode> {
    match format {
        Format::Json => output::print_json(contract)?,
        Format::Text => {
            let yaml = serde_saphyr::to_string(contract).map_err(|error| CliError::Failed(error.to_string()))?;
            output::print(&printable(&yaml))?;
        }
    }
    let repeated = flags.to_repeat();
    let words = ["jeden", "todo", "continue", "--session", &summary.session].into_iter();
    let go_on = shell_line(words.chain(repeated.iter().map(String::as_str)));
    eprintln!(
        "\nNo work was done. Save and edit this contract for {BOLD}jeden pursue --contract FILE{BOLD:#}, or run it as it is:"
    );
    eprintln!("  {BOLD}{}{BOLD:#}", printable(&go_on));
    Ok(ExitCode::SUCCESS)
}
