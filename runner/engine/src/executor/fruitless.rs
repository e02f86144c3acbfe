//! Takes the steps that came to nothing out of a conversation, for a model that would copy them.

use jeden_contracts::tool::ToolStatus;
use jeden_contracts::transcript::{Record, Turn};
use jeden_prompts::brief;
use jeden_prompts::common::CORRECTION;

use crate::run::halt::Flow;
use crate::run::state::Run;

/// Records and returns what is left of `turns`. Those before the open work stay, since a request may refer to them.
pub fn leave_out(run: &mut Run<'_>, turns: Vec<Turn>) -> Flow<Vec<Turn>> {
    let tells_open_work = |turn: &Turn| match turn {
        Turn::Prompt(told) => run.state().open_requests().any(|open| brief::tells_of(&told.content, open)),
        _ => false,
    };
    let (earlier, open_work) = turns.split_at(turns.iter().position(tells_open_work).unwrap_or(turns.len()));
    let exchanges = open_work.chunk_by(|_, next| matches!(next, Turn::ToolResult(_)));
    let kept = exchanges.filter(|exchange| !is_fruitless(exchange)).flatten();
    let kept: Vec<Turn> = earlier.iter().chain(kept).cloned().collect();
    if kept.len() < turns.len() {
        run.journal.record(Record::ContextReplaced { reason: "fruitless steps".into(), turns: kept.clone() })?;
    }
    Ok(kept)
}

fn is_fruitless(exchange: &[Turn]) -> bool {
    match exchange {
        [Turn::Reply(_), results @ ..] => !results.iter().any(may_have_had_an_effect),
        // It quotes the reply that it corrects.
        [Turn::Prompt(told), ..] => told.content.starts_with(CORRECTION),
        _ => false,
    }
}

fn may_have_had_an_effect(turn: &Turn) -> bool {
    let Turn::ToolResult(result) = turn else { return false };
    let only_read = !result.outcome.places.is_empty() && result.outcome.diff.is_none();
    result.outcome.status != ToolStatus::Refused && !only_read
}
