//! jeden's events and retained work, in the protocol's terms.

use agent_client_protocol_schema::v1::{
    AvailableCommand, AvailableCommandInput, AvailableCommandsUpdate, Plan, PlanEntry, PlanEntryPriority,
    PlanEntryStatus, SessionUpdate, StopReason, UnstructuredCommandInput,
};
use jeden_commands::slash::{COMMANDS, View};
use jeden_contracts::completion::{Summary, TaskStatus};
use jeden_contracts::remedy::Remedy;
use jeden_contracts::view::{NextStep, SummaryView};
use jeden_engine::Limit;
use jeden_ledger::browse::fenced;
use jeden_turns::UNVERIFIED;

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

/// An editor may refuse a command that it has not been told of.
pub fn commands() -> SessionUpdate {
    let commands = COMMANDS.iter().map(|command| command.synopsis).map(|it| {
        let hint = (!it.arguments.is_empty()).then(|| UnstructuredCommandInput::new(it.arguments));
        AvailableCommand::new(it.name.trim_start_matches('/'), it.about)
            .input(hint.map(AvailableCommandInput::Unstructured))
    });
    SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.collect()))
}

/// As Markdown, which would run the lines of a table or a diff together.
pub fn view(view: &View) -> String {
    let table = view.table();
    let text = match view {
        View::Diff { diff: Some(diff), .. } if !diff.is_empty() => fenced("diff", diff),
        _ if !table.rows.is_empty() || table.remark.contains('\n') => fenced("", &table.to_string()),
        _ => table.to_string(),
    };
    view.warnings().iter().map(|message| warning(message)).chain([text]).collect()
}

pub fn warning(message: &str) -> String {
    format!("Warning: {message}\n\n")
}

pub fn unverified_mark() -> String {
    format!("\n\n*{UNVERIFIED}*")
}

/// The protocol names no limit of time or money, so each is told as the nearest that it has.
pub fn stop_reason(limit: Option<Limit>) -> StopReason {
    match limit {
        Some(Limit::Cost) => StopReason::MaxTokens,
        Some(Limit::Length) => StopReason::MaxTurnRequests,
        None => StopReason::EndTurn,
    }
}
