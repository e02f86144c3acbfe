//! What a run writes to the ledger and tells its front end.

use std::convert::Infallible;
use std::sync::MutexGuard;

use jeden_contracts::change::Change;
use jeden_contracts::chat::Spend;
use jeden_contracts::completion::Completion;
use jeden_contracts::event::Event;
use jeden_contracts::transcript::Record;
use jeden_ledger::usage::UsageLedger;
use jeden_ledger::{LedgerError, Session};
use jeden_tools::Host;

use super::{Run, locked};

impl<'a> Run<'a> {
    /// Hold it for one statement: most methods of a run take it too.
    pub fn session(&self) -> MutexGuard<'_, &'a mut Session> {
        locked(&self.session)
    }

    pub fn read<T>(&self, look: impl FnOnce(&Completion) -> T) -> T {
        look(self.session().completion())
    }

    pub fn record(&self, record: Record) -> Result<(), LedgerError> {
        self.session().append(record)
    }

    /// Has the controller decide on the latest state, and stores its decision. The inner error is its refusal.
    pub fn decide<E>(
        &self,
        decide: impl FnOnce(&Completion) -> Result<Change, E>,
    ) -> Result<Result<(), E>, LedgerError> {
        let mut session = self.session();
        let decided = session.change(decide)?;
        if decided.is_ok() {
            self.watch.note_own_change(&session);
        }
        drop(session);
        if decided.is_ok() {
            self.frontend.event(Event::Completion { state: Box::new(self.summary()) });
        }
        Ok(decided)
    }

    /// Stores a change that needs no decision.
    pub fn change(&self, change: Change) -> Result<(), LedgerError> {
        self.decide::<Infallible>(|_| Ok(change)).map(drop)
    }

    /// Counts a model call, whether or not its answer was of use.
    pub fn account(&self, spend: &Spend) {
        self.budget.spend(spend);
        if self.runner.options.only_proves {
            return;
        }
        // The transcript has it too, so a workspace that cannot be written is no reason to stop.
        if let Err(error) = UsageLedger::new(&self.runner.workspace).append(spend) {
            self.warn_once(&error.to_string());
        }
    }

    pub fn status(&self, message: impl ToString) {
        self.tell(Event::Status { message: message.to_string() });
    }

    pub fn warn(&self, message: impl ToString) {
        self.tell(Event::Warning { message: message.to_string() });
    }
}
