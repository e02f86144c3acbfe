//! The files in a session's folder, and what can be read of them without opening the session.

use std::fs;
use std::path::Path;

use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::completion::{RequestStatus, Status};
use jeden_contracts::transcript::{FORMAT_VERSION, SessionState};
use serde::Deserialize;

use crate::error::{At, LedgerError};

pub const STATE: &str = "state.json";
pub const TRANSCRIPT: &str = "transcript.jsonl";
pub const COMPLETION: &str = "completion.json";
pub const ARTIFACTS: &str = "artifacts";
pub const EXTENSIONS: &str = "extensions.json";
pub const STORE: &str = "store";
pub const VIEWS: &str = "views";
pub const CONDITIONS: &str = "conditions.json";
pub const PULSE: &str = "pulse";
pub const PENDING: &str = "pending.json";
/// What `state.json` is renamed to. It stays beside receipts that outlive their session.
pub const TOMBSTONE: &str = "pruned.json";
/// Held for one append, so that an operator can write between a runner's records.
pub const APPEND_LOCK: &str = "append.lock";
/// Held for a whole invocation.
pub const RUN_LOCK: &str = "run.lock";

/// The little that a listing needs of `completion.json`.
#[derive(Deserialize)]
pub struct Glance {
    pub version: u32,
    pub status: Status,
    pub requests: Vec<Asked>,
    pub blocker: Option<Blocker>,
}

#[derive(Deserialize)]
pub struct Asked {
    pub prompt: String,
    pub status: RequestStatus,
}

/// Whether the operator has lifted their own pause. A runner that had not reached it yet is then still at work.
pub fn is_resumed(status: Status, blocker: Option<&Blocker>, has_open_request: bool) -> bool {
    status == Status::Paused && has_open_request && blocker.is_some_and(|it| it.cause == Activity::Operator.into())
}

pub fn is_retired(folder: &Path) -> bool {
    folder.join(TOMBSTONE).exists()
}

pub fn read_state(folder: &Path) -> Result<SessionState, LedgerError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let path = folder.join(STATE);
    let bytes = match fs::read(&path) {
        Err(_) if is_retired(folder) => {
            return Err(LedgerError::Pruned { id: folder.file_name().unwrap_or_default().display().to_string() });
        }
        read => read.at("read", &path)?,
    };
    match serde_json::from_slice(&bytes) {
        Ok(Versioned { version }) if version > FORMAT_VERSION => Err(LedgerError::Newer { path, found: version }),
        _ => serde_json::from_slice(&bytes).map_err(|error| LedgerError::Damaged {
            path,
            offset: 0,
            fault: error.to_string(),
        }),
    }
}

/// `None` if `completion.json` is missing or damaged; an error if it is of a newer format.
pub fn read_glance(folder: &Path) -> Result<Option<Glance>, LedgerError> {
    let path = folder.join(COMPLETION);
    match fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Glance>(&bytes).ok()) {
        Some(glance) if glance.version > FORMAT_VERSION => Err(LedgerError::Newer { path, found: glance.version }),
        glance => Ok(glance),
    }
}
