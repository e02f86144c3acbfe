//! Makes room in the execution conversation. The summary may lose anything but the work: that comes from the ledger.

use jeden_contracts::answer::Inspection;
use jeden_contracts::chat::Stage;
use jeden_contracts::transcript::{Prompt, Record, Turn};
use jeden_model::ModelError;

use crate::conversation::{Ask, Conversation, Said};
use crate::data;
use crate::run::{During, Flow, Run};

const INSTRUCTIONS: &str = "Summarise this part of an engineer's work for the same engineer, who will see only your \
summary. Say what was changed, what was learned, what failed and what is left, with exact paths and names. Plain text.";

const NOTES: &str = "Your notes on the work so far:";

/// What each turn may take up in the text that is summarised.
const TURN_BYTES: usize = 1500;

/// The endpoint has shown that the window is smaller than was thought. This goes on for as long as it makes room.
pub fn after_overflow(
    run: &Run<'_>,
    conversation: &mut Conversation<'_, '_>,
    brief: &str,
    error: ModelError,
) -> Flow<()> {
    let before = conversation.tokens();
    conversation.window.tokens = conversation.window.tokens.min(before);
    compact(run, conversation, brief)?;
    if conversation.tokens() < before - before / 10 {
        Ok(())
    } else {
        Err(error).during(run, Stage::Execution.as_str())
    }
}

pub fn compact(run: &Run<'_>, conversation: &mut Conversation<'_, '_>, brief: &str) -> Flow<()> {
    let mut turns = run.session().projection().context.clone();
    let material = conversation.window.material();
    let mut recent = turns.split_off(cut(&turns, material / 2));
    let holds_work = turns.iter().any(|turn| matches!(turn, Turn::Reply(_)));
    // An earlier summary may itself be too long for a window that has turned out smaller.
    let holds_long_notes = matches!(turns.first(), Some(Turn::Prompt(first))
        if first.content.starts_with(NOTES) && first.content.len() > brief.len() + material / 2);
    if !holds_work && !holds_long_notes {
        return Ok(());
    }

    forget_reasoning(&mut recent);
    let summary = summarise(run, &turns, material)?;
    let content = format!("{NOTES}\n{}\nThis is what is open now.\n{brief}", run.quote(&summary, material / 4));
    let turns = [vec![Turn::Prompt(Prompt { stage: Stage::Execution, content, images: Vec::new() })], recent].concat();
    conversation.restart(&turns);
    run.record(Record::ContextReplaced { reason: "compaction".into(), turns })?;
    run.frontend.event(jeden_contracts::event::Event::Stage { stage: Stage::Execution });
    run.start_with_hooks("compact")
}

/// It was reasoned out from turns that are now gone, and would take up the room that is being made.
fn forget_reasoning(turns: &mut [Turn]) {
    for turn in turns {
        if let Turn::Reply(reply) = turn {
            reply.message.forget_reasoning();
        }
    }
}

/// Where the recent turns that fit in `budget` begin. A reply opens an exchange, so no call is parted from its result.
fn cut(turns: &[Turn], budget: usize) -> usize {
    let (mut cut, mut bytes) = (turns.len(), 0);
    for (index, turn) in turns.iter().enumerate().rev() {
        bytes += in_words(turn).len();
        if bytes > budget {
            break;
        }
        if matches!(turn, Turn::Reply(_)) {
            cut = index;
        }
    }
    cut
}

fn summarise(run: &Run<'_>, turns: &[Turn], material: usize) -> Flow<String> {
    // The first turn holds the previous summary, so it is not shortened like the others.
    let clipped = turns
        .iter()
        .enumerate()
        .map(|(index, turn)| run.clip(&in_words(turn), if index == 0 { material / 3 } else { TURN_BYTES }));
    let work = run.clip(&clipped.collect::<Vec<_>>().join("\n"), material);
    let mut conversation = Conversation::open(run, Stage::Compaction, format!("{INSTRUCTIONS}\n{}", data::RULE), None)?;
    conversation.tell(data::mark(&work))?;
    let ask = Ask { answers: Vec::new(), may_call: false, max_tokens: conversation.window.output };
    Ok(match conversation.ask(ask, |text, _| Ok(Inspection::Answer(text.to_owned())))? {
        Said::Answer(summary) if !summary.trim().is_empty() => summary,
        // The steps themselves, shortened, serve worse than a summary but do not end the work.
        _ => work,
    })
}

fn in_words(turn: &Turn) -> String {
    match turn {
        Turn::Prompt(prompt) => format!("Told: {}", prompt.content),
        Turn::Reply(reply) => {
            let calls =
                reply.message.tool_calls.iter().map(|call| format!("\nCalled {} {}", call.name, call.arguments));
            format!("Said: {}{}", reply.message.content, calls.collect::<String>())
        }
        Turn::ToolResult(result) => format!("Result of {}: {}", result.tool, result.outcome.text),
    }
}
