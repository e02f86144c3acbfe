//! How a model's context window is shared out.

use jeden_config::{Settings, ToolCalls};
use jeden_model::ModelInfo;

use crate::full::FULL;
use crate::profile::Profile;
use crate::small::SMALL;

/// Assumed where neither the settings, the endpoint nor the bundled table say.
pub const ASSUMED_WINDOW_TOKENS: u64 = 128_000;
/// With JSON tool calls, a model counts as small unless its window is known to be larger than this.
const SMALL_TOKENS: u64 = 16_384;

#[derive(Clone, Copy)]
pub struct Window {
    pub tokens: u64,
    /// The output budget of one call, before any doubling.
    pub output: u32,
    /// The operator chose that budget, so the conversation gives way to it rather than the other way round.
    output_is_ordered: bool,
    pub profile: &'static Profile,
}

impl Window {
    /// `asked_output` is the operator's output budget for this stage, which beats the settings'.
    pub fn new(settings: &Settings, model: &ModelInfo, asked_output: Option<u32>) -> Self {
        let known = settings.context.max_tokens.map(u64::from).or(model.context_window);
        let (tokens, profile) = (known.unwrap_or(ASSUMED_WINDOW_TOKENS), profile(settings, known));
        let ordered = asked_output.map(u64::from).or(settings.context.max_output_tokens.map(u64::from));
        let usual = (profile.output_tokens)(tokens);
        let output = ordered.unwrap_or(usual.min(model.max_output_tokens.map_or(u64::MAX, u64::from)));
        Self { tokens, output: at_most_u32(output.max(1)), output_is_ordered: ordered.is_some(), profile }
    }

    /// How many tokens a request may hold.
    pub fn input(&self) -> u64 {
        let most_for_output = if self.output_is_ordered { self.tokens / 2 } else { self.tokens / 4 };
        self.tokens - most_for_output.min(2 * u64::from(self.output))
    }

    /// As much of an output budget as the window has left beside a request of so many tokens.
    pub fn fit(&self, budget: u32, request_tokens: u64) -> u32 {
        let room = self.tokens.saturating_sub(request_tokens).max(self.tokens / 8).max(1);
        if self.output_is_ordered { budget } else { budget.min(at_most_u32(room)) }
    }

    /// How many bytes of files and output one prompt may show.
    pub fn material(&self) -> usize {
        self.tokens.min(self.profile.material_bytes) as usize
    }
}

fn profile(settings: &Settings, known_tokens: Option<u64>) -> &'static Profile {
    let is_small = settings.tool_calls == ToolCalls::Json && known_tokens.is_none_or(|tokens| tokens <= SMALL_TOKENS);
    if is_small { &SMALL } else { &FULL }
}

fn at_most_u32(tokens: u64) -> u32 {
    u32::try_from(tokens).unwrap_or(u32::MAX)
}
