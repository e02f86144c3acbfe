//! Takes the steps that came to nothing out of a conversation, for a model that would copy them.

use jeden_contracts::tool::ToolStatus;
use jeden_contracts::transcript::{Record, Turn};
use jeden_prompts::brief;
use jeden_prompts::common::{CORRECTION, REFUSAL};
use jeden_verifier::work::WorkState;

use super::pairing;
use crate::run::halt::Flow;
use crate::run::state::Run;

const REASON: &str = "a small model goes on without its steps that came to nothing";

/// Records and returns what is left of `turns`. Those before the open work stay, since a request may refer to them.
pub fn leave_out(run: &mut Run<'_>, turns: Vec<Turn>) -> Flow<Vec<Turn>> {
    let state = run.state();
    let Some(first_brief) = turns.iter().position(|turn| brief::is_told_in(turn, state)) else { return Ok(turns) };
    let (earlier, open_work) = turns.split_at(first_brief + 1);
    let open_work = without_openings(open_work, state);
    let was_answered = state.open_requests().any(|open| !open.answers.is_empty());

    let exchanges = open_work.chunk_by(|_, next| matches!(next, Turn::ToolResult(_)) || opens_with(next, CORRECTION));
    let mut steps: Vec<&Turn> = exchanges.filter(|exchange| !is_fruitless(exchange, was_answered)).flatten().collect();
    // With no work to speak of, a refusal only shows a check's output, which such a model does better without.
    if !steps.iter().any(|turn| matches!(turn, Turn::Reply(_))) {
        steps.retain(|turn| !opens_with(turn, REFUSAL));
    }
    let kept: Vec<Turn> = earlier.iter().chain(steps).cloned().collect();
    if kept.len() < turns.len() {
        run.journal.record(Record::ContextReplaced { reason: REASON.into(), turns: kept.clone() })?;
    }
    Ok(kept)
}

/// Each invocation opens with the brief and the files read in advance, so the coming one outdates them.
fn without_openings(turns: &[Turn], state: &WorkState) -> Vec<Turn> {
    let mut kept = Vec::new();
    for exchange in pairing::exchanges(turns) {
        match exchange {
            // Results beyond those of its own calls are files read in advance.
            [Turn::Reply(reply), ..] => kept.extend(exchange.iter().take(1 + reply.calls().count()).cloned()),
            [told @ Turn::Prompt(_), ..] if !brief::is_told_in(told, state) => kept.push(told.clone()),
            _ => {}
        }
    }
    kept
}

fn is_fruitless(exchange: &[Turn], was_answered: bool) -> bool {
    match exchange {
        // It may be the question without which the operator's answer means nothing.
        [Turn::Reply(_)] => !was_answered,
        [Turn::Reply(_), reactions @ ..] => {
            reactions.iter().all(|turn| is_refused_call(turn) || opens_with(turn, CORRECTION))
        }
        _ => false,
    }
}

fn is_refused_call(turn: &Turn) -> bool {
    matches!(turn, Turn::ToolResult(result) if result.outcome.status == ToolStatus::Refused)
}

fn opens_with(turn: &Turn, words: &str) -> bool {
    matches!(turn, Turn::Prompt(told) if told.content.starts_with(words))
}
