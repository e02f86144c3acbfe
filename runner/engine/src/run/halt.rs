//! The ways in which an invocation ends early.

use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::completion::Status;
use jeden_contracts::remedy::Remedy;
use jeden_home::OperationError;
use jeden_ledger::LedgerError;

pub type Flow<T> = Result<T, Halt>;

#[derive(Debug)]
pub enum Halt {
    Stop(Stop),
    /// An error, which a cancellation may have caused.
    Failed(Activity, String),
    /// By an interrupt or by the time limit.
    Cancelled(Activity),
    /// Says which limit is reached.
    Limit(Activity, String),
    /// Nothing is left to run; the ledger already says why.
    Settled,
    Error(OperationError),
}

/// Work stays open, and this is recorded as the reason.
#[derive(Debug, Clone)]
pub struct Stop {
    pub status: Status,
    pub blocker: Blocker,
}

impl Stop {
    pub fn blocked(blocker: Blocker) -> Self {
        Self { status: Status::Blocked, blocker }
    }
}

impl Halt {
    pub fn stop(status: Status, cause: impl Into<Cause>, message: impl ToString) -> Self {
        Self::Stop(Stop { status, blocker: Blocker::new(cause, message) })
    }

    pub fn awaiting_answer(blocker: Blocker) -> Self {
        Stop::blocked(blocker.lifted_by(Remedy::Answer)).into()
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<LedgerError> for Halt {
    fn from(error: LedgerError) -> Self {
        Self::Error(error.into())
    }
}

pub trait During<T> {
    /// Makes an error the failure of that activity.
    fn during(self, activity: impl Into<Activity>) -> Flow<T>;
}

impl<T, E: std::error::Error> During<T> for Result<T, E> {
    fn during(self, activity: impl Into<Activity>) -> Flow<T> {
        self.map_err(|error| Halt::Failed(activity.into(), error.to_string()))
    }
}
