//! Apply and undo, and what came of each.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use jeden_changes::{Application, Direction, Outcome};
use jeden_contracts::text::counted;
use jeden_home::Home;
use jeden_ledger::Session;
use serde::Serialize;

use super::site::Result;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    session: String,
    /// False if any file was refused.
    is_whole: bool,
    message: String,
    /// A line for each file.
    files: Vec<String>,
}

pub fn apply(home: &Home, session: &mut Session, dry_run: bool) -> Result<Account> {
    let Application { plan, ignored, outcome, .. } = jeden_changes::apply(home, session, None, dry_run)?;
    let session = session.id().to_owned();
    let is = if dry_run { "would be" } else { "is" };
    let message = match outcome {
        Outcome::Refused(refused) => {
            let message = "Nothing was applied. Set your own edits aside and apply again, or merge by hand.".to_owned();
            return Ok(Account { session, is_whole: false, message, files: left_alone(&refused).collect() });
        }
        Outcome::Proved => format!("The result {is} the proved tree."),
        Outcome::Differs(paths) => {
            format!(
                "The result {is} unproved: it differs from the proved tree in {}. `jeden prove` judges it.",
                paths.join(", ")
            )
        }
        Outcome::LeftOnBranch { paths, branch } => {
            format!(
                "The result {is} unproved: only {branch} has the changes to {}. Merge it for those.",
                paths.join(", ")
            )
        }
        Outcome::Unverified => format!("The result {is} unproved: the session's work is not complete."),
    };
    let merged = |path: &PathBuf| if plan.merged.contains(path) { " (merged with your edits)" } else { "" };
    let taken = plan.edit.files.iter().map(|change| format!("{change}{}", merged(&change.path)));
    let files =
        taken.chain(ignored.iter().map(|it| format!("not taken, because git ignores it: {}", it.path.display())));
    let message = if dry_run { message } else { format!("Applied. {message}") };
    Ok(Account { session, is_whole: true, message, files: files.collect() })
}

pub fn restore(home: &Home, session: &mut Session, direction: Direction) -> Result<Account> {
    let done = jeden_changes::restore(home, session, direction)?;
    let state = if direction == Direction::Redo { "the session left" } else { "before the session" };
    let left: Vec<String> = left_alone(&done.refused).chain(left_alone(&done.doubtful)).collect();
    Ok(Account {
        session: session.id().to_owned(),
        is_whole: left.is_empty(),
        message: format!("Put {} back to the state {state}.", counted(done.made.len(), "file")),
        files: left,
    })
}

fn left_alone(files: &[(impl AsRef<Path>, impl Display)]) -> impl Iterator<Item = String> {
    files.iter().map(|(path, why)| format!("{} is left as it is, because {why}", path.as_ref().display()))
}
