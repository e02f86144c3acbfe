//! The ways in which an invocation ends early.

use jeden_contracts::completion::{Blocker, Status};
use jeden_ledger::LedgerError;

use crate::EngineError;

pub type Flow<T> = Result<T, Halt>;

#[derive(Debug)]
pub enum Halt {
    /// Work stays open, and this is recorded as the reason.
    Stop {
        status: Status,
        blocker: Blocker,
    },
    /// Nothing is left to run; the ledger already says why.
    Settled,
    Error(EngineError),
}

impl Halt {
    pub fn stop(status: Status, operation: impl ToString, message: impl ToString) -> Self {
        Self::Stop { status, blocker: Blocker::new(operation, message) }
    }

    /// Blocked on something that `jeden todo answer` can supply.
    pub fn awaiting_answer(cause: Blocker) -> Self {
        let lifted_by = vec!["answer".to_owned(), "YOUR ANSWER".to_owned()];
        Self::Stop { status: Status::Blocked, blocker: Blocker { lifted_by, ..cause } }
    }
}

impl From<LedgerError> for Halt {
    fn from(error: LedgerError) -> Self {
        Self::Error(error.into())
    }
}

pub trait During<T> {
    /// Records an error as the failure of `operation`, unless a cancellation caused it.
    fn during(self, run: &super::Run<'_>, operation: &str) -> Flow<T>;
}

impl<T, E: std::error::Error> During<T> for Result<T, E> {
    fn during(self, run: &super::Run<'_>, operation: &str) -> Flow<T> {
        self.map_err(|error| match run.cancel.is_cancelled() {
            true => run.cancellation(operation),
            false => Halt::stop(Status::Failed, operation, error),
        })
    }
}
