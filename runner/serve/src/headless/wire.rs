//! What goes over the wire, where it differs from `jeden rpc`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::fault::{Code, Fault};

pub const PROTOCOL: &str = "jeden.session.v1";
/// How many items a reply holds, unless the call sets a `limit`.
pub const PAGE: usize = 256;

#[derive(Deserialize)]
pub struct Call {
    pub method: String,
    #[serde(default)]
    pub params: Value,
    pub meta: Meta,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meta {
    pub protocol_version: String,
    #[serde(default)]
    pub idempotency_key: String,
    pub deadline_unix_millis: Option<i64>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Reply {
    Result { id: Value, result: Value },
    Error { id: Value, error: Refusal },
}

#[derive(Serialize)]
pub struct Refusal {
    #[serde(flatten)]
    fault: Fault,
    retryable: bool,
    details: Map<String, Value>,
}

impl Reply {
    pub fn new(id: Value, outcome: Result<Value, Fault>) -> Self {
        match outcome {
            Ok(result) => Self::Result { id, result },
            Err(fault) => {
                let retryable = matches!(fault.code, Code::SessionError | Code::DeadlineExceeded);
                Self::Error { id, error: Refusal { fault, retryable, details: Map::new() } }
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReconnectParams {
    pub reconnect_token: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplayParams {
    pub request_id: String,
    pub cursor: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Deserialize)]
pub struct ListParams {
    pub limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HistoryParams {
    pub session_id: String,
    pub limit: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredEvent {
    pub session_id: String,
    pub stream_id: String,
    /// Counts from 1 within a request.
    pub sequence: usize,
    pub event_id: String,
    pub request_id: String,
    pub kind: Value,
    pub payload: Value,
    pub terminal: bool,
}
