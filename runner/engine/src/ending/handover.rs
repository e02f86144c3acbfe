//! Leaves isolated work on its branch, in a commit that says whether it is verified.

use jeden_contracts::completion::Summary;
use jeden_home::OperationError;
use jeden_ledger::browse::printable;
use jeden_secrets::Redactor;
use jeden_workspace::{Handover, Policy, Snapshot, Work};

use crate::run::state::Run;

const SUBJECT_CHARACTERS: usize = 56;

/// The tree as git would store it. `None` for work that is not isolated.
pub fn prepare(run: &Run<'_>, now: &Snapshot) -> Result<Option<Handover>, jeden_workspace::Error> {
    let Some(isolation) = &run.journal.session.state().isolation else { return Ok(None) };
    let Ok(prefix) = run.kit.runner.workspace().strip_prefix(&isolation.worktree) else { return Ok(None) };
    let first = run.state().requests.iter().find_map(|request| request.frozen.as_ref());
    let before = first.map_or_else(|| Ok(now.clone()), |frozen| run.kit.tracker.load(frozen.baseline.snapshot))?;
    let work = Work { prefix, start: isolation.start.as_deref(), before: &before, now };
    let policy = Policy { workspace: isolation.worktree.clone(), ..run.kit.sandbox.policy().clone() };
    Handover::prepare(policy, work).map(Some)
}

/// `claimed` is what was prepared for the last final answer.
pub fn commit(run: &Run<'_>, summary: &Summary, claimed: Option<Handover>) -> Result<(), OperationError> {
    let Summary { completion, isolation: Some(isolation), .. } = summary else { return Ok(()) };
    // Edits made after a verdict are not the session's work, and must not bury its verified commit.
    if completion.is_only_planned() || !completion.changed_since.is_empty() {
        return Ok(());
    }
    let failed = |cause: &dyn std::fmt::Display| {
        OperationError::Machine(format!("the work in {} could not be committed: {cause}", isolation.worktree.display()))
    };
    let handover = match claimed.filter(|_| completion.complete) {
        Some(accepted) => Ok(Some(accepted)),
        None => run.kit.tracker.snapshot().and_then(|tree| prepare(run, &tree)),
    };
    let Some(handover) = handover.map_err(|error| failed(&error))? else { return Ok(()) };
    if completion.complete && !handover.gaps.is_empty() {
        return Err(failed(&handover.gaps.join("; ")));
    }
    let message = commit_message(summary, &run.kit.runner.redactor());
    handover.commit(&isolation.branch, &message).map_err(|error| failed(&error))
}

fn commit_message(Summary { session, completion, .. }: &Summary, redactor: &Redactor) -> String {
    let prompt = printable(completion.requests.last().map_or("", |request| &request.prompt));
    let prompt = redactor.redact(&prompt);
    let subject: String = prompt.trim().lines().next().unwrap_or_default().chars().take(SUBJECT_CHARACTERS).collect();
    let mark = if completion.complete { "Verified" } else { "Not verified" };
    let assurance = completion.assurance.map(|level| format!("Jeden-Assurance: {level}\n")).unwrap_or_default();
    format!(
        "{mark}: {}\n\nJeden-Status: {}\n{assurance}Jeden-Session: {session}\n",
        subject.trim_end(),
        completion.status
    )
}
