//! What tools need from the session that they run in.

use std::error::Error;

/// The error's text goes to the model.
pub type HostResult<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// A call that lacks its grant, or that a hook wants a person to see.
#[derive(Debug, Clone, Copy)]
pub struct ApprovalRequest<'a> {
    pub tool: &'a str,
    /// What would happen: the diff of a write, the line of a command, else the input.
    pub detail: &'a str,
    /// The flag that grants such calls in advance. None does where a hook asks.
    pub flag: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    Granted,
    Denied,
    NobodyToAsk,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Artifact {
    pub name: String,
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryRequest<'a> {
    Remember(&'a str),
    Recall(&'a str),
    List,
    /// By id.
    Forget(&'a str),
}

/// The session's side of the tools. Whatever a host leaves out is unavailable.
pub trait Host: Sync {
    fn approve(&self, _request: &ApprovalRequest<'_>) -> Approval {
        Approval::NobodyToAsk
    }

    /// Tells the operator, unless they have had these words already.
    fn warn_once(&self, _warning: &str) {}

    fn list_tasks(&self) -> HostResult<String> {
        unavailable()
    }

    /// Keeps the model's own notes, which are no obligation.
    fn add_notes(&self, _items: &[String]) -> HostResult<String> {
        unavailable()
    }

    /// Asks for a task, or every open one, to be verified. It completes nothing.
    fn request_verification(&self, _task: Option<&str>) -> HostResult<String> {
        unavailable()
    }

    /// Stores an artifact and returns the name that it got. `name` is a plain file name.
    fn save_artifact(&self, _name: &str, _content: &[u8]) -> HostResult<String> {
        unavailable()
    }

    fn list_artifacts(&self) -> HostResult<Vec<Artifact>> {
        unavailable()
    }

    fn read_artifact(&self, _name: &str) -> HostResult<Vec<u8>> {
        unavailable()
    }

    /// The operator's answer, or word that the work waits for it.
    fn ask_user(&self, _question: &str, _options: &[String]) -> HostResult<String> {
        unavailable()
    }

    /// Pursues a task in a child session. Work that stays unverified is an error.
    fn delegate(&self, _task: &str) -> HostResult<String> {
        unavailable()
    }

    /// A file of a skill's folder; by default, its instructions.
    fn read_skill(&self, _name: &str, _file: Option<&str>) -> HostResult<String> {
        unavailable()
    }

    fn memory(&self, _request: MemoryRequest<'_>) -> HostResult<String> {
        unavailable()
    }

    /// One earlier conversation, or the list of them.
    fn recall_conversation(&self, _session: Option<&str>) -> HostResult<String> {
        unavailable()
    }
}

/// The host of a conversation that only reads the workspace.
#[derive(Debug, Clone, Copy)]
pub struct NoHost;

impl Host for NoHost {}

fn unavailable<T>() -> HostResult<T> {
    Err("this conversation has no session to serve that; go on without it".into())
}
