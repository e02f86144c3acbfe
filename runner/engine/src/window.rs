//! How a model's context window is shared out.

use jeden_config::{Settings, ToolCalls};
use jeden_contracts::chat::Stage;

use crate::Runner;

/// Assumed where neither the settings nor a catalog say.
pub const DEFAULT_TOKENS: u64 = 128_000;
const SMALL_TOKENS: u64 = 16_384;
const SMALL_MATERIAL_BYTES: u64 = 8_000;
const MAX_MATERIAL_BYTES: u64 = 64_000;

#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub tokens: u64,
    /// The output budget of one call, before any doubling.
    pub output: u32,
    /// JSON tool calls, and no sign of a large window: see [`crate::small_model`].
    pub is_small: bool,
}

impl Window {
    pub fn of(runner: &Runner, stage: Stage) -> Self {
        let (settings, listed) = (
            &runner.settings.context,
            runner.client.as_ref().and_then(|client| client.describe(runner.model(stage))).unwrap_or_default(),
        );
        let known = settings.max_tokens.map(u64::from).or(listed.context_window);
        let is_small = is_small(&runner.settings, known);
        let tokens = known.unwrap_or(DEFAULT_TOKENS);
        let usual = if matches!(stage, Stage::Execution | Stage::Exam) { 8192 } else { 4096 };
        let ordered = runner.options.max_output_tokens.map(u64::from).filter(|_| stage == Stage::Execution);
        let output = ordered.or(settings.max_output_tokens.map(u64::from)).unwrap_or_else(|| {
            // Half of the model's own limit, so that a cut-off answer can be given twice as much.
            let ceiling = listed.max_output_tokens.map_or(usual, |max| u64::from(max) / 2);
            usual.min(ceiling).min(tokens / 8).max(1)
        });
        Self { tokens, output: u32::try_from(output).unwrap_or(u32::MAX), is_small }
    }

    /// As far as the settings tell, for showing a prompt rather than sending one.
    pub fn configured(settings: &Settings) -> Self {
        let known = settings.context.max_tokens.map(u64::from);
        Self { tokens: known.unwrap_or(DEFAULT_TOKENS), output: 0, is_small: is_small(settings, known) }
    }

    /// How many tokens a request may hold.
    pub fn input(&self) -> u64 {
        self.tokens.saturating_sub(2 * u64::from(self.output)).max(self.tokens / 2)
    }

    /// How many bytes of files and output one prompt may show.
    pub fn material(&self) -> usize {
        self.tokens.min(if self.is_small { SMALL_MATERIAL_BYTES } else { MAX_MATERIAL_BYTES }) as usize
    }
}

fn is_small(settings: &Settings, known_tokens: Option<u64>) -> bool {
    settings.tool_calls == ToolCalls::Json && known_tokens.is_none_or(|tokens| tokens <= SMALL_TOKENS)
}
