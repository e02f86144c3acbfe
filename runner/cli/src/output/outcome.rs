//! How a turn ended, as text or as JSON.

use anstream::eprintln;
use jeden_commands::slash::View;
use jeden_contracts::blocker::Blocker;
use jeden_contracts::completion::{Status, Summary, Usage};
use jeden_contracts::contract::Contract;
use jeden_engine::{Runner, Stop};
use jeden_turns::{Outcome, UNVERIFIED};
use serde::Serialize;

use super::style::{BOLD, DIM, WARN, hanging, printable};
use super::summary::{SummaryText, status_style};
use super::{Format, hints, view};
use crate::error::{CliError, Result};
use crate::flags::RunFlags;

/// `complete` is there so that no script can take an answer for verified work.
#[derive(Serialize)]
struct AnswerRecord<'a> {
    session: &'a str,
    text: &'a str,
    verified: bool,
    complete: bool,
    usage: &'a Usage,
}

#[derive(Serialize)]
struct StopRecord<'a> {
    status: Status,
    complete: bool,
    blocker: &'a Blocker,
}

pub fn print(outcome: &Outcome, runner: &Runner, flags: &RunFlags, format: Format) -> Result<()> {
    match (outcome, format) {
        (Outcome::Planned(summary), _) if let Some(contract) = planned_contract(summary) => {
            print_contract(&contract, summary, flags, format)?;
        }
        (Outcome::Worked { summary, .. } | Outcome::Planned(summary) | Outcome::Proved(summary), _) => {
            SummaryText::of_run(summary, runner, flags).print(format)?;
        }
        (Outcome::Answered { session, text, usage }, Format::Json) => {
            super::print_json(&AnswerRecord { session, text, verified: false, complete: false, usage })?;
        }
        (Outcome::Answered { session, text, usage }, Format::Text) => {
            let mark = unverified_mark(usage);
            super::print(&format!("{}\n\n{mark}\n{DIM}session {session}{DIM:#}\n", printable(text.trim())))?;
        }
        (Outcome::Notice(message), _) => drop(view::print(&View::Notice { message: message.clone() }, format)?),
        (Outcome::Stopped { stop, .. }, _) => {
            eprintln!("{}", stop_line(stop));
            if format == Format::Json {
                super::print_json(&StopRecord { status: stop.status, complete: false, blocker: &stop.blocker })?;
            }
        }
    }
    Ok(())
}

/// The line under an answer to a question.
pub fn unverified_mark(usage: &Usage) -> String {
    let cost = usage.cost_in_words().map(|cost| format!(", {cost}")).unwrap_or_default();
    format!("{WARN}{UNVERIFIED}{WARN:#} {DIM}· {} tokens{cost}{DIM:#}", usage.total_tokens)
}

pub fn stop_line(Stop { status, blocker }: &Stop) -> String {
    let style = status_style(*status);
    format!("{style}{status}{style:#} · {}", hanging(&blocker.message, 2))
}

/// That of a run which was to go no further.
pub fn planned_contract(summary: &Summary) -> Option<Contract> {
    let state = &summary.completion;
    state.requests.last().filter(|_| state.is_only_planned()).and_then(|last| Contract::of(state, last))
}

pub fn print_contract(contract: &Contract, summary: &Summary, flags: &RunFlags, format: Format) -> Result<()> {
    match format {
        Format::Json => super::print_json(contract)?,
        Format::Text => {
            let yaml = serde_saphyr::to_string(contract).map_err(|error| CliError::Failed(error.to_string()))?;
            super::print(&printable(&yaml))?;
        }
    }
    let go_on = hints::run_the_plan(&summary.session, flags);
    eprintln!(
        "\nNo work was done. Save and edit this contract for {BOLD}jeden pursue --contract FILE{BOLD:#}, or run it as it is:"
    );
    eprintln!("  {BOLD}{}{BOLD:#}", printable(&go_on));
    Ok(())
}
