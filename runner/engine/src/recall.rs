//! Going back to earlier work: resuming it, memory, and past conversations.

use std::path::{Path, PathBuf};

use jeden_ledger::browse::Kind;
use jeden_ledger::memory::{Memory, MemoryPaths};
use jeden_ledger::{Session, SessionRoot};
use jeden_tools::{HostResult, MemoryRequest};

use crate::run::Run;
use crate::{Engine, EngineError, data};

/// How many notes or sessions a model is shown at once.
const SHOWN: u32 = 20;
const CONVERSATION_BYTES: usize = 12_000;

impl Engine {
    /// Opens a session by its id, the unique start of its id, or the path of its folder.
    pub fn open_session(&self, name: &str) -> Result<Session, EngineError> {
        let folder = name.contains('/').then(|| Path::new(name).canonicalize().ok()).flatten();
        Ok(match folder.as_deref().and_then(|folder| folder.parent().zip(folder.file_name()?.to_str())) {
            Some((root, id)) => SessionRoot::new(root).open(id)?,
            None => self.sessions().open(name)?,
        })
    }

    /// A child that inherits a session's history and retained work, and none of its grants.
    pub fn resume(&self, mut parent: Session, workspace: &Path) -> Result<Session, EngineError> {
        let _lease = parent.lease()?;
        Ok(self.sessions().fork(&parent, workspace)?)
    }

    pub fn memory(&self, workspace: &Path) -> Result<Memory, EngineError> {
        let path = |variable| self.environment().get(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let paths = MemoryPaths {
            home: self.home().to_owned(),
            database: path("JEDEN_MEMORY_DB"),
            legacy: path("JEDEN_MEMORY_FILE"),
        };
        Ok(Memory::open(&paths, workspace)?)
    }
}

impl Run<'_> {
    pub fn use_memory(&self, request: MemoryRequest<'_>) -> HostResult<String> {
        let memory = self.runner.engine.memory(&self.runner.workspace)?;
        let notes = match request {
            MemoryRequest::Remember(text) => return Ok(format!("Kept as note {}.", memory.remember(text)?.id)),
            MemoryRequest::Forget(id) => {
                memory.forget(id.parse().map_err(|_| "give the note's number, which `list` shows")?)?;
                return Ok(format!("Note {id} is forgotten."));
            }
            MemoryRequest::Recall(words) => memory.recall(words, SHOWN)?,
            MemoryRequest::List => memory.recall("", SHOWN)?,
        };
        if notes.is_empty() {
            return Ok("No note matches.".into());
        }
        let lines: Vec<_> = notes.iter().map(|note| format!("{}. {}", note.id, note.text)).collect();
        Ok(format!("Notes may be out of date, and prove nothing.\n{}", data::mark(&lines.join("\n"))))
    }

    /// Only this workspace's sessions, and only their dialogue: the rest of a transcript holds hidden checks.
    pub fn recall_dialogue(&self, id: Option<&str>) -> HostResult<String> {
        let (sessions, workspace) = (self.runner.engine.sessions(), &self.runner.workspace);
        let lines: Vec<String> = match id {
            None => {
                let own = self.session().id().to_owned();
                let others = sessions.list(Some(workspace))?.sessions.into_iter().filter(|session| session.id != own);
                others
                    .take(SHOWN as usize)
                    .map(|session| format!("{} ({}): {}", session.id, session.status, session.title))
                    .collect()
            }
            Some(id) if sessions.state(&sessions.resolve(id)?)?.cwd != *workspace => {
                return Err(format!("session {id} belongs to another workspace").into());
            }
            Some(id) => {
                let dialogue = sessions.open(id)?.history(Kind::is_dialogue)?;
                dialogue.iter().map(|item| format!("{}: {}", item.title, item.text)).collect()
            }
        };
        Ok(if lines.is_empty() {
            "There is nothing to recall.".into()
        } else {
            self.quote(&lines.join("\n"), CONVERSATION_BYTES)
        })
    }
}
