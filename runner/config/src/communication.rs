//! What jeden shows of its own work. The transcript records everything regardless.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::code_hider::CodeHider;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Communication {
    pub mode: Mode,
    pub tool_calls: Visibility,
    pub tool_results: Visibility,
    pub reasoning: Visibility,
    pub code: Visibility,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "CommunicationMode")]
pub enum Mode {
    #[default]
    Normal,
    Debug,
    Quiet,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    /// Follows the mode.
    #[default]
    Auto,
    Show,
    Hide,
}

/// What is shown once the overrides are applied to the mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Effective {
    /// Stages, checks and interim messages.
    pub progress: bool,
    pub tool_names: bool,
    /// Each call with its input.
    pub tool_calls: bool,
    pub tool_results: bool,
    pub reasoning: bool,
    pub code: bool,
}

impl Visibility {
    fn or(self, by_mode: bool) -> bool {
        match self {
            Self::Auto => by_mode,
            Self::Show => true,
            Self::Hide => false,
        }
    }
}

impl Communication {
    pub fn effective(&self) -> Effective {
        let (debug, progress) = (self.mode == Mode::Debug, self.mode != Mode::Quiet);
        Effective {
            progress,
            tool_names: self.tool_calls.or(progress),
            tool_calls: self.tool_calls.or(debug),
            tool_results: self.tool_results.or(debug),
            reasoning: self.reasoning.or(debug),
            code: self.code.or(true),
        }
    }
}

impl Effective {
    /// An answer as the operator wants to see it.
    pub fn present(&self, answer: &str) -> String {
        if self.code {
            return answer.to_owned();
        }
        let mut hider = CodeHider::default();
        hider.push(answer) + &hider.finish()
    }
}
