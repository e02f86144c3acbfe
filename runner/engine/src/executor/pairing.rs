//! Providers refuse a call without a result, and a process can die between the two.

use jeden_contracts::chat::ToolCall;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_contracts::transcript::{ModelReply, Record, ToolResult, Turn};

use crate::run::halt::Flow;
use crate::run::journal::Journal;

const UNKNOWN: &str = "interrupted, outcome unknown. Check whether it took effect before you call it again.";

/// Records a result for each call that lacks one, and returns the execution conversation. Such a call is never run
/// again, because it may have had its effect.
pub fn mend(journal: &mut Journal<'_>) -> Flow<Vec<Turn>> {
    let recorded = journal.session.projection().context.clone();
    let turns = repaired(&recorded);
    match turns.strip_prefix(&recorded[..]) {
        Some(results) => results.iter().try_for_each(|result| journal.record(result.clone().into()))?,
        None => journal.record(Record::ContextReplaced { reason: "repair".into(), turns: turns.clone() })?,
    }
    Ok(turns)
}

/// Each turn with the results that follow it.
pub fn exchanges(turns: &[Turn]) -> impl Iterator<Item = &[Turn]> {
    turns.chunk_by(|_, next| matches!(next, Turn::ToolResult(_)))
}

fn repaired(turns: &[Turn]) -> Vec<Turn> {
    let mut whole = Vec::with_capacity(turns.len());
    for exchange in exchanges(turns) {
        whole.extend_from_slice(exchange);
        if let [Turn::Reply(reply), results @ ..] = exchange {
            whole.extend(reply.calls().skip(results.len()).map(|call| interrupted(reply, call)));
        }
    }
    whole
}

fn interrupted(reply: &ModelReply, call: &ToolCall) -> Turn {
    Turn::ToolResult(ToolResult {
        stage: reply.stage,
        call_id: call.id.clone(),
        tool: call.name.clone(),
        inline: reply.inline_call.is_some(),
        outcome: ToolOutcome { status: ToolStatus::Interrupted, text: UNKNOWN.to_owned(), ..ToolOutcome::default() },
    })
}

#[cfg(test)]
mod tests {
    use jeden_contracts::chat::{Reply, Spend, Stage};
    use jeden_contracts::transcript::Prompt;

    use super::*;

    #[test]
    fn a_gap_is_filled_where_it_is_and_only_once() {
        let (stage, call) = (Stage::Execution, |id: &str| ToolCall { id: id.into(), ..ToolCall::default() });
        let message = Reply { tool_calls: vec![call("a"), call("b")], ..Reply::default() };
        let reply = ModelReply { stage, message, inline_call: None, spend: Spend::default() };
        let [a, b] = ["a", "b"].map(|id| interrupted(&reply, &call(id)));
        let prompt = Turn::Prompt(Prompt { stage, content: "Go on.".into(), images: Vec::new() });
        let reply = Turn::Reply(Box::new(reply));

        let whole = repaired(&[reply.clone(), a.clone(), prompt.clone()]);
        assert_eq!(whole, [reply, a, b, prompt]);
        assert_eq!(repaired(&whole), whole);
    }
}
