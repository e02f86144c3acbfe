//! The moments of a run at which hooks have a say. They can stop work or send it back, and never accept it.

use jeden_contracts::completion::{Blocker, Request, Status};
use jeden_tools::Moment;
use jeden_verifier::controller;

use super::{Flow, Halt, Run, locked};

const OPERATION: &str = "hook";
/// The most that hooks may add to a conversation at once.
const CONTEXT_BYTES: usize = 16 * 1024;

impl Run<'_> {
    /// Announces the session, the first time that this process takes it up, and each request that no model has seen.
    pub(super) fn open_with_hooks(&self) -> Flow<()> {
        let id = self.session().id().to_owned();
        if self.parent.is_none() && !locked(&self.runner.engine.started).contains(&id) {
            self.tools.warnings().iter().for_each(|warning| self.warn(warning));
            let is_new = self.read(|state| state.requests.len() == 1 && state.revision <= 2);
            self.start_with_hooks(if is_new { "startup" } else { "resume" })?;
            locked(&self.runner.engine.started).insert(id);
        }
        let unplanned = |request: &&Request| request.frozen.is_none();
        for request in self.read(|state| state.open_requests().filter(unplanned).cloned().collect::<Vec<_>>()) {
            let author = if self.parent.is_some() { "agent" } else { "user" };
            if let Some(reason) = self.announce(Moment::Prompt { text: &request.prompt, author })? {
                let lifted_by = vec!["cancel".to_owned(), request.id.to_string()];
                let blocker = Blocker { lifted_by, ..Blocker::new(OPERATION, reason) };
                return Err(Halt::Stop { status: Status::Blocked, blocker });
            }
        }
        Ok(())
    }

    pub fn start_with_hooks(&self, source: &str) -> Flow<()> {
        let objection = self.announce(Moment::SessionStart { source })?;
        objection.map_or(Ok(()), |reason| Err(Halt::stop(Status::Blocked, OPERATION, reason)))
    }

    /// Whether a hook has sent a final answer back.
    pub fn is_held_back(&self, answer: &str) -> Flow<bool> {
        let again = self.read(|state| state.blocker.as_ref().is_some_and(|cause| cause.operation == OPERATION));
        let Some(reason) = self.announce(Moment::Stop { answer, again })? else { return Ok(false) };
        let sent_back = self.decide(|state| Ok::<_, ()>(controller::send_back(state, Blocker::new(OPERATION, reason))));
        Ok(sent_back?.is_ok())
    }

    /// What hooks have added for the executor since it was last told.
    pub fn take_hook_context(&self) -> Option<String> {
        let added = std::mem::take(&mut *locked(&self.hook_context));
        (!added.is_empty())
            .then(|| format!("From the operator's hooks:\n{}", self.clip(&added.join("\n"), CONTEXT_BYTES)))
    }

    /// Stops the work if a hook has answered `"continue": false`.
    pub(super) fn obey_hooks(&self) -> Flow<()> {
        let halt = |reason| Halt::stop(Status::Blocked, OPERATION, self.clip(reason, CONTEXT_BYTES));
        self.tools.halted_by_hook().map(halt).map_or(Ok(()), Err)
    }

    /// The reason, if a hook blocks.
    fn announce(&self, moment: Moment<'_>) -> Flow<Option<String>> {
        let announce = || self.tools.announce(moment, &self.cancel);
        let verdict = if self.tools.has_hooks() { self.step(announce)? } else { announce() };
        if self.cancel.is_cancelled() {
            return Err(self.cancellation(OPERATION));
        }
        self.obey_hooks()?;
        locked(&self.hook_context).extend(verdict.context);
        Ok(verdict.blocked.map(|reason| self.clip(&reason, CONTEXT_BYTES)))
    }
}
