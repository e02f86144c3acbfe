//! What the executor may remember from other sessions of its workspace.

use jeden_ledger::browse::Kind;
use jeden_ledger::memory::Note;
use jeden_tools::{HostResult, MemoryRequest};

use super::Run;

const SHOWN: u32 = 20;

impl Run<'_> {
    pub(super) fn use_memory(&self, request: MemoryRequest<'_>) -> HostResult<String> {
        let memory = self.runner.engine.memory(&self.runner.workspace)?;
        Ok(match request {
            MemoryRequest::Remember(text) => format!("Kept as note {}.", memory.remember(&self.redactor.redact(text))?.id),
            MemoryRequest::Recall(words) => listed(&memory.recall(words, SHOWN)?),
            MemoryRequest::List => listed(&memory.recall("", SHOWN)?),
            MemoryRequest::Forget(id) => {
                memory.forget(id.parse().map_err(|_| "`text` must be the number of a note")?)?;
                format!("Forgot note {id}.")
            }
        })
    }

    /// Only the dialogue: the rest of a transcript may show hidden checks.
    pub(super) fn recall_dialogue(&self, id: Option<&str>) -> HostResult<String> {
        let (sessions, workspace) = (self.runner.engine.sessions(), &self.runner.workspace);
        let Some(id) = id else {
            let found = sessions.list(Some(workspace))?.sessions;
            let lines = found.iter().take(SHOWN as usize).map(|one| format!("{} ({}): {}", one.id, one.status, one.title));
            return Ok(lines.collect::<Vec<_>>().join("\n"));
        };
        let id = sessions.resolve(id)?;
        if sessions.state(&id)?.cwd != *workspace {
            return Err(format!("session {id} belongs to another workspace").into());
        }
        let dialogue = sessions.open(&id)?.history(Kind::is_dialogue)?;
        Ok(dialogue.iter().map(|item| format!("## {}\n{}\n", item.title, item.text)).collect())
    }
}

fn listed(notes: &[Note]) -> String {
    let lines: Vec<_> = notes.iter().map(|note| format!("note {} ({}): {}", note.id, note.created_at, note.text)).collect();
    if lines.is_empty() { "No note matches.".into() } else { lines.join("\n") }
}
