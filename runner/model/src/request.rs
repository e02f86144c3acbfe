//! What a caller asks of a model, and what it gets.

use jeden_contracts::chat::{Effort, Reply, Spend, Stage, ToolSpec};
use serde_json::Value;

use crate::body;
use crate::history::{History, estimate_tokens};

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

#[derive(Debug, Clone)]
pub struct Completion {
    pub reply: Reply,
    /// The output budget ended the answer.
    pub cut_off: bool,
    pub spend: Spend,
}
