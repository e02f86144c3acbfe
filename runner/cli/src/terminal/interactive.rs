//! The loop at a terminal: read a line, act on it, show what came of it.

use std::process::ExitCode;

use jeden_contracts::completion::Status;

use super::console::{Action, Console};
use super::editor::{Editor, Input};
use super::ending::{self, is_told_to_end};
use super::layout::wrapped;
use super::turn::{self, Carried};
use super::{setup, tasks, views};
use crate::error::{Result, exit_code};
use crate::output::style::{BOLD, DIM, NAME, printable};
use crate::output::{self, Format};

pub fn run(console: Console) -> Result<ExitCode> {
    ending::watch()?;
    let ended = converse(console);
    if is_told_to_end() { Ok(exit_code(Status::Interrupted)) } else { ended.map(|()| ExitCode::SUCCESS) }
}

fn converse(mut console: Console) -> Result<()> {
    if setup::is_needed(&console) {
        report(setup::first_use(&mut console));
    }
    show(&banner(&console))?;
    // The conversation goes on after a fault, because `/settings` may mend it.
    report(console.check_settings().map(|warnings| output::view::warn(&warnings)));
    console.guests.show_links();
    let (mut editor, mut carried) = (Editor::new(&console), Carried::default());
    while !is_told_to_end() {
        match console.guests_wish() {
            Ok(Some(action)) => {
                report(perform(&mut console, action, &mut carried));
                continue;
            }
            other => report(other.map(drop)),
        }
        output::print("\n")?;
        if carried.draft.is_empty() {
            carried.draft = carried.held.pop_front().unwrap_or_default();
        }
        let action = match editor.read(&mut carried.draft, standing(&mut console))? {
            Input::Line(line) if line.trim().is_empty() => continue,
            Input::Line(line) => console.interpret(line.trim()),
            Input::Tasks => console.interpret("/todo"),
            Input::Woken => continue,
            Input::End => break,
        };
        match action {
            Ok(Action::Leave) => break,
            action => report(action.and_then(|action| perform(&mut console, action, &mut carried))),
        }
    }
    if let Some(summary) = console.summary()?.filter(|summary| tasks::open(summary) > 0) {
        show(&format!("Open work is retained. To go on: {BOLD}jeden --session {}{BOLD:#}", summary.session))?;
    }
    Ok(())
}

fn perform(console: &mut Console, action: Action, carried: &mut Carried) -> Result<()> {
    match action {
        Action::Run(errand) => turn::run(console.prepare(errand)?, console, carried),
        Action::RunForGuest(errand) => turn::run(console.prepare_for_guest(errand)?, console, carried),
        Action::Show(view) => Ok(views::show(&view, &mut carried.draft)?),
        Action::Help => Ok(views::help(&mut carried.draft)?),
        Action::Setup => setup::endpoint(console),
        Action::Onboard => setup::first_use(console),
        Action::Leave => Ok(()),
    }
}

/// An error ends a command, not the conversation.
fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        error.report(Format::Text);
    }
}

fn show(text: &str) -> std::io::Result<()> {
    output::print(&wrapped(text))
}

fn banner(console: &Console) -> String {
    let home = console.home.folder().parent().and_then(|home| console.workspace.strip_prefix(home).ok());
    let place = home.map_or_else(|| console.workspace.display().to_string(), |rest| format!("~/{}", rest.display()));
    let model = setup::model(console).unwrap_or_else(|| "no model yet: /setup".into());
    let (name, version) = (NAME.bold(), env!("CARGO_PKG_VERSION"));
    format!("{name}jeden{name:#} {DIM}{version} · {} · {}{DIM:#}", printable(&model), printable(&place))
}

/// What the next turn will carry.
fn standing(console: &mut Console) -> String {
    let open = console.summary().ok().flatten().map_or(0, |summary| tasks::open(&summary));
    let attached = console.session.as_ref().map_or(0, |session| session.projection().tray.len());
    let counts = [(open, "open"), (attached, "attached")].into_iter().filter(|(count, _)| *count > 0);
    counts.map(|(count, what)| format!("{count} {what} · ")).collect()
}
