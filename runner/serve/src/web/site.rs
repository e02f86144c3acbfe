//! What one page is about: a workspace, its sessions, and the options that continued work gets.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use jeden_contracts::job::{Job, Operation, RunOptions};
use jeden_engine::Runner;
use jeden_home::sessions::workplace;
use jeden_home::{Home, OperationError};
use jeden_ledger::{Session, checkout_of};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Site {
    pub home: Home,
    pub workspace: PathBuf,
    pub options: RunOptions,
}

impl Site {
    /// The full id, if the session belongs to this workspace.
    pub fn own(&self, session: &str) -> Result<String> {
        let id = self.home.sessions().resolve(session)?;
        let state = self.home.sessions().state(&id)?;
        match state.cwd == self.workspace || checkout_of(&state) == self.workspace {
            true => Ok(id),
            false => Err(format!("session {id} belongs to another workspace; serve the page from there").into()),
        }
    }

    pub fn open(&self, session: &str) -> Result<Session> {
        Ok(self.home.sessions().open_exactly(&self.own(session)?)?)
    }

    /// The session, or the child that takes its place because it is torn.
    pub fn open_to_change(&self, session: &str) -> Result<Session> {
        Ok(self.home.writable(self.open(session)?)?)
    }

    pub fn transcript_length(&self, id: &str) -> Result<u64> {
        let path = self.home.sessions().path().join(id).join("transcript.jsonl");
        Ok(fs::metadata(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?.len())
    }

    pub fn runner_for(&self, session: &Session) -> std::result::Result<Runner, OperationError> {
        let job = Job { operation: Operation::Continue, options: self.options.clone() };
        Runner::prepare(&self.home, workplace(session, None)?, &job, Some(session))
    }
}
