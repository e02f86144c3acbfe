//! What the executor may recall: the workspace's notes, and its past conversations.

use jeden_ledger::browse::Kind;
use jeden_prompts::data;
use jeden_tools::{HostResult, MemoryRequest};

use crate::run::kit::Kit;
use crate::runner::Runner;

/// How many notes or sessions a model is shown at once.
const SHOWN: u32 = 20;
const CONVERSATION_BYTES: usize = 12_000;

pub fn use_memory(runner: &Runner, request: MemoryRequest<'_>) -> HostResult<String> {
    let memory = runner.home().memory(runner.workspace())?;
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
pub fn dialogue(kit: &Kit<'_>, own_id: &str, id: Option<&str>) -> HostResult<String> {
    let (sessions, workspace) = (kit.runner.home().sessions(), kit.runner.workspace());
    let lines: Vec<String> = match id {
        None => {
            let others = sessions.list(Some(workspace))?.sessions.into_iter().filter(|session| session.id != own_id);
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
        kit.quote(&lines.join("\n"), CONVERSATION_BYTES)
    })
}
