//! jeden's events and retained work, in the protocol's terms.

use agent_client_protocol_schema::v1::{
    ContentChunk, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionUpdate, ToolCall, ToolCallStatus,
    ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use jeden_contracts::completion::{Summary, TaskStatus};
use jeden_contracts::remedy::Remedy;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_contracts::view::{NextStep, SummaryView};
use jeden_ledger::browse::{Item, Kind, fenced, one_line};
use serde_json::Value;

/// One entry for each criterion. It is completed only once the controller has accepted its task.
pub fn plan(summary: &Summary) -> SessionUpdate {
    let view = SummaryView::of(summary);
    let entries = view.current_tasks().filter(|task| task.status != TaskStatus::Cancelled).flat_map(|task| {
        let status = match task.status {
            TaskStatus::Done => PlanEntryStatus::Completed,
            TaskStatus::InProgress | TaskStatus::VerificationRequested => PlanEntryStatus::InProgress,
            _ => PlanEntryStatus::Pending,
        };
        let entry = move |text: &String| PlanEntry::new(text, PlanEntryPriority::High, status.clone());
        task.criteria.iter().map(|criterion| &criterion.text).map(entry)
    });
    SessionUpdate::Plan(Plan::new(entries.collect()))
}

/// The end of a turn says nothing of the work, so the controller's word closes the message.
pub fn verdict(summary: &Summary) -> String {
    let view = SummaryView::of(summary);
    match (view.grade, view.blocker) {
        (Some(grade), _) => format!("**Complete** ({grade})."),
        (None, Some(blocker)) => {
            let is_asking = view.next_steps.contains(&NextStep::Apply(&Remedy::Answer));
            let first = if is_asking { "`/todo answer TEXT` replies, and then " } else { "" };
            format!(
                "**Not complete** ({}): {}\n\n{first}`/todo continue` goes on with it.",
                view.status, blocker.message
            )
        }
        (None, None) => format!("The work is **{}**.", view.status),
    }
}

pub fn retold(item: Item) -> SessionUpdate {
    match item.kind {
        Kind::Request => SessionUpdate::UserMessageChunk(ContentChunk::new(item.text.into())),
        _ => SessionUpdate::AgentMessageChunk(ContentChunk::new((item.text + "\n\n").into())),
    }
}

pub fn tool_call(id: String, tool: &str, input: Value) -> SessionUpdate {
    let kind = match tool.split('_').next().unwrap_or(tool) {
        "read" | "list" | "git" => ToolKind::Read,
        "write" | "edit" | "apply" => ToolKind::Edit,
        "delete" => ToolKind::Delete,
        "move" => ToolKind::Move,
        "search" | "grep" | "glob" => ToolKind::Search,
        "run" | "node" | "python" => ToolKind::Execute,
        "fetch" => ToolKind::Fetch,
        _ => ToolKind::Other,
    };
    let subject = ["command", "query", "expr", "path", "url"].iter().find_map(|key| input[key].as_str());
    let title = one_line(&format!("{tool} {}", subject.unwrap_or_default()), 100);
    SessionUpdate::ToolCall(ToolCall::new(id, title).kind(kind).status(ToolCallStatus::InProgress).raw_input(input))
}

pub fn tool_result(id: String, result: ToolOutcome) -> SessionUpdate {
    let status = if result.status == ToolStatus::Ok { ToolCallStatus::Completed } else { ToolCallStatus::Failed };
    let shown = result.diff.map_or_else(|| fenced("", &result.text), |diff| fenced("diff", &diff));
    let fields = ToolCallUpdateFields::new().status(status).content(vec![shown.into()]);
    SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id, fields))
}
