//! What a front end asks for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use jeden_contracts::chat::Effort;
use jeden_contracts::completion::Mode;
use jeden_contracts::terms::Orders;
use jeden_contracts::tool::Grants;
use jeden_tools::McpTransport;
use jeden_verifier::controller;

use crate::EngineError;
use crate::attempts::Attempt;

const MAX_PROMPT_BYTES: usize = 1 << 20;

#[derive(Debug, Clone)]
pub enum Operation {
    /// Adds a request, and works on it with all else that is open.
    Request(Box<NewRequest>),
    /// Adds a request, and stops once its contract is frozen.
    Plan(Box<NewRequest>),
    /// Works on what is open. It adds no obligation.
    Continue,
}

#[derive(Debug, Clone, Default)]
pub struct NewRequest {
    pub prompt: String,
    pub mode: Mode,
    pub orders: Orders,
}

/// What holds for one invocation only.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub grants: Grants,
    pub limits: Limits,
    pub confinement: Confinement,
    pub model: Option<String>,
    pub review_model: Option<String>,
    pub effort: Option<Effort>,
    /// The output budget of an execution step.
    pub max_output_tokens: Option<u32>,
    pub executor: Option<OutsideExecutor>,
    /// MCP servers beside those in `mcp.json`, by name. They are trusted like the user's own.
    pub servers: BTreeMap<String, McpTransport>,
    /// No stage will ask a model, so there need be no endpoint.
    pub without_model: bool,
    /// The workspace is somebody's change, to be judged and left as it is. Its own settings and extensions count for
    /// nothing, and neither does any hook.
    pub only_proves: bool,
    pub attempt: Option<Attempt>,
    /// Where reports will be written afterwards. They are no part of the tree that a receipt names.
    pub reports: Vec<PathBuf>,
    /// Finds the files that take this invocation's output, which no snapshot holds. It is asked late, so that a `tee`
    /// has had time to start, and only once, so that the work cannot move a log to a name that it wants unseen.
    pub logs: Option<fn() -> Vec<PathBuf>>,
    /// How long one model call may wait for a quota or a rate limit to lift.
    pub wait_for_quota: Option<Duration>,
    /// A person waits for the answer, and would rather hear of an outage than sit through it.
    pub attended: bool,
}

/// Another agent, which does the execution stage.
#[derive(Debug, Clone)]
pub struct OutsideExecutor {
    /// A shell line.
    pub command: String,
    /// Its own, credentials included.
    pub environment: Vec<(OsString, OsString)>,
}

/// Each pauses the invocation, never a task.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    /// Execution model calls.
    pub max_steps: Option<u64>,
    /// Final answers.
    pub max_rounds: Option<u64>,
    /// US dollars.
    pub max_cost: Option<f64>,
    pub timeout: Option<Duration>,
}

/// The operator's changes to the sandbox.
#[derive(Debug, Clone, Default)]
pub struct Confinement {
    pub writable: Vec<PathBuf>,
    pub no_network: bool,
    pub required: bool,
}

impl Operation {
    pub(crate) fn request(&self) -> Option<&NewRequest> {
        match self {
            Self::Request(request) | Self::Plan(request) => Some(request),
            Self::Continue => None,
        }
    }

    /// A user's turn with nothing laid down but its prompt.
    pub fn turn(prompt: impl Into<String>) -> Self {
        NewRequest { prompt: prompt.into(), mode: Mode::Turn, ..NewRequest::default() }.into()
    }
}

impl From<NewRequest> for Operation {
    fn from(request: NewRequest) -> Self {
        Self::Request(Box::new(request))
    }
}

impl NewRequest {
    /// Finds what can be refused before a session exists.
    pub fn validate(&self, grants: &Grants) -> Result<(), EngineError> {
        let Orders { checks, hidden_checks, exam, hidden_dir, .. } = &self.orders;
        let fault = match hidden_dir {
            _ if self.prompt.trim().is_empty() => "the request is empty; say what you want done".to_owned(),
            _ if self.prompt.len() > MAX_PROMPT_BYTES => {
                "the request is over 1 MiB; put the details in a file in the workspace and name that".to_owned()
            }
            _ if checks.iter().chain(hidden_checks).any(|command| command.trim().is_empty()) => {
                "a check is empty, so it could never fail; give a command".to_owned()
            }
            _ if *exam == Some(true) && !grants.command => {
                "an exam is a command that a model writes; add --allow-command, or drop --exam".to_owned()
            }
            Some(folder) if !folder.is_dir() => format!("--hidden-dir {} is not a folder", folder.display()),
            _ => return controller::vet_contract(&self.orders).map_err(EngineError::Usage),
        };
        Err(EngineError::Usage(fault))
    }
}
