//! `jeden diff` and `jeden undo`

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anstream::eprintln;
use clap::Args;
use jeden_contracts::completion::{Completion, Status};
use jeden_contracts::transcript::Isolation;
use jeden_engine::Direction;
use jeden_workspace::{Applied, Change};
use serde::Serialize;

use crate::error::Result;
use crate::flags::SessionFlags;
use crate::output::style::{BAD, BOLD, coloured_diff, printable};
use crate::output::{self, Format, shell_line};
use crate::surroundings;

#[derive(Debug, Args)]
pub struct Diff {
    #[command(flatten)]
    which: SessionFlags,
    /// List the changed files only
    #[arg(long, visible_alias = "stat")]
    files: bool,
}

#[derive(Debug, Args)]
pub struct Undo {
    #[command(flatten)]
    which: SessionFlags,
    /// Take an undo back
    #[arg(long)]
    redo: bool,
}

#[derive(Serialize)]
struct File {
    path: String,
    change: String,
    ignored: bool,
}

#[derive(Serialize)]
struct DiffRecord<'a> {
    session: &'a str,
    files: Vec<File>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

#[derive(Serialize)]
struct UndoRecord<'a> {
    session: &'a str,
    restored: Vec<File>,
    refused: Vec<Refused>,
}

#[derive(Serialize)]
struct Refused {
    path: String,
    reason: String,
}

impl Diff {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let engine = surroundings::engine()?;
        let session = self.which.open(&engine)?;
        let changes = engine.changes(&session)?;
        let mut patch = Vec::new();
        for change in changes.list.iter().filter(|_| !self.files) {
            patch.append(&mut changes.patch(change)?);
        }
        match format {
            Format::Json => {
                let diff = (!self.files).then(|| String::from_utf8_lossy(&patch).into_owned());
                output::print_json(&DiffRecord { session: session.id(), files: files(&changes.list), diff })?;
            }
            Format::Text if changes.list.is_empty() => eprintln!("Session {} changed nothing.", session.id()),
            Format::Text if self.files => output::print(&lines(&changes.list))?,
            Format::Text if io::stdout().is_terminal() => {
                output::print(&coloured_diff(&String::from_utf8_lossy(&patch)))?
            }
            Format::Text => output::print_bytes(&patch)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Undo {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let engine = surroundings::engine()?;
        let session = self.which.open(&engine)?;
        let mut session = engine.writable(session)?;
        let applied = engine.restore(&mut session, if self.redo { Direction::Redo } else { Direction::Undo })?;
        match format {
            Format::Json => {
                let refused = applied.refused.iter();
                let refused =
                    refused.map(|(path, why)| Refused { path: path.display().to_string(), reason: why.to_string() });
                output::print_json(&UndoRecord {
                    session: session.id(),
                    restored: files(&applied.made),
                    refused: refused.collect(),
                })?;
            }
            Format::Text => output::print(&self.account(&applied, session.id()))?,
        }
        if let Some(Isolation { worktree, branch, .. }) = &session.state().isolation {
            eprintln!(
                "This session's files are in {}. The commits on {branch} stay as they are.",
                printable(&worktree.to_string_lossy())
            );
        }
        if let Completion { status: Status::Cancelled, receipt: Some(receipt), .. } = session.completion() {
            let verify = shell_line(["jeden", "verify", &receipt.to_string_lossy()]);
            match self.redo {
                true => eprintln!("The session stays cancelled. `{verify}` says whether its receipt holds again."),
                false => eprintln!("The session's verified work now counts as cancelled."),
            }
        }
        for (path, why) in &applied.refused {
            eprintln!("{BAD}refused:{BAD:#} {} is left as it is, because {why}", printable(&path.to_string_lossy()));
        }
        Ok(if applied.refused.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn account(&self, applied: &Applied, session: &str) -> String {
        let back = shell_line(
            ["jeden", "undo"].into_iter().chain((!self.redo).then_some("--redo")).chain(["--session", session]),
        );
        let state = if self.redo { "the session left them" } else { "they were before the session" };
        match (applied.made.is_empty(), applied.needless.is_empty()) {
            (false, _) => format!("{}\nTo take this back: {BOLD}{back}{BOLD:#}\n", lines(&applied.made)),
            _ if !applied.refused.is_empty() => String::new(),
            (true, false) => format!("The files already are as {state}. For the opposite: {BOLD}{back}{BOLD:#}\n"),
            (true, true) => format!("Session {session} changed nothing.\n"),
        }
    }
}

fn files(changes: &[Change]) -> Vec<File> {
    let file = |change: &Change| File {
        path: change.path.display().to_string(),
        change: change.kind.to_string(),
        ignored: change.is_ignored(),
    };
    changes.iter().map(file).collect()
}

fn lines(changes: &[Change]) -> String {
    changes.iter().map(|change| format!("{change}\n")).collect()
}
