//! What goes over the wire. `contracts/schemas/rpc.schema.json` and the SDKs' types are generated from it.

use std::io::ErrorKind;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jeden_contracts::change::{Control, Target};
use jeden_contracts::chat::Effort;
use jeden_contracts::completion::Summary;
use jeden_contracts::job::{Confinement, Limits, RunOptions};
use jeden_contracts::rules::Requirement;
use jeden_contracts::terms::GivenTerms;
use jeden_contracts::tool::Grants;
use jeden_home::operator::{Act, Intervention};
use jeden_tools::HostRule;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::events::SessionEvent;
use crate::fault::{Code, Fault};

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
    /// `HOST` or `HOST:PORT`, for the fetch and SSH tools.
    pub allow_hosts: Option<Vec<String>>,
    /// More folders that commands may write.
    pub writable: Option<Vec<PathBuf>>,
    pub require_sandbox: Option<bool>,
    /// The shell line of another agent, which does the work.
    pub executor: Option<String>,
    pub wait_for_quota_ms: Option<NonZero<u64>>,
}

/// Each pauses one run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LimitOptions {
    pub max_steps: Option<NonZero<u64>>,
    pub max_rounds: Option<NonZero<u64>>,
    /// US dollars.
    pub max_cost: Option<f64>,
    pub timeout_ms: Option<NonZero<u64>>,
}

impl TryFrom<LimitOptions> for Limits {
    type Error = Fault;

    fn try_from(LimitOptions { max_steps, max_rounds, max_cost, timeout_ms }: LimitOptions) -> Result<Self, Fault> {
        if max_cost.is_some_and(|dollars| dollars < 0.0) {
            return Err(Fault::new(Code::InvalidParams, "maxCost is negative; give an amount such as 2.5"));
        }
        let timeout = timeout_ms.map(|millis| Duration::from_millis(millis.get()));
        Ok(Self { max_steps: max_steps.map(NonZero::get), max_rounds: max_rounds.map(NonZero::get), max_cost, timeout })
    }
}

impl SessionOptions {
    /// Relative paths start at `folder`.
    pub fn run_options(&self, folder: &Path) -> Result<RunOptions, Fault> {
        let hosts = self.allow_hosts.clone().unwrap_or_default();
        for host in &hosts {
            host.parse::<HostRule>()
                .map_err(|fault| Fault::new(Code::InvalidParams, format!("allowHosts: {fault}")))?;
        }
        if self.executor.as_ref().is_some_and(|command| command.trim().is_empty()) {
            return Err(Fault::new(Code::InvalidParams, "executor is empty; give a shell line, or leave it out"));
        }
        let writable = self.writable.iter().flatten().map(|path| existing_folder("writable", &folder.join(path)));
        let Self { max_steps, max_rounds, max_cost, timeout_ms, .. } = *self;
        let is_on = |switch: Option<bool>| switch == Some(true);
        Ok(RunOptions {
            grants: Grants { write: is_on(self.allow_write), command: is_on(self.allow_command), hosts },
            limits: LimitOptions { max_steps, max_rounds, max_cost, timeout_ms }.try_into()?,
            confinement: Confinement {
                writable: writable.collect::<Result<_, _>>()?,
                no_network: is_on(self.no_network),
                required: is_on(self.require_sandbox),
            },
            model: self.model.clone(),
            review_model: self.review_model.clone(),
            effort: self.effort,
            max_output_tokens: self.max_tokens.map(NonZero::get),
            executor: self.executor.clone(),
            wait_for_quota: self.wait_for_quota_ms.map(|millis| Duration::from_millis(millis.get())),
            reports: Vec::new(),
            attended: false,
        })
    }
}

fn existing_folder(field: &str, path: &Path) -> Result<PathBuf, Fault> {
    let found = path
        .canonicalize()
        .and_then(|path| if path.is_dir() { Ok(path) } else { Err(ErrorKind::NotADirectory.into()) });
    found.map_err(|error| Fault::new(Code::InvalidParams, format!("{field}: {}: {error}", path.display())))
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
    /// Has an exam written, and adds it to the project's tests once it passes.
    pub keep_exam: Option<bool>,
    /// The least grade that the work may be accepted with.
    pub require: Option<Requirement>,
}

impl ProofOptions {
    /// Relative paths start at `folder`.
    pub fn into_terms(self, folder: &Path) -> Result<GivenTerms, Fault> {
        let keep_exam = self.keep_exam == Some(true);
        if keep_exam && self.exam == Some(false) {
            return Err(Fault::new(Code::InvalidParams, "keepExam needs an exam; leave `exam` out"));
        }
        Ok(GivenTerms {
            checks: self.checks,
            hidden_checks: self.hidden_checks,
            hidden_dir: self.hidden_dir.map(|path| existing_folder("hiddenDir", &folder.join(path))).transpose()?,
            may_edit: self.may_edit,
            may_change: self.may_change,
            protect: self.protect,
            known_failing: self.known_failing,
            exam: self.exam.or(keep_exam.then_some(true)),
            keep_exam,
            require: self.require,
            ..GivenTerms::default()
        })
    }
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
