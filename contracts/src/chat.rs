//! A conversation with a model, as it is stored. The model client converts it to each wire format at the edge.

use std::fmt;
use std::ops::AddAssign;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::named::titled;

use crate::Digest;

/// Which conversation a model call belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Intake,
    Exam,
    Execution,
    Review,
    Compaction,
    Ask,
}

impl Stage {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Intake => "intake",
            Self::Exam => "exam",
            Self::Execution => "execution",
            Self::Review => "review",
            Self::Compaction => "compaction",
            Self::Ask => "ask",
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

titled! {
    /// A wire format.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    pub enum Api {
        Chat = "chat completions",
        Responses = "OpenAI Responses",
        Messages = "Anthropic Messages",
    }
}

impl Api {
    /// As `JEDEN_API` and the transcript spell it.
    pub fn keyword(self) -> String {
        fmt::from_fn(|f| self.serialize(f)).to_string()
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.title())
    }
}

/// How much a model reasons before it answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

impl Effort {
    pub const ALL: [Self; 7] = [Self::None, Self::Minimal, Self::Low, Self::Medium, Self::High, Self::XHigh, Self::Max];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Minimal => "minimal",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::XHigh => "xhigh",
            Self::Max => "max",
        }
    }
}

impl FromStr for Effort {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let level = Self::ALL.into_iter().find(|level| level.as_str() == text);
        level.ok_or_else(|| format!("give one of {}", Self::ALL.map(Self::as_str).join(", ")))
    }
}

/// What the model said in one turn.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub content: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// Fields such as `reasoning_content`, which some providers demand back unchanged.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub provider_fields: Map<String, Value>,
    /// Absent where `content`, `toolCalls` and `providerFields` say it all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<OriginalForm>,
}

impl Reply {
    /// Whether its text is marked as a remark on the way, and so is no answer.
    pub fn is_commentary(&self) -> bool {
        let mut parts = self.original.iter().flat_map(|original| &original.parts);
        let last_text = parts.rfind(|part| matches!(part, ReplyPart::Text { .. }));
        matches!(last_text, Some(ReplyPart::Text { phase: Some(phase), .. }) if phase == "commentary")
    }

    /// For a reply that outlives the conversation in which it was reasoned out.
    pub fn forget_reasoning(&mut self) {
        if let Some(original) = &mut self.original {
            original.bound_to = None;
            original.parts.retain(|part| !matches!(part, ReplyPart::Reasoning { .. }));
        }
    }
}

/// How a reply was laid out on the wire, so that it can go back as it came.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OriginalForm {
    pub api: Api,
    /// The digest of all that the provider ties its reasoning to. The reasoning goes back only while that is unchanged.
    pub bound_to: Option<Digest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<ReplyPart>,
}

/// Text and calls are only pointed at, so that what is redacted from a reply cannot come back through its parts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ReplyPart {
    /// A thinking block or a reasoning item, which only its provider can read.
    Reasoning { opaque: Value },
    /// The next so many bytes of `content`, in which a blank line stands between two parts.
    Text {
        bytes: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        phase: Option<String>,
    },
    /// The next of `toolCalls`. The id is the item's, not the call's.
    Call {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    /// Never empty, and unique within its conversation.
    pub id: String,
    pub name: String,
    /// The input exactly as the model wrote it, which may not be JSON.
    pub arguments: String,
    /// Fields such as a thought signature, which some providers demand back unchanged.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub provider_fields: Map<String, Value>,
}

/// A tool as it is offered to a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of the input.
    pub parameters: Value,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

/// Tokens spent. `inputTokens` leaves out those read from or written to a cache.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Tokens {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
}

impl Tokens {
    /// The size of the request, cached or not.
    pub fn prompt(&self) -> u64 {
        self.input_tokens.saturating_add(self.cache_read_tokens).saturating_add(self.cache_write_tokens)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output_tokens)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
    }
}

/// A price as one source states it, perhaps in part. US dollars per million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Rates {
    pub input: Option<f64>,
    pub output: Option<f64>,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

impl Rates {
    /// Fills the gaps from another source. Its cache rates are discounts on its own input rate, so they come only with it.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        let output = self.output.or(other.output);
        if self.input.is_some() {
            return Self { output, ..self };
        }
        let cache_read = self.cache_read.or(other.cache_read);
        Self { input: other.input, output, cache_read, cache_write: self.cache_write.or(other.cache_write) }
    }

    /// Cached tokens without a rate of their own cost what input does.
    pub fn price(self) -> Option<Price> {
        let (input, output) = (self.input?, self.output?);
        let cache_read = self.cache_read.unwrap_or(input);
        Some(Price { input, output, cache_read, cache_write: self.cache_write.unwrap_or(input) })
    }
}

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

impl Price {
    pub fn of(&self, tokens: &Tokens) -> Cost {
        let dollars = |count: u64, rate: f64| count as f64 * rate / 1e6;
        let input = dollars(tokens.input_tokens, self.input);
        let output = dollars(tokens.output_tokens, self.output);
        let cache_read = dollars(tokens.cache_read_tokens, self.cache_read);
        let cache_write = dollars(tokens.cache_write_tokens, self.cache_write);
        Cost { input, output, cache_read, cache_write, total: input + output + cache_read + cache_write }
    }
}

/// US dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Cost {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub total: f64,
}

impl Cost {
    /// What the provider says that it billed, shared out as this estimate is.
    #[must_use]
    pub fn scaled_to(self, total: f64) -> Self {
        let share = |part: f64| if self.total > 0.0 { total * (part / self.total) } else { 0.0 };
        Self {
            input: share(self.input),
            output: share(self.output),
            cache_read: share(self.cache_read),
            cache_write: share(self.cache_write),
            total,
        }
    }
}

/// What one model call used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spend {
    /// The model that served, which a fallback or an alias makes differ from the one asked for.
    pub model: String,
    #[serde(flatten)]
    pub tokens: Tokens,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub billing: Option<Billing>,
}

/// The subscription that a gateway call was charged to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Billing {
    pub provider_id: String,
    pub account_id: String,
    pub subscription_id: String,
    pub quota_bucket: Option<String>,
    pub decision_id: String,
}
