//! Why a call gave no result. Every message is written for the model and says what to do next.

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_workspace::jail::JailError;

pub(crate) type Result<T, E = ToolError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ToolError {
    #[error("Refused: {0}")]
    Refused(String),
    #[error("Failed: {0}")]
    Failed(String),
    #[error(
        "Refused: {tool} needs {flag}, which the operator did not give. Do not retry it: do the work without it, or \
         answer that you are blocked until the operator continues with {flag}."
    )]
    MissingGrant { tool: String, flag: String },
    #[error("Interrupted before it finished; what it had done by then is unknown.")]
    Interrupted,
}

pub(crate) fn refused(cause: impl ToString) -> ToolError {
    ToolError::Refused(cause.to_string())
}

pub(crate) fn failed(cause: impl ToString) -> ToolError {
    ToolError::Failed(cause.to_string())
}

impl From<JailError> for ToolError {
    fn from(error: JailError) -> Self {
        if error.is_refusal() { refused(error) } else { failed(error) }
    }
}

impl From<ToolError> for ToolOutcome {
    fn from(error: ToolError) -> Self {
        let text = error.to_string();
        let (status, missing_grant) = match error {
            ToolError::Refused(_) => (ToolStatus::Refused, None),
            ToolError::Failed(_) => (ToolStatus::Failed, None),
            ToolError::MissingGrant { flag, .. } => (ToolStatus::Refused, Some(flag)),
            ToolError::Interrupted => (ToolStatus::Interrupted, None),
        };
        Self { status, text, missing_grant, ..Self::default() }
    }
}
