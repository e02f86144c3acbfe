//! `jeden backlog status`, `cancel` and `retry`

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::eprintln;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use jeden_backlog::temporal::Server;
use jeden_backlog::{Backlog, Place, Waivers};
use jeden_contracts::completion;
use jeden_contracts::terms::Allowances;

use super::night::{Hands, NightFlags};
use super::text;
use crate::error::{CliError, Result, exit_code};
use crate::output::style::printable;
use crate::output::{self, Format};
use crate::{signals, surroundings};

// Which backlog a command is about.
#[derive(Debug, Args)]
struct Which {
    /// The backlog that lands on this branch [default: the workspace's latest]
    #[arg(long, value_name = "BRANCH")]
    land: Option<String>,
    /// Its Temporal server, if it was started from another clone
    #[arg(long, value_name = "HOST:PORT")]
    temporal: Option<String>,
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Status {
    #[command(flatten)]
    which: Which,
}

#[derive(Debug, Args)]
pub struct Cancel {
    /// Their names [default: all that are open]
    items: Vec<String>,
    #[command(flatten)]
    which: Which,
}

#[derive(Debug, Args)]
pub struct Retry {
    /// Their names [default: all that are blocked, paused, failed or cancelled]
    items: Vec<String>,
    #[command(flatten)]
    which: Which,
    /// Start from the request again, without the work and the plan so far
    #[arg(long)]
    afresh: bool,
    /// Supply what the work is waiting for
    #[arg(long, value_name = "TEXT", requires = "items", value_parser = NonEmptyStringValueParser::new())]
    answer: Option<String>,
    /// Tests or test settings that the work may change
    #[arg(long, value_name = "GLOB", requires = "items", value_parser = NonEmptyStringValueParser::new())]
    may_edit: Vec<String>,
    /// An earlier test that the work may change or remove
    #[arg(long, value_name = "TEST", requires = "items", value_parser = NonEmptyStringValueParser::new())]
    may_change: Vec<String>,
    /// A test that may keep failing
    #[arg(long, value_name = "TEST", requires = "items", value_parser = NonEmptyStringValueParser::new())]
    known_failing: Vec<String>,
    #[command(flatten)]
    night: NightFlags,
}

impl Which {
    fn open(&self) -> Result<Backlog> {
        let (home, workspace) = (surroundings::home()?, surroundings::workspace(self.cwd.as_deref())?);
        let fits = |place: &Place| {
            self.land.as_ref().is_none_or(|branch| *branch == place.branch)
                && (self.temporal.is_none() || place.temporal.is_some())
        };
        let mut place = match (Place::all_of(&home, &workspace).into_iter().find(fits), &self.land, &self.temporal) {
            (Some(place), ..) => place,
            (None, Some(branch), Some(server)) => Backlog::find_on_the_remote(&home, workspace, branch, server)?,
            _ => return Err(CliError::Usage(NONE_HERE.into())),
        };
        if let Some((temporal, server)) = place.temporal.as_mut().zip(self.temporal.as_ref()) {
            temporal.server.clone_from(server);
        }
        Ok(Backlog::open(&home, place)?)
    }
}

const NONE_HERE: &str = "no such backlog has run in this workspace; start one with `jeden backlog run`, or name one \
                         that runs elsewhere with --land and --temporal";

impl Status {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        text::print_without_flags(&self.which.open()?, format)
    }
}

impl Cancel {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let (backlog, cancel) = (self.which.open()?, signals::cancel_on_signal()?);
        tell("Cancelled", &backlog.cancel(&self.items)?);
        if let Err(error) = Server::notify(&backlog, &cancel) {
            output::view::warn(&[format!("they cannot land, but their workers were not told to stop: {error}")]);
        }
        text::print_without_flags(&backlog, format)
    }
}

impl Retry {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        self.night.run.reports.covering_errors(|| self.reopen(format))
    }

    fn reopen(&self, format: Format) -> Result<ExitCode> {
        let (backlog, cancel) = (self.which.open()?, signals::cancel_on_signal()?);
        let hands = self.night.hands(&backlog, &cancel)?;
        if let Some(Hands::Here(_)) = hands {
            self.night.vet(backlog.open_requests()?.into_iter(), &surroundings::home()?, &backlog.place().workspace)?;
        }
        let allowed = Allowances {
            may_edit: self.may_edit.clone(),
            known_failing: self.known_failing.clone(),
            may_change: self.may_change.clone(),
        };
        let waivers = Waivers { answers: Vec::from_iter(self.answer.clone()), allowed };
        let retry = jeden_backlog::Retry {
            names: self.items.clone(),
            waivers,
            afresh: self.afresh,
            budget: self.night.budget(),
        };
        tell("Open again", &backlog.retry(&retry)?);

        // The night that was running may have ended meanwhile.
        match hands.map_or_else(|| self.night.hands(&backlog, &cancel), |hands| Ok(Some(hands)))? {
            Some(hands) => self.night.see_through(&backlog, hands, cancel, format),
            None => {
                eprintln!("The night that is running takes them up, with its own grants.");
                self.night.save(&backlog, &backlog.report(&[])?)?;
                text::print_without_flags(&backlog, format).map(|_| exit_code(completion::Status::Blocked))
            }
        }
    }
}

fn tell(what: &str, names: &[String]) {
    eprintln!(
        "{what}: {}",
        if names.is_empty() { "no item".into() } else { printable(&names.join(", ")).into_owned() }
    );
}
