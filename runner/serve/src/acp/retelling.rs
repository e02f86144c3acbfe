//! A loaded session, told again as the editor would have seen it.

use std::collections::BTreeMap;

use agent_client_protocol_schema::v1::{ContentChunk, SessionUpdate};
use jeden_contracts::chat::Stage;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_contracts::transcript::Record;
use jeden_home::secrets::{redact_all, redact_json};
use jeden_ledger::browse::{Item, Kind};
use jeden_ledger::transcript::Reader;
use jeden_ledger::{LedgerError, Session};

use super::calls::Folder;
use super::updates;
use crate::events::shown_to_programs;

/// The dialogue, and the calls of the executor and of questions. What an inspection read may reveal hidden checks.
pub fn retell(session: &Session, folder: &Folder, mut send: impl FnMut(SessionUpdate)) -> Result<(), LedgerError> {
    let redactor = folder.home.redactor_for(session);
    let shown = shown_to_programs(folder.home.sources(&folder.root).load().unwrap_or_default().settings.communication);
    let is_told = |stage| matches!(stage, Stage::Execution | Stage::Ask) && shown.tool_calls;
    // A model may use an id twice, so each call gets one of its own. These still wait for their results.
    let mut open = BTreeMap::new();
    let mut reader = Reader::open(&session.transcript_path())?;
    while let Some(entry) = reader.next_entry()? {
        let record = entry.record()?;
        for Item { kind, text, .. } in Item::all_of(&entry)?.into_iter().filter(|item| item.kind.is_dialogue()) {
            let mark =
                if matches!(record, Record::Replied { .. }) { updates::unverified_mark() } else { String::new() };
            send(match kind {
                Kind::Request => SessionUpdate::UserMessageChunk(ContentChunk::new(text.into())),
                _ => {
                    SessionUpdate::AgentMessageChunk(ContentChunk::new((shown.present(&text) + &mark + "\n\n").into()))
                }
            });
        }
        match record {
            Record::Reply(reply) if is_told(reply.stage) => {
                for (index, call) in reply.calls().enumerate() {
                    let id = format!("record-{}-{index}", entry.sequence);
                    let mut input =
                        serde_json::from_str(&call.arguments).unwrap_or_else(|_| call.arguments.as_str().into());
                    redact_json(&redactor, &mut input);
                    send(folder.call(id.clone(), &call.name, input));
                    open.insert(call.id.clone(), id);
                }
            }
            Record::ToolResult(mut result) => {
                let Some(id) = open.remove(&result.call_id).filter(|_| is_told(result.stage)) else { continue };
                let outcome = &mut result.outcome;
                if !shown.tool_results {
                    *outcome = ToolOutcome { status: outcome.status, ..ToolOutcome::default() };
                }
                redact_all(&redactor, outcome.diff.iter_mut().chain([&mut outcome.text]));
                send(folder.result(id, outcome));
            }
            _ => {}
        }
    }
    let lost = ToolOutcome { status: ToolStatus::Interrupted, text: "interrupted".into(), ..ToolOutcome::default() };
    open.into_values().filter(|_| !session.is_running()).for_each(|id| send(folder.result(id, &lost)));
    let summary = session.summary();
    if !summary.completion.requests.is_empty() {
        send(SessionUpdate::AgentMessageChunk(ContentChunk::new((updates::verdict(&summary) + "\n\n").into())));
    }
    send(updates::plan(&summary));
    Ok(())
}
