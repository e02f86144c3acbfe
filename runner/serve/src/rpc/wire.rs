//! What goes over the wire. `contracts/schemas/rpc.schema.json` and the SDKs' types are generated from it.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use jeden_contracts::change::{Control, Target};
use jeden_contracts::chat::Effort;
use jeden_contracts::completion::Summary;
use jeden_engine::RunOptions;
use jeden_engine::operator::{Act, Intervention};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::events::SessionEvent;
use crate::fault::Fault;

pub const PROTOCOL: &str = "jeden-rpc";
pub const VERSION: u32 = 1;

/// The first line that the server writes.
#[derive(Serialize, JsonSchema)]
pub struct Greeting {
    pub r#type: &'static str,
    pub protocol: &'static str,
    pub version: u32,
    pub capabilities: Capabilities,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Capabilities {
    protocol_version: u32,
    prompt: bool,
    abort: bool,
    resume: bool,
    event_subscription: bool,
    elicitation: bool,
    approval: bool,
    transports: &'static [&'static str],
}

pub const CAPABILITIES: Capabilities = Capabilities {
    protocol_version: VERSION,
    prompt: true,
    abort: true,
    resume: true,
    event_subscription: true,
    elicitation: true,
    approval: true,
    transports: &["ndjson", "acp"],
};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Reply {
    Result { id: Value, result: Value },
    Error { id: Value, error: Fault },
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "method", content = "params")]
pub enum Notification {
    #[serde(rename = "session/event")]
    Event(SessionEvent),
    #[serde(rename = "session/request_permission")]
    Permission(PermissionRequest),
    #[serde(rename = "session/request_input")]
    Input(InputRequest),
}

/// A call that lacks its grant waits for `session/permission_response`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PermissionRequest {
    pub token: String,
    pub session_id: String,
    pub request_id: String,
    pub tool: String,
    /// What would happen: the diff of a write, the line of a command, else the input.
    pub detail: String,
}

/// A question waits for `session/input_response`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InputRequest {
    pub token: String,
    pub session_id: String,
    pub request_id: String,
    pub question: String,
    pub options: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct NoParams {}

#[derive(Serialize, JsonSchema)]
pub struct Initialized {
    pub protocol: &'static str,
    pub capabilities: Capabilities,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShuttingDown {
    pub shutting_down: bool,
}

/// What holds for each run of a session. The fields may also be sent inside `options`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionOptions {
    pub cwd: Option<PathBuf>,
    pub model: Option<String>,
    pub review_model: Option<String>,
    pub effort: Option<Effort>,
    pub max_tokens: Option<NonZero<u32>>,
    pub max_steps: Option<NonZero<u64>>,
    pub max_rounds: Option<NonZero<u64>>,
    /// US dollars.
    pub max_cost: Option<f64>,
    pub timeout_ms: Option<NonZero<u64>>,
    pub allow_write: Option<bool>,
    pub allow_command: Option<bool>,
    pub no_network: Option<bool>,
    /// Approves each call that lacks its grant, without asking.
    pub auto_approve: Option<bool>,
}

impl SessionOptions {
    pub fn run_options(&self) -> RunOptions {
        let mut options = RunOptions {
            model: self.model.clone(),
            review_model: self.review_model.clone(),
            effort: self.effort,
            max_output_tokens: self.max_tokens.map(NonZero::get),
            ..RunOptions::default()
        };
        options.grants.write = self.allow_write.unwrap_or_default();
        options.grants.command = self.allow_command.unwrap_or_default();
        options.confinement.no_network = self.no_network.unwrap_or_default();
        options.limits.max_steps = self.max_steps.map(NonZero::get);
        options.limits.max_rounds = self.max_rounds.map(NonZero::get);
        options.limits.max_cost = self.max_cost;
        options.limits.timeout = self.timeout_ms.map(|millis| Duration::from_millis(millis.get()));
        options
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct OpenParams {
    /// An id, its unique start, or a `sessionPath`.
    pub session: String,
    #[serde(flatten)]
    pub options: SessionOptions,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub session_id: String,
    pub session_path: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionParams {
    pub session_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestParams {
    pub session_id: String,
    pub request_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PromptParams {
    pub session_id: String,
    pub prompt: String,
    /// Names the run in its events, and for `session/cancel`.
    pub request_id: Option<String>,
    #[serde(flatten)]
    pub proof: ProofOptions,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PursueParams {
    pub session_id: String,
    pub objective: String,
    pub request_id: Option<String>,
    #[serde(flatten)]
    pub proof: ProofOptions,
}

/// What a request is held to.
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ProofOptions {
    /// Shell commands that must exit 0.
    pub checks: Vec<String>,
    pub hidden_checks: Vec<String>,
    pub hidden_dir: Option<PathBuf>,
    pub may_edit: Vec<String>,
    pub may_change: Vec<String>,
    pub protect: Vec<String>,
    pub known_failing: Vec<String>,
    pub exam: Option<bool>,
}

/// How a run ended. Only `completion.complete` says whether the work is done.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PromptResult {
    pub request_id: String,
    pub text: String,
    pub session_path: PathBuf,
    pub completion: Box<Summary>,
}

#[derive(Serialize, JsonSchema)]
pub struct Aborted {
    pub aborted: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub active_request_ids: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Disposed {
    pub disposed: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddParams {
    pub session_id: String,
    pub prompt: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ControlParams {
    pub session_id: String,
    /// A task such as `t1`, or a whole request such as `r1`.
    pub task_id: Target,
    pub action: Control,
    pub reason: String,
    /// The revision that the operator was looking at; any other is refused.
    pub revision: u64,
}

impl From<ControlParams> for Intervention {
    fn from(ControlParams { task_id, action, reason, revision, .. }: ControlParams) -> Self {
        Self { target: Some(task_id), revision: Some(revision), act: Act::Control { action, reason } }
    }
}

/// Gives blocked work what only the operator can give.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnswerParams {
    pub session_id: String,
    pub text: String,
    pub task_id: Option<Target>,
    pub revision: Option<u64>,
}

impl From<AnswerParams> for Intervention {
    fn from(AnswerParams { task_id, text, revision, .. }: AnswerParams) -> Self {
        Self { target: task_id, revision, act: Act::Answer { text } }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Retained {
    pub session_id: String,
    pub completion: Summary,
}

impl From<Summary> for Retained {
    fn from(completion: Summary) -> Self {
        Self { session_id: completion.session.clone(), completion }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct PermissionResponse {
    pub token: String,
    pub approved: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct InputResponse {
    pub token: String,
    pub answer: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    pub accepted: bool,
}

/// An empty text brings the default back.
#[derive(Deserialize, JsonSchema)]
pub struct ContractChange {
    pub communication: String,
    pub functionality: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct DiscoverParams {
    pub path: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
pub struct AdoptParams {
    pub path: PathBuf,
}
