//! What one model turned out not to accept. Each is learned from one refusal and then remembered.

use serde_json::Value;

use crate::{Dialect, Failure, FailureKind, Request};

/// Less room than this for an answer means that the conversation is too long, not that the budget is too large.
const MIN_OUTPUT_TOKENS: u32 = 512;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reasoning {
    /// Sent back as it came.
    #[default]
    Echoed,
    /// Every assistant message must have the field, even one that another model wrote.
    Demanded,
    Refused,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    pub max_completion_tokens: bool,
    pub no_stream: bool,
    pub no_stream_options: bool,
    pub no_schema: bool,
    pub no_images: bool,
    pub no_temperature: bool,
    pub reasoning: Reasoning,
    pub max_output: Option<u32>,
    pub window: Option<u64>,
}

impl Quirks {
    pub fn of(dialect: Dialect) -> Self {
        let strict = dialect == Dialect::Gateway;
        Self { no_stream_options: strict, no_schema: strict, ..Self::default() }
    }

    /// Beside tools, a schema stops some servers from ever calling one.
    pub fn schema<'a>(&self, request: &Request<'a>) -> Option<&'a Value> {
        request.response_schema.filter(|_| !self.no_schema && request.tools.is_empty())
    }

    /// The output budget, cut to what the model gives and to what its window has left.
    pub fn budget(&self, request: &Request<'_>) -> u32 {
        let room = self.window.map(|window| window.saturating_sub(prompt_tokens(request)));
        let room = room.map_or(u32::MAX, |room| u32::try_from(room).unwrap_or(u32::MAX).max(MIN_OUTPUT_TOKENS));
        request.max_tokens.min(self.max_output.unwrap_or(u32::MAX)).min(room).max(1)
    }

    /// Learns from the refusal of `sent`. Returns what changed, if another attempt would differ.
    pub fn adapt(&mut self, failure: &Failure, sent: &Request<'_>, dialect: Dialect) -> Option<&'static str> {
        let said = failure.message.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| said.contains(word));
        if failure.kind == FailureKind::Overflow {
            self.window = stated_window(&said).or(self.window);
            let blames_budget = names(&["completion", "max_tokens", "output"]);
            return (blames_budget && self.budget(sent) < sent.max_tokens).then_some("with a smaller output budget");
        }
        if failure.kind != FailureKind::Rejected {
            return None;
        }
        let sent_schema = self.schema(sent).is_some();
        let unsupported = names(&["support", "instead", "unknown", "unrecognized", "not permitted", "not allowed"]);
        let may_rename = dialect == Dialect::Compatible && !self.max_completion_tokens;
        let smaller_budget = numbers(&said).filter(|n| (512..sent.max_tokens.into()).contains(n)).max();

        if names(&["stream_options", "include_usage"]) && !self.no_stream_options {
            self.no_stream_options = true;
            Some("without stream_options")
        } else if names(&["temperature"]) && sent.temperature.is_some() && !self.no_temperature {
            self.no_temperature = true;
            Some("without a temperature")
        } else if sent_schema && names(&["response_format", "schema", "json", "grammar", "format"]) {
            self.no_schema = true;
            Some("without response_format")
        } else if let Some(limit) = smaller_budget.filter(|_| names(&["max_tokens", "max_completion_tokens", "output"]))
        {
            self.max_output = u32::try_from(limit).ok();
            Some("with a smaller output budget")
        } else if may_rename && (names(&["max_completion_tokens"]) || names(&["max_tokens"]) && unsupported) {
            self.max_completion_tokens = true;
            Some("with max_completion_tokens")
        } else if names(&["reasoning", "thinking_blocks"]) && self.reasoning == Reasoning::Echoed {
            let demanded = names(&["passed back", "missing", "required"]);
            self.reasoning = if demanded { Reasoning::Demanded } else { Reasoning::Refused };
            Some(if demanded { "with reasoning_content on every turn" } else { "without past reasoning" })
        } else if names(&["image", "vision", "multimodal"]) && sent.history.has_images() && !self.no_images {
            self.no_images = true;
            Some("without images")
        } else if said.replace("upstream", "").contains("stream") && !self.no_stream {
            self.no_stream = true;
            Some("without streaming")
        } else {
            None
        }
    }
}

pub(crate) fn prompt_tokens(request: &Request<'_>) -> u64 {
    let mut tools = Vec::new();
    crate::body::write_json(&mut tools, &request.tools);
    request.history.estimated_tokens() + crate::estimate_tokens(tools.len())
}

fn numbers(text: &str) -> impl Iterator<Item = u64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

fn stated_window(said: &str) -> Option<u64> {
    let leads = ["maximum context length is ", "available context size (", "tokens > ", "(tpm): limit "];
    let after = leads.iter().find_map(|lead| Some(said.split_once(lead)?.1))?;
    numbers(&after.replace(',', "")).next().filter(|window| *window >= 1024)
}
