//! `jeden diff` and `jeden undo`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::eprintln;
use clap::Args;
use jeden_changes::{Direction, Restoration, SessionChanges};
use jeden_commands::files::{ChangedFile, Refused};
use jeden_contracts::completion::Status;
use jeden_contracts::transcript::Isolation;
use jeden_workspace::Change;
use serde::Serialize;

use crate::error::Result;
use crate::flags::SessionFlags;
use crate::output::redaction::RedactFlags;
use crate::output::style::{BAD, BOLD, coloured_diff, one_line, printable};
use crate::output::{self, Format, shell_line, view};
use crate::surroundings;

#[derive(Debug, Args)]
pub struct Diff {
    #[command(flatten)]
    which: SessionFlags,
    /// List the changed files only
    #[arg(long, visible_alias = "stat")]
    files: bool,
    #[command(flatten)]
    redact: RedactFlags,
}

#[derive(Debug, Args)]
pub struct Undo {
    #[command(flatten)]
    which: SessionFlags,
    /// Take an undo back
    #[arg(long)]
    redo: bool,
    /// Also put back the files whose changes may be somebody else's; --redo takes that back too
    #[arg(long, conflicts_with = "redo")]
    force: bool,
}

#[derive(Serialize)]
struct DiffRecord<'a> {
    session: &'a str,
    files: Vec<ChangedFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    /// Changed files that are not known to be the session's.
    foreign: Vec<String>,
}

#[derive(Serialize)]
struct UndoRecord<'a> {
    session: &'a str,
    restored: Vec<ChangedFile>,
    refused: &'a [Refused],
    /// What others changed while the session ran.
    foreign: Vec<String>,
}

impl Diff {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let home = surroundings::home()?;
        let session = self.which.open(&home)?;
        let changes = SessionChanges::of(&home, &session)?;
        let is_for_people = format == Format::Text && io::stdout().is_terminal();
        // A binary hunk would carry a secret past the redactor.
        let is_for_git = !self.files && !is_for_people && !self.redact.is_on();
        let (patch, lacking) = match self.files {
            true => Default::default(),
            false if is_for_git => changes.patch()?,
            false => (changes.readable()?, Vec::new()),
        };
        let redaction = if self.files { Default::default() } else { self.redact.of(&home, &session) };
        let patch = redaction.0.redact_bytes(&patch);
        match format {
            Format::Json => output::print_json(&DiffRecord {
                session: session.id(),
                files: ChangedFile::list(&changes.list),
                diff: (!self.files).then(|| String::from_utf8_lossy(&patch).into_owned()),
                foreign: texts(&changes.left_out),
            })?,
            Format::Text if changes.list.is_empty() => eprintln!("Session {} changed nothing.", session.id()),
            Format::Text if self.files => output::print(&lines(&changes.list))?,
            Format::Text if is_for_people => output::print(&coloured_diff(&String::from_utf8_lossy(&patch)))?,
            Format::Text => output::print_bytes(&patch)?,
        }
        if !changes.left_out.is_empty() {
            eprintln!(
                "Left out, because no step of the session is known to have changed them: {}",
                name_paths(&changes.left_out)
            );
        }
        if is_for_git && !changes.private.is_empty() {
            eprintln!("Left out, because git ignores your own copies: {}", name_paths(&changes.private));
        }
        let too_large = |change| format!("the patch lacks a file that was too large to keep a copy of: {change}");
        view::warn(&lacking.iter().map(too_large).collect::<Vec<_>>());
        Ok(if lacking.iter().all(Change::is_ignored) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Undo {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let home = surroundings::home()?;
        let mut session = home.writable(self.which.open(&home)?)?;
        let direction = match (self.redo, self.force) {
            (true, _) => Direction::Redo,
            (false, true) => Direction::ForcedUndo,
            (false, false) => Direction::Undo,
        };
        let applied = jeden_changes::restore(&home, &mut session, direction)?;
        let obstacles = applied.refused.iter().map(|(path, why)| Refused::new(path, why));
        let refused: Vec<_> =
            obstacles.chain(applied.doubtful.iter().map(|(path, why)| Refused::new(path, why))).collect();
        match format {
            Format::Json => output::print_json(&UndoRecord {
                session: session.id(),
                restored: ChangedFile::list(&applied.made),
                refused: &refused,
                foreign: texts(&applied.foreign),
            })?,
            Format::Text => output::print(&self.account(&applied, session.id()))?,
        }
        if let Some(Isolation { worktree, branch, .. }) = &session.state().isolation {
            eprintln!(
                "This session's files are in {}. The commits on {branch} stay as they are.",
                printable(&worktree.to_string_lossy())
            );
        }
        if let (Status::Cancelled, Some(receipt)) = (session.work().status, &session.work().receipt) {
            let verify = shell_line(["jeden", "verify", &receipt.to_string_lossy()]);
            match self.redo {
                true => eprintln!("The session stays cancelled. `{verify}` says whether its receipt holds again."),
                false => eprintln!("The session's verified work now counts as cancelled."),
            }
        }
        if !applied.foreign.is_empty() {
            eprintln!("Left as they are, because somebody else changed them: {}", name_paths(&applied.foreign));
        }
        for Refused { path, reason } in &refused {
            eprintln!("{BAD}refused:{BAD:#} {} is left as it is, because {}", printable(path), printable(reason));
        }
        if !applied.doubtful.is_empty() {
            eprintln!("If those changes are the session's after all, add --force.");
        }
        Ok(if refused.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn account(&self, applied: &Restoration, session: &str) -> String {
        let back = shell_line(
            ["jeden", "undo"].into_iter().chain((!self.redo).then_some("--redo")).chain(["--session", session]),
        );
        let state = if self.redo { "the session left them" } else { "they were before the session" };
        match (applied.made.is_empty(), applied.needless.is_empty()) {
            (false, _) => format!("{}\nTo take this back: {BOLD}{back}{BOLD:#}\n", lines(&applied.made)),
            _ if !applied.refused.is_empty() || !applied.doubtful.is_empty() => String::new(),
            (true, false) => format!("The files already are as {state}. For the opposite: {BOLD}{back}{BOLD:#}\n"),
            (true, true) => format!("Session {session} changed nothing.\n"),
        }
    }
}

/// The first few, on one line.
pub fn name_paths(paths: &[impl AsRef<Path>]) -> String {
    const SHOWN: usize = 20;
    let names = paths.iter().take(SHOWN).map(|path| one_line(&path.as_ref().to_string_lossy(), 200));
    let rest = (paths.len() > SHOWN).then(|| format!("and {} more", paths.len() - SHOWN));
    names.chain(rest).collect::<Vec<_>>().join(", ")
}

fn texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

fn lines(changes: &[Change]) -> String {
    changes.iter().map(|change| format!("{change}\n")).collect()
}
