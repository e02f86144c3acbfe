use std::fmt;
use std::time::Duration;

use crate::MAX_ANSWER_BYTES;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the model call was cancelled")]
    Cancelled,
    /// Holds the endpoint's own words.
    #[error("the conversation does not fit the model's window: {0}. Set context.maxTokens to the window's size")]
    ContextOverflow(String),
    #[error(transparent)]
    Failed(#[from] Failure),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// No connection could be made.
    Unreachable,
    /// The server is overloaded, failing or silent, and the model has not begun to answer.
    Outage,
    /// An answer broke off or was garbled. Another attempt may do better.
    Transient,
    RateLimited,
    /// The money or the allowance is used up.
    Quota,
    /// This model cannot serve, though another might.
    ModelUnavailable,
    NoToolCalls,
    Credentials,
    Overflow,
    /// The request is refused as it stands.
    Rejected,
    /// The settings, the proxy or the certificates are wrong.
    Setup,
}

/// Why a call failed, in the endpoint's own words where it gave any.
#[derive(Debug, Clone, thiserror::Error)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub fix: Option<String>,
    pub(crate) retry_after: Option<Duration>,
    /// The endpoint turned down the subscription, and might take another.
    pub(crate) blames_payer: bool,
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), fix: None, retry_after: None, blames_payer: false }
    }

    pub(crate) fn transient(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Transient, message)
    }

    pub(crate) fn outage(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Outage, message)
    }

    pub(crate) fn ended_early() -> Self {
        Self::transient("the stream ended before the answer did")
    }

    pub(crate) fn answer_too_large() -> Self {
        Self::too_large("the answer", format_args!("{} MiB", MAX_ANSWER_BYTES >> 20))
    }

    pub(crate) fn too_large(what: &str, limit: impl fmt::Display) -> Self {
        Self::new(FailureKind::ModelUnavailable, format!("{what} is over the limit of {limit}"))
            .with_fix("Check that the endpoint honours max_tokens, or choose another model")
    }

    pub(crate) fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fix {
            Some(fix) => write!(f, "{}. {fix}", self.message.trim_end_matches('.')),
            None => f.write_str(&self.message),
        }
    }
}
