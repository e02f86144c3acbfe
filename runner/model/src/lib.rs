//! The client of a model endpoint: wire formats, streams, retries and prices. It knows nothing of tools or tasks.
//!
//! Calls block. Nothing is opened, resolved or loaded before the first one.

mod answer;
mod assembler;
mod body;
mod bundled;
mod catalog;
mod client;
mod endpoint;
mod error;
mod format;
mod history;
mod policy;
mod quirks;
mod refusal;
mod signing;
mod sse;
mod transport;

use jeden_contracts::chat::{Effort, Reply, Spend, Stage, ToolSpec};
use serde_json::Value;

pub use catalog::{Catalog, ModelInfo};
pub use client::Client;
pub use endpoint::{Endpoint, EndpointError, Service};
pub use error::{Failure, FailureKind, ModelError};
pub use history::{CallResult, History, estimate_tokens};
pub use policy::{BillingTarget, Policy};

/// The most that one answer may hold: its text, reasoning and calls together.
pub const MAX_ANSWER_BYTES: usize = 16 << 20;
/// The most tool calls that one answer may hold.
pub const MAX_CALLS_PER_ANSWER: usize = 1024;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub stage: Stage,
    /// Lets a provider route a session's requests to the machine that has them cached.
    pub session: Option<&'a str>,
    pub model: &'a str,
    pub history: &'a History,
    pub tools: &'a [ToolSpec],
    /// A wish, not a guarantee: it is left out beside tools, and wherever the endpoint refuses it.
    pub response_schema: Option<&'a Value>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
}

impl Request<'_> {
    pub(crate) fn estimated_tokens(&self) -> u64 {
        self.history.estimated_tokens() + estimate_tokens(body::to_json(&self.tools).len())
    }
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

pub(crate) type Listener<'a> = dyn FnMut(Progress<'_>) + 'a;

#[derive(Debug, Clone)]
pub struct Completion {
    pub reply: Reply,
    /// The output budget ended the answer.
    pub cut_off: bool,
    pub spend: Spend,
}
