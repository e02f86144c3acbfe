//! `jeden join`

mod lines;
mod retelling;

use std::collections::BTreeSet;
use std::io::{self, BufRead, Read};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anstream::eprintln;
use clap::Args;
use jeden_secrets::SHARE_LINK_VARIABLE;
use jeden_share::{Guest, Heard, Link, Note, Standing};

use crate::error::{CliError, Result, exit_code};
use crate::flags::duration;
use crate::output::style::{DIM, printable};
use crate::output::{self, Format, view};
use crate::sharing::{powers, print_links};
use crate::{signals, surroundings};

/// More than an act may hold, so that a longer line is refused rather than cut.
const MAX_LINE_BYTES: u64 = 64 << 10;

#[derive(Debug, Args)]
pub struct Join {
    /// A link that --share printed [default: $JEDEN_SHARE_LINK, which keeps it out of the list of processes]
    link: Option<String>,
    /// How long to wait for the first event
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "30s")]
    wait: Duration,
}

struct Visit {
    guest: Guest,
    format: Format,
    /// `None` until the host has been heard.
    standing: Option<Standing>,
    outage: Option<String>,
    /// Each is said once.
    warnings: BTreeSet<&'static str>,
}

impl Join {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let (home, cancel) = (surroundings::home()?, signals::cancel_on_signal()?);
        let text = self.link.as_ref().or(home.environment().get(SHARE_LINK_VARIABLE));
        let text = text.ok_or_else(|| CliError::Usage(format!("give a link, or set {SHARE_LINK_VARIABLE}")))?;
        let link: Link = text.parse().map_err(|fault: &str| CliError::Usage(fault.into()))?;
        let guest = Guest::new(link, home.environment(), cancel.clone()).map_err(|it| CliError::Usage(it.message))?;
        let role = guest.role();
        eprintln!("{DIM}The {role} link {}. {}{DIM:#}", powers(role), lines::help(role));

        let mut visit = Visit { guest, format, standing: None, outage: None, warnings: BTreeSet::new() };
        let (typed, started) = (typed_lines()?, Instant::now());
        while !cancel.is_cancelled() {
            let mut is_idle = false;
            for heard in visit.guest.listen().into_iter().take_while(|_| !cancel.is_cancelled()) {
                is_idle = matches!(heard, Heard::UpToDate | Heard::Outage(_));
                if let Some(ending) = visit.hear(heard)? {
                    return Ok(ending);
                }
            }
            match &visit.standing {
                None if started.elapsed() > self.wait => return Err(visit.nobody_there()),
                _ if !is_idle => {}
                // What a line means depends on how the work stands, so none is read before that is known.
                Some(standing) if visit.guest.is_room_open() => match typed.recv_timeout(Guest::POLL_EVERY) {
                    Ok(line) => {
                        if let Err(reason) = lines::act_on(&line, &mut visit.guest, standing) {
                            view::warn(&[format!("not sent: {reason}")]);
                        }
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => thread::sleep(Guest::POLL_EVERY),
                },
                _ => thread::sleep(Guest::POLL_EVERY),
            }
        }
        Err(CliError::Interrupted)
    }
}

impl Visit {
    /// Gives the exit status once it is over.
    fn hear(&mut self, heard: Heard) -> Result<Option<ExitCode>> {
        match heard {
            Heard::Note(note) => return self.show(note),
            Heard::Gone(cause) => return Err(CliError::Failed(format!("{cause}; ask the host for a new link"))),
            Heard::NewLinks(links) => print_links(&links),
            Heard::Warning(warning) if self.warnings.insert(warning) => view::warn(&[warning.to_owned()]),
            Heard::Outage(cause) if self.outage.is_none() => {
                view::warn(&[format!("{cause}; trying again")]);
                self.outage = Some(cause);
            }
            Heard::UpToDate if self.outage.take().is_some() => eprintln!("{DIM}The relay answers again.{DIM:#}"),
            Heard::Warning(_) | Heard::Outage(_) | Heard::UpToDate => {}
        }
        Ok(None)
    }

    fn show(&mut self, note: Note) -> Result<Option<ExitCode>> {
        match self.format {
            Format::Json => output::print_json(&note)?,
            Format::Text => output::print(&retelling::of(&note, self.standing.as_ref(), self.guest.role()))?,
        }
        match note {
            Note::Standing(standing) => self.standing = Some(*standing),
            Note::Closed => return Ok(Some(exit_code(self.standing.take().unwrap_or_default().status))),
            Note::Rotated { .. } => return Err(CliError::Failed("the links were replaced; ask for a new one".into())),
            _ => {}
        }
        Ok(None)
    }

    fn nobody_there(&self) -> CliError {
        let cause =
            self.outage.as_deref().map_or_else(|| "the relay has nothing that this link opens".into(), printable);
        CliError::Failed(format!("{cause}; check the link, and that the run is still shared"))
    }
}

/// A read cannot be interrupted, so it has a thread of its own.
fn typed_lines() -> io::Result<Receiver<String>> {
    let (sender, lines) = mpsc::sync_channel(0);
    let read = move || -> Option<()> {
        loop {
            let (mut input, mut line) = (io::stdin().lock(), Vec::new());
            input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|count| *count > 0)?;
            if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
                input.skip_until(b'\n').ok()?;
            }
            sender.send(String::from_utf8_lossy(&line).into_owned()).ok()?;
        }
    };
    thread::Builder::new().name("input".into()).spawn(read)?;
    Ok(lines)
}
