//! Reading a receipt and holding a tree to it. Its signature is checked by the caller, before any of this.

use jeden_contracts::Digest;
use jeden_contracts::proof::{Census, CheckRun};
use jeden_contracts::receipt::{PREDICATE_TYPE, STATEMENT_TYPE, Statement};

use crate::census::{self, Shortfall, name};

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is not a receipt that this version of jeden can read ({0})")]
    Unreadable(String),
    #[error("it is for tree {}, and this is tree {}; check out the files that it was issued for, which after --isolate are on the run's branch", issued.short(), found.short())]
    OtherTree { issued: Digest, found: Digest },
}

pub fn read(bytes: &[u8]) -> Result<Statement, Fault> {
    let statement: Statement = serde_json::from_slice(bytes).map_err(|error| Fault::Unreadable(error.to_string()))?;
    match (statement.statement_type.as_str(), statement.predicate_type.as_str()) {
        (STATEMENT_TYPE, PREDICATE_TYPE) => Ok(statement),
        (_, other) => Err(Fault::Unreadable(format!("its type is {other}"))),
    }
}

pub fn holds_for(statement: &Statement, found: Digest) -> Result<(), Fault> {
    let issued = statement.subject[0].digest.sha256;
    if issued == found { Ok(()) } else { Err(Fault::OtherTree { issued, found }) }
}

/// What a receipt keeps of a run: no output, and of the tests' names only those that failed.
pub fn abridged(run: &CheckRun) -> CheckRun {
    let census = run.census.clone().map(|census| Census { passed: Vec::new(), ..census });
    CheckRun { output: String::new(), census, ..run.clone() }
}

/// How a new run of a check is worse than the one that was accepted, if it is.
pub fn regression(accepted: &CheckRun, known_failing: &[String], rerun: &CheckRun) -> Option<String> {
    let is_excused = |test: &&str| {
        accepted.census.iter().flat_map(Census::faults).any(|fault| fault == *test)
            || known_failing.iter().any(|pattern| name::covers(pattern, test))
    };
    let (excused, new): (Vec<&str>, Vec<&str>) = rerun.census.iter().flat_map(Census::faults).partition(is_excused);
    let has_unnamed_failures = rerun.census.as_ref().is_some_and(|census| census.failures > census.failed.len());
    if !new.is_empty() {
        return Some(format!("fails {}", name::list(new)));
    }
    if rerun.is_red() && accepted.is_red() && accepted.census.is_none() {
        // Only an exam that was struck whole is accepted like that.
        return None;
    }
    if rerun.is_red() && (excused.is_empty() || has_unnamed_failures) {
        return Some("fails".to_owned());
    }
    match census::shortfall(accepted.census.as_ref(), rerun.census.as_ref())? {
        Shortfall::NothingRan if accepted.census.as_ref().is_some_and(|census| census.ran == 0) => None,
        _ => Some("runs fewer tests than the receipt says".to_owned()),
    }
}
