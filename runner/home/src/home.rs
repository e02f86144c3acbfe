//! Where a user's things lie, and what the process that serves them was started with.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jeden_config::Sources;
use jeden_ledger::SessionRoot;
use jeden_tools::{KeptServers, McpTransport};
use jeden_verifier::work::WorkState;

use crate::error::OperationError;

#[derive(Debug, Clone)]
pub struct Home {
    folder: PathBuf,
    sessions: SessionRoot,
    environment: BTreeMap<String, String>,
    /// The program that reads documents and syntax trees in a child process.
    pub parser: Option<PathBuf>,
    /// What an outside executor gets: the process's own variables, the model's credentials included.
    pub executor_environment: Vec<(OsString, OsString)>,
    /// MCP servers beside those in `mcp.json`, by name. They are trusted like the user's own.
    pub servers: BTreeMap<String, McpTransport>,
    /// Set by a front end that holds one conversation, whose MCP servers then last from turn to turn.
    pub kept_servers: Option<KeptServers>,
    /// Finds the files that take this process's output, which no snapshot holds. It is asked late, so that a `tee` has
    /// had time to start, and once for each run, so that the work cannot move a log to a name that it wants unseen.
    pub find_logs: fn() -> Vec<PathBuf>,
    /// The output holds keys, so no tool, command or check may read those files either.
    pub withholds_logs: bool,
    /// More that no tool, command or check may reach, such as a contract that has hidden checks.
    pub withheld: Vec<PathBuf>,
    /// The sessions whose start has been announced to hooks.
    started: Arc<Mutex<BTreeSet<String>>>,
}

impl Home {
    /// `folder` is the user's `.jeden`. Both paths are absolute.
    pub fn new(folder: PathBuf, session_root: PathBuf, environment: BTreeMap<String, String>) -> Self {
        Self {
            folder,
            sessions: SessionRoot::new(session_root),
            environment,
            parser: None,
            executor_environment: Vec::new(),
            servers: BTreeMap::new(),
            kept_servers: None,
            find_logs: Vec::new,
            withholds_logs: false,
            withheld: Vec::new(),
            started: Arc::default(),
        }
    }

    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.environment.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn sessions(&self) -> &SessionRoot {
        &self.sessions
    }

    pub fn environment(&self) -> &BTreeMap<String, String> {
        &self.environment
    }

    pub fn signing_key(&self) -> PathBuf {
        let chosen = self.environment.get("JEDEN_SIGNING_KEY").filter(|path| !path.is_empty());
        chosen.map_or_else(|| self.folder.join("signing_key"), PathBuf::from)
    }

    /// Where isolated sessions work.
    pub fn worktrees_folder(&self) -> PathBuf {
        self.folder.join("worktrees")
    }

    pub fn backlogs_folder(&self) -> PathBuf {
        self.folder.join("backlogs")
    }

    /// Where slow runs of checks are remembered.
    pub fn baselines_folder(&self) -> PathBuf {
        self.folder.join("baselines")
    }

    pub fn temporary_folder(&self) -> PathBuf {
        let chosen = self.environment.get("TMPDIR").map(Path::new).filter(|folder| folder.is_dir());
        chosen.unwrap_or(Path::new("/tmp")).to_owned()
    }

    /// What no tool, command or check may reach.
    pub fn record_paths(&self) -> Vec<PathBuf> {
        let own = [
            self.sessions.path().to_owned(),
            self.signing_key(),
            self.folder.join(".env"),
            self.backlogs_folder(),
            self.baselines_folder(),
        ];
        let logs = if self.withholds_logs { (self.find_logs)() } else { Vec::new() };
        own.into_iter()
            .chain(self.withheld.iter().cloned())
            .chain(logs.into_iter().filter(|log| log.is_file()))
            .collect()
    }

    /// The record, and the hidden folders of a session's requests.
    pub fn masked_paths(&self, state: &WorkState) -> Vec<PathBuf> {
        let hidden = state.requests.iter().filter_map(|request| request.given.hidden_dir.clone());
        self.record_paths().into_iter().chain(hidden).collect()
    }

    /// Where a workspace's settings come from.
    pub fn sources(&self, workspace: &Path) -> Sources {
        Sources { home: self.folder.clone(), workspace: workspace.to_owned(), environment: self.environment.clone() }
    }

    /// The user's layers alone: a workspace that is the user's home has no project file.
    pub fn user_sources(&self) -> Sources {
        self.sources(self.folder.parent().unwrap_or(&self.folder))
    }

    /// Whether this process has announced a session's start to hooks.
    pub fn has_started(&self, session: &str) -> bool {
        self.started.lock().unwrap_or_else(PoisonError::into_inner).contains(session)
    }

    pub fn note_start(&self, session: &str) {
        self.started.lock().unwrap_or_else(PoisonError::into_inner).insert(session.to_owned());
    }

    /// What hooks said at its start has left the conversation, so its next run announces it again.
    pub fn forget_start(&self, session: &str) {
        self.started.lock().unwrap_or_else(PoisonError::into_inner).remove(session);
    }

    /// The canonical path of a folder that is to be worked in.
    pub fn workspace(path: &Path) -> Result<PathBuf, OperationError> {
        let fault = match path.canonicalize() {
            Ok(folder) if !folder.is_dir() => "it is not a folder".to_owned(),
            Ok(folder) if folder.to_str().is_none() => "its path is not UTF-8".to_owned(),
            Ok(folder) => return Ok(folder),
            Err(error) => error.to_string(),
        };
        let path = path.display();
        Err(OperationError::Usage(format!("cannot work in {path}: {fault}; name an existing folder with --cwd")))
    }
}
