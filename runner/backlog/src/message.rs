//! The message of a landed commit. Its trailers let the branch itself say what has landed.

use std::fmt::Write;

use jeden_contracts::Digest;
use jeden_contracts::terms::{Check, Terms};
use jeden_home::OperationError;
use jeden_ledger::browse::one_line;
use jeden_secrets::Redactor;

use crate::items::Item;
use crate::record::Acceptance;
use crate::repository::Repository;

const ITEM: &str = "Jeden-Item: ";
const CHECK: &str = "Jeden-Check: ";
const SUBJECT_CHARACTERS: usize = 70;

/// What a commit says of itself.
pub struct Landed {
    pub commit: String,
    pub identity: String,
    pub checks: Vec<Check>,
}

fn subject(item: &Item, redactor: &Redactor) -> String {
    let first_line = item.prompt.trim().lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
    one_line(&redactor.redact(first_line), SUBJECT_CHARACTERS)
}

pub fn of_unproved_work(item: &Item, redactor: &Redactor) -> String {
    format!("Not verified: {}\n", subject(item, redactor))
}

pub fn of_proved_work(item: &Item, acceptance: &Acceptance, terms: &Terms, redactor: &Redactor) -> String {
    let Acceptance { session, grade, receipt, .. } = acceptance;
    let closing = item.issue.map(|number| format!("Closes #{number}\n\n")).unwrap_or_default();
    let mut message = format!(
        "{}\n\n{closing}{ITEM}{} {}\nJeden-Grade: {grade}\nJeden-Session: {session}\nJeden-Receipt: sha256:{}\n",
        subject(item, redactor),
        item.identity,
        item.name,
        Digest::of(receipt)
    );
    let visible = terms.checks.iter().filter(|frozen| !frozen.origin.is_hidden());
    for check in visible.filter_map(|frozen| serde_json::to_string(&frozen.check).ok()) {
        let _ = writeln!(message, "{CHECK}{}", redactor.redact(&check));
    }
    message
}

/// The items among these commits, the latest first.
pub fn landed_in(repository: &Repository, range: &str) -> Result<Vec<Landed>, OperationError> {
    // The subject is somebody's text, so only the body counts.
    let log = repository.text(&[
        "log",
        "--topo-order",
        "--fixed-strings",
        "--grep",
        ITEM,
        "--format=%H%n%b%x00",
        range,
        "--",
    ])?;
    let mut found: Vec<Landed> = Vec::new();
    for (commit, body) in log.split('\0').filter_map(|entry| entry.trim_start().split_once('\n')) {
        // A squashed commit may hold the messages of several items, indented.
        for line in body.lines().map(str::trim_start) {
            if let Some((identity, _)) = line.strip_prefix(ITEM).and_then(|rest| rest.split_once(' ')) {
                found.push(Landed { commit: commit.to_owned(), identity: identity.to_owned(), checks: Vec::new() });
            } else if let Some((check, item)) =
                line.strip_prefix(CHECK).zip(found.last_mut().filter(|it| it.commit == commit))
            {
                item.checks.extend(serde_json::from_str::<Check>(check).ok());
            }
        }
    }
    Ok(found)
}
