#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Its variables are wrong, and nothing was sent.
    Setup,
    /// It gave no whole answer in time.
    Down,
    /// It answered with this status.
    Refused(u16),
    Malformed,
    Cancelled,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct ServiceError {
    pub fault: Fault,
    pub message: String,
}

impl ServiceError {
    pub(crate) fn setup(message: String) -> Self {
        Self { fault: Fault::Setup, message }
    }

    /// Whether time alone may mend it.
    pub fn may_pass(&self) -> bool {
        matches!(self.fault, Fault::Down | Fault::Refused(408 | 429 | 500..))
    }
}
