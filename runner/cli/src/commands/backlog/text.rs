//! A backlog's report, as text or as JSON.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::process::ExitCode;

use anstream::eprintln;
use jeden_backlog::{Backlog, ItemReport, Report};

use crate::error::Result;
use crate::output::style::{BAD, BOLD, DIM, GOOD, NAME, WARN, hanging, printable};
use crate::output::summary::mark;
use crate::output::{self, Format};

/// `made_at` is where the branch starts, if it is new.
pub fn announce(backlog: &Backlog, made_at: Option<String>) -> Result<()> {
    let place = backlog.place();
    if let Some(commit) = made_at {
        let verb = if place.temporal.is_some() || place.pull_requests { "Pushed" } else { "Made" };
        eprintln!("{DIM}{verb} the branch {} at your HEAD, {commit:.12}{DIM:#}", printable(&place.branch));
    }
    eprintln!("{DIM}{} so far{DIM:#}", printable(&backlog.report(&[])?.headline()));
    Ok(())
}

pub fn print(report: &Report, format: Format) -> io::Result<()> {
    match format {
        Format::Json => output::print_json(report),
        Format::Text => output::print(&Text(report).to_string()),
    }
}

/// For a command that does not know the flags that the night ran under.
pub fn print_without_flags(backlog: &Backlog, format: Format) -> Result<ExitCode> {
    let report = backlog.report(&[])?;
    print(&report, format)?;
    if format == Format::Text
        && backlog.place().temporal.is_none()
        && report.items.iter().any(|item| !item.next.is_empty())
    {
        output::print("Add the grants and any --executor to those commands: none is remembered.\n")?;
    }
    Ok(ExitCode::SUCCESS)
}

struct Text<'r>(&'r Report);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { complete, running, items, spent, .. } = self.0;
        let width = items.iter().map(|item| item.name.chars().count()).max().unwrap_or_default().min(32);
        let (done, open): (Vec<_>, Vec<_>) = items.iter().partition(|item| item.stage.is_complete());
        writeln!(f)?;
        // What needs a person comes last, where the eye is.
        done.into_iter().chain(open).try_for_each(|item| write_item(f, item, width))?;

        let style = if *complete {
            GOOD
        } else if *running {
            WARN
        } else {
            BAD
        };
        let going_on = if *running { "; the night is still going on" } else { "" };
        writeln!(f, "\n{style}{}{style:#}{going_on}", printable(&self.0.headline()))?;
        self.0.note_on_foreign_commits().iter().try_for_each(|note| writeln!(f, "{WARN}{note}{WARN:#}"))?;
        if spent.calls > 0 {
            let cost = if spent.cost > 0.0 { format!(", ${:.4}", spent.cost) } else { String::new() };
            writeln!(f, "{DIM}model calls: {}; {} tokens{cost}{DIM:#}", spent.calls, spent.tokens)?;
        }
        Ok(())
    }
}

fn write_item(f: &mut Formatter<'_>, item: &ItemReport, width: usize) -> fmt::Result {
    let ItemReport { name, stage, detail, session, work, next, .. } = item;
    let (holds, indent) = ((stage.is_complete() || stage.is_stopped()).then(|| stage.is_complete()), width + 4);
    writeln!(f, "{} {NAME}{:<width$}{NAME:#}  {}", mark(holds), printable(name), hanging(detail, indent))?;
    if let Some(session) = session.as_ref().filter(|_| stage.is_stopped()) {
        let work = work.as_ref().map(|commit| format!("; its work is commit {commit:.12}")).unwrap_or_default();
        writeln!(f, "{:indent$}{DIM}session {session}{work}{DIM:#}", "")?;
    }
    next.iter().try_for_each(|command| writeln!(f, "{:indent$}{BOLD}{}{BOLD:#}", "", printable(command)))
}
