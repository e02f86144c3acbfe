//! What a front end tells the extensions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jeden_secrets::is_credential;

use super::mcp::McpTransport;

/// Where extensions come from.
#[derive(Debug, Clone, Default)]
pub struct ExtensionSources {
    /// The user's `.jeden` folder.
    pub own_folder: Option<PathBuf>,
    pub environment: BTreeMap<String, String>,
    /// The setting `hooks.tamaRegistry`.
    pub tama_registry: Option<String>,
    /// The MCP servers that a front end offers, by name.
    pub servers: BTreeMap<String, McpTransport>,
    /// Whether the workspace's own extensions may start, which takes `--allow-command`.
    pub trust_workspace: bool,
    /// The setting `tools.gateUnhintedMcp`.
    pub gate_unhinted_mcp: bool,
    pub session: Option<SessionFacts>,
}

#[derive(Debug, Clone)]
pub struct SessionFacts {
    pub id: String,
    pub transcript: PathBuf,
    /// The file in which the session remembers which of the workspace's extensions are the operator's.
    pub pins: PathBuf,
}

/// The user's environment, as their own extensions get it.
pub(crate) fn without_credentials(environment: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let kept = environment.iter().filter(|(name, _)| !is_credential(environment, name));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
