//! One user's sessions and settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jeden_config::Sources;
use jeden_contracts::completion::Completion;
use jeden_ledger::{Session, SessionRoot};

use crate::{EngineError, RunOptions, Runner};

#[derive(Debug, Clone)]
pub struct Engine {
    home: PathBuf,
    sessions: SessionRoot,
    environment: BTreeMap<String, String>,
    pub(crate) parser: Option<PathBuf>,
    /// The sessions whose start has been announced to hooks.
    pub(crate) started: Arc<Mutex<BTreeSet<String>>>,
}

impl Engine {
    /// `home` is the user's `.jeden` folder. Both paths are absolute.
    pub fn new(home: PathBuf, session_root: PathBuf, environment: BTreeMap<String, String>) -> Self {
        Self { home, sessions: SessionRoot::new(session_root), environment, parser: None, started: Arc::default() }
    }

    /// Names the program that reads documents and syntax trees in a child process.
    #[must_use]
    pub fn with_parser(self, parser: Option<PathBuf>) -> Self {
        Self { parser, ..self }
    }

    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.environment.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn sessions(&self) -> &SessionRoot {
        &self.sessions
    }

    pub fn environment(&self) -> &BTreeMap<String, String> {
        &self.environment
    }

    pub fn signing_key(&self) -> PathBuf {
        let chosen = self.environment.get("JEDEN_SIGNING_KEY").filter(|path| !path.is_empty());
        chosen.map_or_else(|| self.home.join("signing_key"), PathBuf::from)
    }

    /// What no tool, command or check may reach.
    pub(crate) fn record_paths(&self) -> Vec<PathBuf> {
        vec![self.sessions.path().to_owned(), self.signing_key(), self.home.join(".env")]
    }

    /// The record, and the hidden folders of a session's requests.
    pub(crate) fn masked_paths(&self, state: &Completion) -> Vec<PathBuf> {
        let hidden = state.requests.iter().filter_map(|request| request.orders.hidden_dir.clone());
        self.record_paths().into_iter().chain(hidden).collect()
    }

    /// Where a workspace's settings come from.
    pub fn sources(&self, workspace: &Path) -> Sources {
        Sources { home: self.home.clone(), workspace: workspace.to_owned(), environment: self.environment.clone() }
    }

    /// The canonical path of a folder that is to be worked in.
    pub fn workspace(path: &Path) -> Result<PathBuf, EngineError> {
        let fault = match path.canonicalize() {
            Ok(folder) if !folder.is_dir() => "it is not a folder".to_owned(),
            Ok(folder) if folder.to_str().is_none() => "its path is not UTF-8".to_owned(),
            Ok(folder) => return Ok(folder),
            Err(error) => error.to_string(),
        };
        Err(EngineError::Usage(format!(
            "cannot work in {}: {fault}; name an existing folder with --cwd",
            path.display()
        )))
    }

    /// Reads the settings and finds every fault in them, before anything is started.
    pub fn prepare(&self, workspace: &Path, options: RunOptions) -> Result<Runner, EngineError> {
        Runner::new(self.clone(), Self::workspace(workspace)?, options)
    }

    /// The session itself, or a child of it in the same folder if its transcript is torn.
    pub fn writable(&self, session: Session) -> Result<Session, EngineError> {
        let workspace = session.state().cwd.clone();
        self.continuable(session, &workspace)
    }

    /// The session itself, or a child of it if its transcript is torn or its workspace has moved.
    pub fn continuable(&self, mut session: Session, workspace: &Path) -> Result<Session, EngineError> {
        if !session.is_torn() && session.state().cwd == workspace {
            return Ok(session);
        }
        let _lease = session.lease()?;
        Ok(self.sessions.fork(&session, workspace)?)
    }
}
