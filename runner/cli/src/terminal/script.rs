//! The text mode: one request or command a line, and views as plain text.

use std::process::ExitCode;
use std::sync::mpsc;
use std::{io, thread};

use jeden_commands::slash::{Table, View};
use jeden_contracts::completion::Status;
use jeden_contracts::text::without_bom;
use jeden_engine::CancellationToken;
use jeden_turns::Outcome;

use super::console::{Action, Console, commands};
use super::ending::LOOK_EVERY;
use super::setup;
use crate::error::{Result, exit_code};
use crate::output::progress::Progress;
use crate::output::{Format, outcome, view};
use crate::signals;

struct Script {
    console: Console,
    format: Format,
    cancel: CancellationToken,
}

/// The exit status is that of the first line that was refused, else that of the last turn. Settings that are bad
/// at the start, and that no line mends, count as a refusal.
pub fn run(console: Console, format: Format) -> Result<ExitCode> {
    let mut script = Script { console, format, cancel: signals::cancel_on_signal()? };
    let (mut refusal, mut status) = (None, Status::Complete);
    // Standard output is left to the lines, one object for each.
    let bad_settings = script.console.check_settings().err().map(|error| error.report(Format::Text));
    while let Some(line) = next_line(&script.cancel)? {
        let outcome = match without_bom(line.as_str()).trim() {
            "" => continue,
            line => match script.console.interpret(line) {
                Ok(Action::Leave) => break,
                action => action.and_then(|action| script.perform(action)),
            },
        };
        match outcome {
            Ok(ending) => status = ending.unwrap_or(status),
            Err(error) => refusal = refusal.or(Some(error.report(format))),
        }
    }
    let refusal = refusal.or(bad_settings.filter(|_| script.console.check_settings().is_err()));
    Ok(if script.cancel.is_cancelled() { exit_code(Status::Interrupted) } else { refusal.unwrap_or(exit_code(status)) })
}

/// A read cannot be interrupted, so it has a thread of its own. It reads no further: an approval may want the next line.
fn next_line(cancel: &CancellationToken) -> io::Result<Option<String>> {
    let (sender, line) = mpsc::channel();
    thread::Builder::new().name("input".into()).spawn(move || sender.send(io::stdin().lines().next()))?;
    while !cancel.is_cancelled() {
        if let Ok(line) = line.recv_timeout(LOOK_EVERY) {
            return line.transpose();
        }
    }
    Ok(None)
}

impl Script {
    fn perform(&mut self, action: Action) -> Result<Option<Status>> {
        let notice = |message: String| View::Notice { message: message.trim_end().to_owned() };
        let shown = match action {
            Action::Run(errand) => {
                let (cancel, mut turn) = (&self.cancel, self.console.prepare(errand)?);
                let shown = turn.runner().settings().communication.effective();
                let ended = turn.run(self.console.session.as_mut(), &Progress::new(shown, cancel.clone()), cancel)?;
                outcome::print(&ended, turn.runner(), &self.console.flags, self.format)?;
                // That the tree passes a proof does not make up for a request that is still open.
                let is_proved = matches!(&ended, Outcome::Proved(summary) if summary.completion.complete);
                return Ok(ended.status().filter(|_| !is_proved));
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
