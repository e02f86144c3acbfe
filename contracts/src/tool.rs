//! Grants, and the record of a tool call.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::chat::Image;

/// What the operator allows during one invocation. Grants are never stored for a later one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Grants {
    pub write: bool,
    pub command: bool,
    /// `HOST` or `HOST:PORT`, for tools that reach the network.
    pub hosts: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    #[default]
    Ok,
    /// The tool ran and did not succeed.
    Failed,
    /// The tool never ran: its input, the jail, a grant or a hook stopped it.
    Refused,
    /// The run ended before a result was recorded.
    Interrupted,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolOutcome {
    pub status: ToolStatus,
    /// What the model is told.
    pub text: String,
    /// What a read opened, relative to the workspace. A search or a listing opens its folder, not its matches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<PathBuf>,
    /// The files whose content the conversation now knows; a later write is guarded by these digests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<SeenFile>,
    /// A unified diff of what a write changed, for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// The flag that would have let a refused call run, such as `--allow-write`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_grant: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SeenFile {
    pub path: PathBuf,
    pub sha256: Digest,
}
