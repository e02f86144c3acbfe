//! What one model turned out not to accept. Each is learned from one refusal and then remembered.

mod learning;

use jeden_contracts::chat::{Api, Effort};

use crate::{Endpoint, ModelInfo, Service};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reasoning {
    /// Sent back as it came.
    #[default]
    Echoed,
    /// Every assistant message must have the field, even one that another model wrote.
    Demanded,
    Refused,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Quirks {
    pub api: Api,
    pub max_completion_tokens: bool,
    pub no_stream: bool,
    pub no_stream_options: bool,
    pub no_cache_hints: bool,
    pub no_images: bool,
    /// Messages' `thinking`, which not every model that has an effort takes.
    pub no_thinking_switch: bool,
    /// Responses' `include`, which a model that does not reason refuses.
    pub no_include: bool,
    pub reasoning: Reasoning,
    /// The window that a refusal named.
    pub stated_window: Option<u64>,
    listed_window: Option<u64>,
    no_schema: bool,
    no_temperature: bool,
    no_effort: bool,
    /// The nearest level that the model has to the one asked for.
    nearest_effort: Option<Effort>,
    has_refused_a_seal: bool,
    max_output: Option<u32>,
    /// A guess, for a server that finds the budget too large but names no limit.
    guessed_output: Option<u32>,
    /// The output that the account's credit was last said to cover.
    affordable: Option<u32>,
    is_gateway: bool,
}

impl Quirks {
    pub fn new(endpoint: &Endpoint, info: &ModelInfo) -> Self {
        // The gateway refuses every key that it does not know.
        let is_gateway = endpoint.service() == Service::Gateway;
        Self {
            api: endpoint.api(),
            max_completion_tokens: false,
            no_stream: false,
            no_stream_options: is_gateway,
            no_cache_hints: is_gateway,
            no_images: false,
            no_thinking_switch: false,
            no_include: false,
            reasoning: Reasoning::Echoed,
            stated_window: None,
            listed_window: info.context_window,
            no_schema: is_gateway,
            no_temperature: false,
            no_effort: false,
            nearest_effort: None,
            has_refused_a_seal: false,
            max_output: info.max_output_tokens,
            guessed_output: None,
            affordable: None,
            is_gateway,
        }
    }
}
