//! Leaves isolated work on its branch, and holds a verdict back while that commit would not be the proved tree.

use std::sync::Arc;

use jeden_contracts::completion::{Blocker, Completion, Summary};
use jeden_ledger::browse::printable;
use jeden_secrets::Redactor;
use jeden_verifier::controller;
use jeden_workspace::{Handover, Policy, Snapshot, Work};

use super::{During, Flow, Run, locked};
use crate::EngineError;

const OPERATION: &str = "checks";
const SUBJECT_CHARACTERS: usize = 56;

impl Run<'_> {
    /// Sends a final answer back if a commit of the worktree would lack a part of it.
    pub fn cannot_be_handed_over(&self, tree: &Snapshot) -> Flow<bool> {
        let handover = self.prepare_handover(tree).during(self, OPERATION)?;
        locked(&self.handover).clone_from(&handover);
        let Some(handover) = handover.filter(|handover| !handover.gaps.is_empty()) else { return Ok(false) };
        let cause = format!("The branch would not hold the work as it is. {}.", handover.gaps.join(". "));
        let sent_back = self.decide(|state| Ok::<_, ()>(controller::send_back(state, Blocker::new(OPERATION, cause))));
        Ok(sent_back?.is_ok())
    }

    /// Git's name for the tree that was last claimed, if this invocation has isolated work to hand over.
    pub(super) fn claimed_git_tree(&self) -> Option<String> {
        locked(&self.handover).as_ref().map(|handover| handover.tree().to_owned())
    }

    /// Puts the worktree's files on its branch, in a commit that says whether they are verified.
    pub(super) fn commit(&self, summary: &Summary) -> Result<(), EngineError> {
        let Summary { completion, isolation: Some(isolation), .. } = summary else { return Ok(()) };
        // Edits made after a verdict are not the session's work, and must not bury its verified commit.
        if completion.is_only_planned() || !completion.changed_since.is_empty() {
            return Ok(());
        }
        let failed = |cause: &dyn std::fmt::Display| {
            EngineError::Machine(format!(
                "the work in {} could not be committed: {cause}",
                isolation.worktree.display()
            ))
        };
        let handover = match locked(&self.handover).take().filter(|_| completion.complete) {
            Some(accepted) => Ok(Some(accepted)),
            None => self.tracker.snapshot().and_then(|tree| self.prepare_handover(&tree)),
        };
        let Some(handover) = handover.map_err(|error| failed(&error))? else { return Ok(()) };
        if completion.complete && !handover.gaps.is_empty() {
            return Err(failed(&handover.gaps.join("; ")));
        }
        let message = commit_message(summary, &self.runner.redactor());
        handover.commit(&isolation.branch, &message).map_err(|error| failed(&error))
    }

    /// `None` for work that is not isolated.
    fn prepare_handover(&self, now: &Snapshot) -> Result<Option<Arc<Handover>>, jeden_workspace::Error> {
        let Some(isolation) = self.session().state().isolation.clone() else { return Ok(None) };
        let Ok(prefix) = self.runner.workspace().strip_prefix(&isolation.worktree) else { return Ok(None) };
        let first =
            |state: &Completion| Some(state.requests.iter().find_map(|it| it.frozen.as_ref())?.baseline.snapshot);
        let before = self.read(first).map_or_else(|| Ok(now.clone()), |id| self.tracker.load(id))?;
        let work = Work { prefix, start: isolation.start.as_deref(), before: &before, now };
        let policy = Policy { workspace: isolation.worktree.clone(), ..self.sandbox.policy().clone() };
        Handover::prepare(policy, work).map(|handover| Some(Arc::new(handover)))
    }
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
