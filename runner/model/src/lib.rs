//! The client of a chat-completions endpoint: dialects, streams and retries. It knows nothing of tools or tasks.
//!
//! Calls block. Nothing is opened, resolved or loaded before the first one.

mod assembler;
mod body;
mod catalog;
mod client;
mod endpoint;
mod error;
mod history;
mod policy;
mod quirks;
mod refusal;
mod signing;
mod sse;
mod transport;

use jeden_contracts::chat::{Reply, Spend, Stage, ToolSpec};
use serde_json::Value;

pub use catalog::{Catalog, ModelInfo};
pub use client::Client;
pub use endpoint::{Dialect, Endpoint, EndpointError};
pub use error::{Failure, FailureKind, ModelError};
pub use history::{History, estimate_tokens};
pub use policy::{BillingTarget, Policy};

/// The most that one answer may hold: its text, reasoning and calls together.
pub const MAX_ANSWER_BYTES: usize = 16 << 20;
/// The most tool calls that one answer may hold.
pub const MAX_CALLS_PER_ANSWER: usize = 1024;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub stage: Stage,
    pub model: &'a str,
    pub history: &'a History,
    pub tools: &'a [ToolSpec],
    /// A wish, not a guarantee: it is left out beside tools, and wherever the endpoint refuses it.
    pub response_schema: Option<&'a Value>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
}

#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// An attempt failed, and whatever it streamed is void. The text says why, and what happens next.
    Retrying(&'a str),
    /// The call worked, but something about it deserves the operator's attention.
    Warning(&'a str),
    /// An attempt broke off after the model had begun. Providers bill those, so a budget must count them.
    Wasted(&'a Spend),
}

#[derive(Debug, Clone)]
pub struct Completion {
    pub reply: Reply,
    /// The output budget ended the answer.
    pub cut_off: bool,
    pub spend: Spend,
}
