//! Makes a model's tool calls in order, neighbouring reads side by side, and records each result.

use jeden_contracts::chat::{Stage, ToolCall};
use jeden_contracts::event::Event;
use jeden_contracts::tool::ToolOutcome;
use jeden_contracts::transcript::{ToolResult, Turn};
use jeden_tools::{NoHost, Toolbox};

use super::conversation::Conversation;
use super::model_call::Calls;
use super::tool_host::ToolHost;
use crate::frontend::Frontend;
use crate::run::halt::Flow;
use crate::run::state::Run;

/// `see` may edit each outcome before it is recorded.
pub fn make(
    run: &mut Run<'_>,
    conversation: &mut Conversation,
    calls: &Calls,
    mut see: impl FnMut(&Run<'_>, &ToolCall, &mut ToolOutcome),
) -> Flow<()> {
    let (stage, mut waiting) = (conversation.stage, &calls.list[..]);
    while let Some(toolbox) = conversation.toolbox.as_ref().filter(|_| !waiting.is_empty()) {
        let reads =
            if waiting.len() > 1 { waiting.iter().take_while(|call| toolbox.only_reads(call)).count() } else { 1 };
        let batch;
        (batch, waiting) = waiting.split_at(reads.max(1));
        for (call, mut outcome) in batch.iter().zip(make_batch(run, stage, toolbox, batch)?) {
            run.inbox.missing_grants.extend(outcome.missing_grant.clone());
            // The call may have written or found a `.env` file, whose secrets the model must not see.
            if let Some(files) = &mut run.env_files {
                files.notice_mentions([&call.arguments, &outcome.text]);
            }
            let event = Event::ToolResult { id: call.id.clone(), tool: call.name.clone(), result: outcome.clone() };
            see(run, call, &mut outcome);
            let (call_id, tool) = (call.id.clone(), call.name.clone());
            conversation
                .add(run, Turn::ToolResult(ToolResult { stage, call_id, tool, inline: calls.inline, outcome }))?;
            run.kit.reporter.event(event);
        }
    }
    Ok(())
}

fn make_batch(run: &mut Run<'_>, stage: Stage, toolbox: &Toolbox, batch: &[ToolCall]) -> Flow<Vec<ToolOutcome>> {
    let kit = run.kit;
    for ToolCall { id, name, arguments, .. } in batch {
        let input = serde_json::from_str(arguments).unwrap_or_else(|_| arguments.as_str().into());
        kit.reporter.event(Event::ToolCall { id: id.clone(), tool: name.clone(), input });
    }
    if stage != Stage::Execution {
        return Ok(toolbox.read_batch(batch, &NoHost, &kit.cancel));
    }
    let call_all = |run: &mut Run<'_>| toolbox.read_batch(batch, &ToolHost::lend(run), &kit.cancel);
    let may_write = kit.tools.has_hooks() || !toolbox.only_reads(&batch[0]);
    if may_write { run.step_writing(call_all, |outcomes| written_files(outcomes)) } else { Ok(call_all(run)) }
}

fn written_files(outcomes: &[ToolOutcome]) -> Vec<String> {
    let files = outcomes.iter().filter(|outcome| outcome.diff.is_some()).flat_map(|outcome| &outcome.seen);
    files.map(|file| file.path.to_string_lossy().into_owned()).collect()
}
