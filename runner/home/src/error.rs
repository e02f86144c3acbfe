//! Why an operation did not start, or could not record how it ended. Any other ending is a status in the summary.

use jeden_ledger::LedgerError;
use jeden_ledger::memory::MemoryError;
use jeden_verifier::controller::OperatorError;

#[derive(Debug, thiserror::Error)]
pub enum OperationError {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Config(#[from] jeden_config::Error),
    #[error(transparent)]
    Endpoint(#[from] jeden_model::EndpointError),
    #[error(transparent)]
    Extension(#[from] jeden_tools::ExtensionError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    #[error(transparent)]
    Memory(#[from] MemoryError),
    /// The machine failed before there was a request to record it on.
    #[error("{0}")]
    Machine(String),
}

impl From<jeden_workspace::Error> for OperationError {
    fn from(error: jeden_workspace::Error) -> Self {
        match error {
            jeden_workspace::Error::NoRepository { .. } | jeden_workspace::Error::ShallowSubmodule { .. } => {
                Self::Usage(error.to_string())
            }
            _ => Self::machine(error),
        }
    }
}

impl From<OperatorError> for OperationError {
    fn from(error: OperatorError) -> Self {
        let advice = match error {
            OperatorError::Stale { .. } => "; look at `jeden todo list` and try again",
            OperatorError::Unknown(_) | OperatorError::NothingToDo(_) => "; `jeden todo list` shows what it has",
            OperatorError::NotFrozen(_) => "; `jeden todo continue` plans it",
            OperatorError::Illegal { .. } | OperatorError::Empty(_) => "",
        };
        Self::Usage(format!("{error}{advice}"))
    }
}

impl OperationError {
    /// Whether the call or the configuration is at fault, rather than the machine.
    pub fn is_usage(&self) -> bool {
        !matches!(
            self,
            Self::Machine(_)
                | Self::Memory(MemoryError::Database(_))
                | Self::Ledger(LedgerError::Io { .. } | LedgerError::Damaged { .. })
        )
    }

    pub fn usage(fault: impl ToString) -> Self {
        Self::Usage(fault.to_string())
    }

    pub fn machine(error: impl ToString) -> Self {
        Self::Machine(error.to_string())
    }
}
