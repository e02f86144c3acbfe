//! Why an operation did not start, or could not record how it ended. Any other ending is a status in the summary.

use jeden_ledger::LedgerError;
use jeden_ledger::memory::MemoryError;
use jeden_verifier::controller::OperatorError;

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Config(#[from] jeden_config::Error),
    #[error(transparent)]
    Endpoint(#[from] jeden_model::EndpointError),
    #[error(transparent)]
    Extension(#[from] jeden_tools::ExtensionError),
    #[error(transparent)]
    Operator(#[from] OperatorError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    #[error(transparent)]
    Memory(#[from] MemoryError),
    /// The machine failed before there was a request to record it on.
    #[error("{0}")]
    Machine(String),
}

impl From<jeden_workspace::Error> for EngineError {
    fn from(error: jeden_workspace::Error) -> Self {
        match error {
            jeden_workspace::Error::NoRepository { .. } | jeden_workspace::Error::ShallowSubmodule { .. } => {
                Self::Usage(error.to_string())
            }
            _ => Self::machine(error),
        }
    }
}

impl EngineError {
    /// Whether the call or the configuration is at fault, rather than the machine.
    pub fn is_usage(&self) -> bool {
        !matches!(
            self,
            Self::Machine(_)
                | Self::Memory(MemoryError::Database(_))
                | Self::Ledger(LedgerError::Io { .. } | LedgerError::Damaged { .. })
        )
    }

    pub(crate) fn usage(fault: impl ToString) -> Self {
        Self::Usage(fault.to_string())
    }

    pub(crate) fn machine(error: impl ToString) -> Self {
        Self::Machine(error.to_string())
    }
}
