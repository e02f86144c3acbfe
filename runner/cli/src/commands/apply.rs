//! `jeden apply`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anstream::eprintln;
use clap::Args;
use jeden_changes::{Application, Outcome};
use jeden_commands::files::{ChangedFile, Refused};
use serde::Serialize;

use super::changes::name_paths;
use crate::error::Result;
use crate::flags::SessionFlags;
use crate::output::style::{BAD, GOOD, WARN, printable};
use crate::output::{self, Format};
use crate::surroundings;

#[derive(Debug, Args)]
pub struct Apply {
    #[command(flatten)]
    which: SessionFlags,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ApplyRecord<'a> {
    session: &'a str,
    workspace: &'a str,
    dry_run: bool,
    /// False if anything is refused, and then nothing was changed.
    applied: bool,
    files: Vec<ChangedFile>,
    /// Those of the files that also keep the user's edits.
    merged: Vec<String>,
    ignored: Vec<ChangedFile>,
    refused: Vec<Refused>,
    /// Whether the workspace is now the tree on which the work was verified.
    proved: bool,
    differing: &'a [String],
}

impl Apply {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let home = surroundings::home()?;
        let mut session = home.writable(self.which.open(&home)?)?;
        let application = jeden_changes::apply(&home, &mut session, self.which.cwd.as_deref(), self.dry_run)?;
        let Application { folder, plan, ignored, outcome } = &application;
        let (refused, differing) = match outcome {
            Outcome::Refused(refused) => (&refused[..], &[][..]),
            Outcome::Differs(paths) | Outcome::LeftOnBranch { paths, .. } => (&[][..], &paths[..]),
            Outcome::Proved | Outcome::Unverified => (&[][..], &[][..]),
        };
        let refused: Vec<_> = refused.iter().map(|(path, why)| Refused::new(path, why)).collect();
        let applied = refused.is_empty();
        for Refused { path, reason } in &refused {
            eprintln!("{BAD}refused:{BAD:#} {}, because {}", printable(path), printable(reason));
        }
        match format {
            Format::Json => output::print_json(&ApplyRecord {
                session: session.id(),
                workspace: &folder.to_string_lossy(),
                dry_run: self.dry_run,
                applied,
                files: ChangedFile::list(if applied { &plan.edit.files } else { &[] }),
                merged: plan.merged.iter().filter(|_| applied).map(|path| path.display().to_string()).collect(),
                ignored: ChangedFile::list(ignored),
                refused,
                proved: *outcome == Outcome::Proved,
                differing,
            })?,
            Format::Text if applied => output::print(&self.account(&application))?,
            Format::Text => eprintln!("Nothing was changed. Set those edits aside and apply again, or merge by hand."),
        }
        Ok(if applied { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn account(&self, Application { plan, ignored, outcome, .. }: &Application) -> String {
        let mut text = String::new();
        for change in &plan.edit.files {
            let remark = if plan.merged.contains(&change.path) { " (merged with your edits)" } else { "" };
            let _ = writeln!(text, "{change}{remark}");
        }
        if plan.edit.files.is_empty() {
            text += "The workspace already has all of the session's work.\n";
        }
        if !ignored.is_empty() {
            let paths: Vec<PathBuf> = ignored.iter().map(|change| change.path.clone()).collect();
            let _ = writeln!(text, "Not taken, because git ignores them: {}", name_paths(&paths));
        }
        let is = if self.dry_run { "would be" } else { "is" };
        let _ = match outcome {
            Outcome::Proved => writeln!(text, "{GOOD}The result {is} the proved tree.{GOOD:#}"),
            Outcome::Differs(paths) => writeln!(
                text,
                "{WARN}The result {is} unproved:{WARN:#} it differs from the proved tree in {}. `jeden prove` judges it.",
                name_paths(paths)
            ),
            Outcome::LeftOnBranch { paths, branch } => writeln!(
                text,
                "{WARN}The result {is} unproved:{WARN:#} only the branch has the changes to {}. Merge {branch} for those.",
                name_paths(paths)
            ),
            _ => writeln!(text, "{WARN}The result {is} unproved:{WARN:#} the session's work is not complete."),
        };
        text
    }
}
