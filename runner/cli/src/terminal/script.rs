//! The text mode: one request or command a line, and views as plain text.

use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::{io, thread};

use jeden_commands::slash::{Table, View};
use jeden_contracts::completion::Status;
use jeden_contracts::text::without_bom;
use jeden_engine::CancellationToken;
use jeden_turns::{Outcome, Turn};

use super::console::{Action, Console, commands};
use super::ending::{LOOK_EVERY, WAKE_THE_PROMPT};
use super::setup;
use crate::error::{Result, exit_code};
use crate::output::progress::Progress;
use crate::output::{Format, outcome, view};
use crate::signals;

struct Script {
    console: Console,
    format: Format,
    cancel: CancellationToken,
    /// A read that was under way when a guest's wish came.
    reading: Option<Reading>,
    guests_have_failed: bool,
}

type Reading = mpsc::Receiver<Option<io::Result<String>>>;

/// The exit status is that of the first line that was refused, else that of the last turn. Settings that are bad
/// at the start, and that no line mends, count as a refusal.
pub fn run(console: Console, format: Format) -> Result<ExitCode> {
    let mut script =
        Script { console, format, cancel: signals::cancel_on_signal()?, reading: None, guests_have_failed: false };
    let (mut refusal, mut status) = (None, Status::Complete);
    // Standard output is left to the lines, one object for each.
    let bad_settings = script.console.check_settings().err().map(|error| error.report(Format::Text));
    script.console.guests.show_links();
    while let Some(action) = script.next_action()? {
        let outcome = match action {
            Ok(Action::Leave) => break,
            action => action.and_then(|action| script.perform(action)),
        };
        match outcome {
            Ok(ending) => status = ending.unwrap_or(status),
            Err(error) => refusal = refusal.or(Some(error.report(format))),
        }
    }
    let refusal = refusal.or(bad_settings.filter(|_| script.console.check_settings().is_err()));
    Ok(if script.cancel.is_cancelled() { exit_code(Status::Interrupted) } else { refusal.unwrap_or(exit_code(status)) })
}

impl Script {
    /// A guest's wish or the next line, whichever comes first. `None` at the end.
    fn next_action(&mut self) -> io::Result<Option<Result<Action>>> {
        let mut is_guests_turn = true;
        while !self.cancel.is_cancelled() {
            if is_guests_turn && let Some(wish) = self.console.guests_wish().transpose() {
                // A fault that lasts must not keep the lines from being read.
                if wish.is_ok() || !std::mem::replace(&mut self.guests_have_failed, true) {
                    return Ok(Some(wish));
                }
            }
            let reading = self.reading.take().map_or_else(read_a_line, Ok)?;
            match reading.recv_timeout(LOOK_EVERY).map(Option::transpose) {
                Ok(line) => match line?.as_deref().map(|line| without_bom(line).trim()) {
                    None => break,
                    Some("") => {}
                    Some(line) => return Ok(Some(self.console.interpret(line))),
                },
                Err(_) => self.reading = Some(reading),
            }
            is_guests_turn = WAKE_THE_PROMPT.swap(false, Ordering::Relaxed);
        }
        Ok(None)
    }

    fn take_turn(&mut self, mut turn: Turn) -> Result<Option<Status>> {
        // A guest stops a turn, not the script.
        let (cancel, shown) = (self.cancel.child_token(), turn.runner().settings().communication.effective());
        let Console { guests, session, flags, .. } = &mut self.console;
        let ended = guests.run(&mut turn, session.as_mut(), &Progress::new(shown, cancel.clone()), &cancel)?;
        outcome::print(&ended, turn.runner(), flags, self.format)?;
        // That the tree passes a proof does not make up for a request that is still open.
        let is_proved = matches!(&ended, Outcome::Proved(summary) if summary.completion.complete);
        Ok(ended.status().filter(|_| !is_proved))
    }

    fn perform(&mut self, action: Action) -> Result<Option<Status>> {
        let notice = |message: String| View::Notice { message: message.trim_end().to_owned() };
        let shown = match action {
            Action::Run(errand) => return self.console.prepare(errand).and_then(|turn| self.take_turn(turn)),
            Action::RunForGuest(errand) => {
                return self.console.prepare_for_guest(errand).and_then(|turn| self.take_turn(turn));
            }
            Action::Show(view) => *view,
            Action::Help => {
                let rows = commands().into_iter().map(|[name, arguments, about]| [name, about, arguments]);
                let rows = rows.map(|row| row.map(str::to_owned).into());
                notice(Table::new(&["COMMAND", "WHAT IT DOES", "ARGUMENTS"], rows, "").to_string())
            }
            Action::Setup | Action::Onboard => notice(setup::in_words(&self.console)),
            Action::Leave => return Ok(None),
        };
        view::print(&shown, self.format)?;
        Ok(shown.falls_short().then_some(Status::Failed))
    }
}

/// A read cannot be interrupted, so it has a thread of its own. It reads no further: an approval may want the next line.
fn read_a_line() -> io::Result<Reading> {
    let (sender, line) = mpsc::channel();
    thread::Builder::new().name("input".into()).spawn(move || sender.send(io::stdin().lines().next()))?;
    Ok(line)
}
