//! What the holder of a shared session's link may do.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum GuestRole {
    View,
    Prompt,
    Abort,
    Full,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum GuestAct {
    /// Supplies what blocked work waits for.
    Answer,
    /// Tells the executor something while it works.
    Say,
    Request,
    Stop,
    /// Replaces every link.
    Rotate,
}

impl GuestRole {
    pub const ALL: [Self; 4] = [Self::View, Self::Prompt, Self::Abort, Self::Full];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.to_string() == name)
    }

    pub fn may(self, act: GuestAct) -> bool {
        match self {
            Self::View => false,
            Self::Prompt => matches!(act, GuestAct::Answer | GuestAct::Say | GuestAct::Request),
            Self::Abort => act == GuestAct::Stop,
            Self::Full => true,
        }
    }
}

impl fmt::Display for GuestRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for GuestAct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
