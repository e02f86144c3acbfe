//! Sees a night through, here or on Temporal, and reports how it ended.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anstream::eprintln;
use clap::Args;
use jeden_backlog::local::{self, Lease};
use jeden_backlog::temporal::{Action, Server};
use jeden_backlog::{Backlog, Budget, Crew, News, Report};
use jeden_contracts::completion::Status;
use jeden_contracts::job::{Job, Limits, NewRequest, RunOptions};
use jeden_contracts::tool::Grants;
use jeden_engine::{CancellationToken, Purpose, Runner};
use jeden_home::{Home, OperationError};
use jeden_launch::flags::{dollars, duration, jobs};
use jeden_launch::news::NewsPrinter;

use super::text;
use crate::error::{CliError, Result, exit_code};
use crate::flags::{RunFlags, WorkFlags};
use crate::output::{Format, html, shell_line};
use crate::surroundings;

#[derive(Debug, Args)]
pub struct NightFlags {
    /// Pursue this many items at once [default: 2; on Temporal, 32 over all workers]
    #[arg(long, value_name = "N", value_parser = jobs)]
    jobs: Option<usize>,
    /// Start no more work once all items together have spent this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Limits")]
    total_cost: Option<f64>,
    /// Pause all work after this long; the other limits are for each item
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Limits")]
    total_timeout: Option<Duration>,
    #[command(flatten)]
    pub run: RunFlags,
}

/// Who does a night's work.
pub enum Hands<'b> {
    Here(Lease),
    Workers(Server<'b>),
}

impl NightFlags {
    pub fn budget(&self) -> Budget {
        Budget {
            jobs: self.jobs,
            max_cost: self.total_cost,
            timeout: self.total_timeout,
            each_item: self.run.work.limits.into(),
        }
    }

    /// The limits are left to the night's budget, which a retry may change while it runs.
    pub fn options(&self) -> RunOptions {
        RunOptions { limits: Limits::default(), ..self.run.options() }
    }

    /// With those that the settings give.
    pub fn grants(&self, home: &Home, workspace: &Path) -> Result<Grants> {
        let purpose = Purpose { asks_a_model: false, only_judges: false };
        Ok(Runner::new(home, workspace, self.options(), purpose)?.options().grants.clone())
    }

    /// Finds now what would fail one item after another, such as the lack of an endpoint.
    pub fn vet(&self, requests: impl Iterator<Item = NewRequest>, home: &Home, workspace: &Path) -> Result<()> {
        let most_demanding =
            requests.max_by_key(|request| (!request.given.no_review, request.given.exam == Some(true)));
        let Some(request) = most_demanding else { return Ok(()) };
        let (mut options, needs_no_model) = (self.options(), request.given.no_review);
        options.limits.max_cost = self.total_cost.or(self.run.work.limits.max_cost);
        match Runner::prepare(home, workspace, &Job { operation: request.into(), options }, None) {
            Err(error @ OperationError::Endpoint(_)) if needs_no_model => {
                Err(CliError::Usage(format!("{error}\nOr give --executor: these items then need no model")))
            }
            prepared => Ok(prepared.map(drop)?),
        }
    }

    /// `None` if another process runs the backlog on this machine.
    pub fn hands<'b>(&self, backlog: &'b Backlog, cancel: &CancellationToken) -> Result<Option<Hands<'b>>> {
        let Some(server) = Server::of(backlog)? else { return Ok(Lease::take(backlog)?.map(Hands::Here)) };
        let misplaced = WorkFlags { limits: Default::default(), ..self.run.work.clone() }.to_repeat();
        if let Some(flag) = misplaced.first() {
            return Err(CliError::Usage(format!(
                "{flag} would have no effect: grants, executors and models never enter the queue; give it to each jeden-worker"
            )));
        }
        server.call(Action::Connect, cancel)?;
        Ok(Some(Hands::Workers(server)))
    }

    pub fn see_through(
        &self,
        backlog: &Backlog,
        hands: Hands<'_>,
        cancel: CancellationToken,
        format: Format,
    ) -> Result<ExitCode> {
        let printer = NewsPrinter::default();
        let listener = |item: &str, news: News<'_>| printer.print(item, news);
        match hands {
            Hands::Here(lease) => local::run(
                backlog,
                &lease,
                &Crew { options: &self.options(), listener: &listener, cancel: cancel.clone() },
            )?,
            Hands::Workers(server) => {
                server.call(Action::Start, &cancel)?;
                server.follow(&listener, &cancel)?;
                if cancel.is_cancelled() {
                    let stop = shell_line(["jeden", "backlog", "cancel", "--land", &backlog.place().branch]);
                    eprintln!(
                        "The night goes on in Temporal. The same command follows it again, and `{stop}` stops it."
                    );
                }
            }
        }
        let report = backlog.report(&self.run.work.to_repeat())?;
        self.save(backlog, &report)?;
        text::print(&report, format)?;
        Ok(exit_code(match report.complete {
            true => Status::Complete,
            false if cancel.is_cancelled() => Status::Interrupted,
            false => Status::Blocked,
        }))
    }

    /// Writes the files that the flags ask for.
    pub fn save(&self, backlog: &Backlog, report: &Report) -> Result<()> {
        let home = surroundings::home()?;
        let document = || html::backlog(&home, &backlog.place().workspace, report);
        self.run.reports.save(report.cases(), &report.markdown(), document)
    }
}
