//! What the doctor says of one thing.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// A pursuit can run, though not at its best.
    Warning,
    Failed,
}

#[derive(Debug, Clone, Serialize)]
pub struct Diagnosis {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    pub fix: Option<String>,
}

impl Diagnosis {
    pub(super) fn ok(name: &'static str, detail: impl ToString) -> Self {
        Self { name, status: Health::Ok, detail: detail.to_string(), fix: None }
    }

    pub(super) fn warning(name: &'static str, detail: impl ToString, fix: &str) -> Self {
        Self { status: Health::Warning, ..Self::failed(name, detail, fix) }
    }

    pub(super) fn failed(name: &'static str, detail: impl ToString, fix: &str) -> Self {
        Self { name, status: Health::Failed, detail: detail.to_string(), fix: Some(fix.to_owned()) }
    }

    /// From an error that reads `cause; fix` or `cause. Fix`.
    pub(super) fn of_error(name: &'static str, error: impl ToString) -> Self {
        let message = error.to_string();
        let (cause, fix) = message.split_once("; ").or(message.split_once(". ")).unwrap_or((&message, "Correct it"));
        Self::failed(name, cause, fix)
    }
}
