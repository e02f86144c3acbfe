//! What a session has done and is doing, in words rather than by the names of its tools.

use jeden_contracts::completion::Status;
use jeden_ledger::browse::{Item, Kind, one_line};
use jeden_ledger::{LedgerError, Session};
use serde::Serialize;
use serde_json::Value;

const MOST_ITEMS: usize = 100;
const MOST_BYTES: usize = 2000;

#[derive(Serialize)]
pub struct Happening {
    #[serde(flatten)]
    item: Item,
    /// The title, or for a call what it does and to what.
    heading: String,
}

/// Oldest first.
pub fn latest(session: &Session) -> Result<Vec<Happening>, LedgerError> {
    let mut items = session.history(|kind| !matches!(kind, Kind::Internal | Kind::ToolResult))?;
    items.drain(..items.len().saturating_sub(MOST_ITEMS));
    let happening = |mut item: Item| {
        let heading = if item.kind == Kind::ToolCall { call_in_words(&item) } else { item.title.clone() };
        item.text.truncate(item.text.floor_char_boundary(MOST_BYTES));
        Happening { item, heading }
    };
    Ok(items.into_iter().map(happening).collect())
}

/// For a session whose process is at work.
pub fn doing(session: &Session, status: Status, activity: &[Happening]) -> String {
    let words = match activity.last() {
        _ if status == Status::Complete => "Finishing",
        _ if status != Status::Running => "Stopping at its next step",
        _ if session.work().open_requests().any(|request| request.frozen.is_none()) => "Planning",
        Some(Happening { item: Item { kind: Kind::ToolCall, .. }, heading }) => heading,
        Some(Happening { item: Item { kind: Kind::Answer, .. }, .. }) => "Checking the work",
        _ => "Working",
    };
    words.to_owned()
}

fn call_in_words(Item { title: tool, text: arguments, .. }: &Item) -> String {
    let verb = match tool.as_str() {
        "ask_user" => "Asking you",
        "delegate_task" => "Delegating a task",
        "todo" => "Updating its tasks",
        "python_eval" | "node_eval" => "Running a script",
        "edit" | "edit_file" | "apply_patch" | "ast_rewrite" => "Editing",
        name => match name.split('_').next().unwrap_or_default() {
            "run" | "ssh" => "Running",
            "read" | "list" => "Reading",
            "write" | "save" => "Writing",
            "delete" => "Deleting",
            "move" => "Moving",
            "search" | "grep" | "glob" | "ast" => "Searching",
            "fetch" => "Fetching",
            "git" => "Reading git's records",
            _ => return format!("Using the tool “{}”", name.replace('_', " ")),
        },
    };
    let input: Value = serde_json::from_str(arguments).unwrap_or_default();
    let subject = ["command", "query", "expr", "path", "from", "url"].iter().find_map(|key| input[key].as_str());
    subject.map_or_else(|| verb.to_owned(), |subject| format!("{verb} {}", one_line(subject, 100)))
}
