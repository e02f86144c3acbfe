//! Every setting, typed, with its default. Each field has a row in [`crate::keys`].

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use jeden_contracts::chat::{Effort, Rates};
use serde::{Deserialize, Serialize};

use crate::communication::Communication;
use crate::contracts::Contracts;
use crate::language::Language;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Settings {
    pub model: Option<String>,
    pub review_model: Option<String>,
    pub effort: Option<Effort>,
    pub tool_calls: ToolCalls,
    pub agent_id: Option<String>,
    pub model_routing: ModelRouting,
    pub prices: BTreeMap<String, Rates>,
    pub billing: BillingSettings,
    pub context: ContextSettings,
    pub contracts: Contracts,
    pub communication: Communication,
    pub tools: ToolSettings,
    pub sandbox: SandboxSettings,
    pub proof: ProofSettings,
    pub secrets: SecretSettings,
    pub hooks: HookSettings,
    pub ui: UiSettings,
    pub workspace: WorkspaceSettings,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolCalls {
    #[default]
    Native,
    Json,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ModelRouting {
    pub retry: RetrySettings,
    pub fallbacks: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct BillingSettings {
    pub provider_id: Option<String>,
    pub account_id: Option<String>,
    pub subscription_id: Option<String>,
}

/// What is unset here is left to the model client.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RetrySettings {
    pub max_attempts: Option<NonZeroU32>,
    pub outage_ms: Option<u64>,
    pub base_delay_ms: Option<u64>,
    pub max_delay_ms: Option<u64>,
    pub connect_timeout_ms: Option<NonZeroU64>,
    pub idle_timeout_ms: Option<NonZeroU64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ContextSettings {
    pub max_bytes: usize,
    pub max_tokens: Option<NonZeroU64>,
    pub max_output_tokens: Option<NonZeroU64>,
}

impl Default for ContextSettings {
    fn default() -> Self {
        Self { max_bytes: 32 * 1024, max_tokens: None, max_output_tokens: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ToolSettings {
    pub approval_mode: ApprovalMode,
    pub gate_unhinted_mcp: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ApprovalMode {
    #[default]
    AlwaysAsk,
    /// Writes need no approval.
    Write,
    /// Neither writes nor commands need approval.
    Yolo,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ProofSettings {
    pub side_by_side: bool,
    pub remember_base: bool,
}

impl Default for ProofSettings {
    fn default() -> Self {
        Self { side_by_side: true, remember_base: true }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SandboxSettings {
    pub writable: Vec<PathBuf>,
    pub network: bool,
    pub require: bool,
    pub max_memory_mb: u64,
    pub max_processes: u64,
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self { writable: Vec::new(), network: true, require: false, max_memory_mb: 0, max_processes: 0 }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SecretSettings {
    pub mode: SecretsMode,
    pub min_length: usize,
    pub discover_environment: bool,
    pub values: Vec<String>,
    pub names: Vec<String>,
}

impl Default for SecretSettings {
    fn default() -> Self {
        Self {
            mode: SecretsMode::Redact,
            min_length: 8,
            discover_environment: true,
            values: Vec::new(),
            names: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecretsMode {
    Redact,
    Off,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct HookSettings {
    /// Unset means the usual place, and an empty path turns the registry off.
    pub tama_registry: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UiSettings {
    pub language: Language,
    pub theme: Theme,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    Auto,
    Dark,
    Light,
    Mono,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct WorkspaceSettings {
    pub default_path: Option<PathBuf>,
}
