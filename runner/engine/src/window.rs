//! How a model's context window is shared out.

use jeden_config::{Settings, ToolCalls};
use jeden_contracts::chat::Stage;

use crate::Runner;

/// Assumed where neither the settings, the endpoint nor the bundled table say.
pub const DEFAULT_TOKENS: u64 = 128_000;
/// Reasoning counts as output, and this is the room that OpenAI advises leaving for it.
const OUTPUT_TOKENS: u64 = 25_000;
/// A small model does not reason, and one that has lost the thread writes until it is stopped.
const SMALL_OUTPUT_TOKENS: u64 = 8192;
const SMALL_TOKENS: u64 = 16_384;
const SMALL_MATERIAL_BYTES: u64 = 8_000;
const MAX_MATERIAL_BYTES: u64 = 64_000;

#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub tokens: u64,
    /// The output budget of one call, before any doubling.
    pub output: u32,
    /// The operator chose that budget, so the conversation gives way to it rather than the other way round.
    output_is_ordered: bool,
    /// JSON tool calls, and no sign of a large window: see [`crate::small_model`].
    pub is_small: bool,
}

impl Window {
    pub fn of(runner: &Runner, stage: Stage) -> Self {
        let settings = &runner.settings.context;
        let model = runner.client.as_ref().map(|client| client.describe(runner.model(stage))).unwrap_or_default();
        let known = settings.max_tokens.map(u64::from).or(model.context_window);
        let (tokens, is_small) = (known.unwrap_or(DEFAULT_TOKENS), is_small(&runner.settings, known));

        let flag = runner.options.max_output_tokens.map(u64::from).filter(|_| stage == Stage::Execution);
        let ordered = flag.or(settings.max_output_tokens.map(u64::from));
        let usual = if is_small { SMALL_OUTPUT_TOKENS.min(tokens / 8) } else { OUTPUT_TOKENS.min(tokens) };
        let output = ordered.unwrap_or(usual.min(model.max_output_tokens.map_or(u64::MAX, u64::from)));
        Self { tokens, output: at_most_u32(output.max(1)), output_is_ordered: ordered.is_some(), is_small }
    }

    /// As far as the settings tell, for showing a prompt rather than sending one.
    pub fn configured(settings: &Settings) -> Self {
        let known = settings.context.max_tokens.map(u64::from);
        let (tokens, is_small) = (known.unwrap_or(DEFAULT_TOKENS), is_small(settings, known));
        Self { tokens, output: 0, output_is_ordered: false, is_small }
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
        self.tokens.min(if self.is_small { SMALL_MATERIAL_BYTES } else { MAX_MATERIAL_BYTES }) as usize
    }
}

fn is_small(settings: &Settings, known_tokens: Option<u64>) -> bool {
    settings.tool_calls == ToolCalls::Json && known_tokens.is_none_or(|tokens| tokens <= SMALL_TOKENS)
}

fn at_most_u32(tokens: u64) -> u32 {
    u32::try_from(tokens).unwrap_or(u32::MAX)
}
