//! `--share`

use std::io::{self, Write};
use std::time::Duration;

use clap::Args;
use jeden_contracts::completion::Summary;
use jeden_contracts::event::Event;
use jeden_contracts::guest::GuestRole;
use jeden_contracts::job::Operation;
use jeden_engine::{CancellationToken, Frontend, Runner, Spending};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;
use jeden_share::{Alert, Host, Link};

use crate::error::Result;
use crate::flags::duration;
use crate::output::style::{DIM, WARN, printable};

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Sharing")]
pub struct ShareFlags {
    /// Let others follow and answer through this relay; prints a link for each role
    #[arg(long, value_name = "RELAY")]
    share: Option<String>,
    /// How long blocked work waits for an answer
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "30m", requires = "share")]
    share_wait: Duration,
}

/// A pursuit's sharing. Without `--share` it passes everything through.
pub struct Sharing {
    host: Option<Host>,
    patience: Duration,
}

impl ShareFlags {
    pub fn open(&self, home: Home) -> Result<(Sharing, Home)> {
        let host = self.share.as_deref().map(|relay| Host::new(relay, &home)).transpose()?;
        let home = match &host {
            Some(host) => host.guarding(home),
            None => home,
        };
        Ok((Sharing { host, patience: self.share_wait }, home))
    }
}

impl Sharing {
    /// Makes its limits hold for the whole invocation, however often a guest has the work go on.
    pub fn bind(&self, mut runner: Runner) -> Runner {
        runner.spending = self.host.as_ref().map(|_| Spending::begin()).or(runner.spending);
        runner
    }

    pub fn pursue(
        self,
        (runner, session, operation): (&Runner, &mut Session, Operation),
        (frontend, cancel): (&dyn Frontend, &CancellationToken),
        run: impl Fn(&mut Session, Operation, &dyn Frontend, &CancellationToken) -> Result<Summary, OperationError>,
    ) -> Result<Summary, OperationError> {
        let Some(mut host) = self.host else { return run(session, operation, frontend, cancel) };
        host.attend(runner.home(), session)?;
        host.start(runner.home(), |alert| {
            if let Alert::NewLinks(links) = alert {
                print_links(links);
            }
        })?;
        print_links(&host.links());
        let ended = host.pursue((runner, session, operation), self.patience, (frontend, cancel), run);
        host.close().into_iter().for_each(|notice| frontend.event(notice));
        ended
    }
}

/// On stderr and never wrapped, so that each can be copied whole.
pub fn print_links(links: &[Link]) {
    let mut text = "Shared. Each link gives its role to whoever has it:\n".to_owned();
    for link in links {
        text += &format!("  {:<7}{DIM}{}{DIM:#}\n    jeden join '{link}'\n", link.role, powers(link.role));
    }
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn powers(role: GuestRole) -> &'static str {
    match role {
        GuestRole::View => "follows the run",
        GuestRole::Prompt => "follows, answers, tells the executor, and adds requests",
        GuestRole::Abort => "follows, and stops the run",
        GuestRole::Full => "does all that the others do, and replaces the links",
    }
}

/// For when no run is there to show them.
pub fn print_notices(notices: Vec<Event>) -> io::Result<()> {
    notices.into_iter().try_for_each(|notice| match notice {
        Event::Warning { message } => writeln!(anstream::stderr(), "{WARN}warning:{WARN:#} {}", printable(&message)),
        Event::Status { message } => writeln!(anstream::stderr(), "{}", printable(&message)),
        _ => Ok(()),
    })
}
