//! Makes room in the execution conversation. The summary may lose anything but the work: that comes from the ledger.

use jeden_contracts::answer::Inspection;
use jeden_contracts::chat::Stage;
use jeden_contracts::event::Event;
use jeden_contracts::transcript::{Prompt, Record, Turn};
use jeden_prompts::common::COMPACTION;
use jeden_prompts::{brief, data};

use crate::agent::conversation::Conversation;
use crate::agent::model_call::{self, Choices, Said};
use crate::frontend::Frontend;
use crate::run::halt::Flow;
use crate::run::hooks;
use crate::run::state::Run;

const NOTES: &str = "Your notes on the work so far:";

/// What each turn may take up in the text that is summarised.
const TURN_BYTES: usize = 1500;

/// The endpoint has shown that the window is smaller than was thought. Returns whether this made room.
pub fn after_overflow(run: &mut Run<'_>, conversation: &mut Conversation, lasting: &str) -> Flow<bool> {
    let before = conversation.tokens();
    conversation.window.tokens = conversation.window.tokens.min(before);
    compact(run, conversation, lasting)?;
    Ok(conversation.tokens() < before - before / 10)
}

pub fn compact(run: &mut Run<'_>, conversation: &mut Conversation, lasting: &str) -> Flow<()> {
    let mut turns = run.journal.session.projection().context.clone();
    let material = conversation.window.material();
    let mut recent = turns.split_off(cut(&turns, material / 2));
    let holds_work = turns.iter().any(|turn| matches!(turn, Turn::Reply(_)));
    // Each invocation adds its brief, even one that leaves no reply.
    let holds_old_briefs = turns.iter().filter(|turn| brief::is_told_in(turn, run.state())).count() > 1;
    // An earlier summary may itself be too long for a window that has turned out smaller.
    let holds_long_notes = matches!(turns.first(), Some(Turn::Prompt(first))
        if first.content.starts_with(NOTES) && first.content.len() > lasting.len() + material / 2);
    if !holds_work && !holds_old_briefs && !holds_long_notes {
        return Ok(());
    }

    forget_reasoning(&mut recent);
    let content = format!("{}\nThis is what is open now.\n{lasting}", notes(run, &turns, material, "")?);
    let turns = [vec![told(content)], recent].concat();
    conversation.restart(&turns);
    run.journal.record(Record::ContextReplaced { reason: "compaction".into(), turns })?;
    run.kit.reporter.event(Event::Stage { stage: Stage::Execution });
    hooks::start(run, "compact")
}

/// The size of the conversation, in bytes.
#[derive(Debug, Clone, Copy)]
pub struct Compacted {
    pub before: usize,
    /// No less than before, if the conversation was left as it was.
    pub after: usize,
}

/// Between invocations, so nothing recent needs keeping and the next one brings the brief. `focus` may be empty.
pub fn on_request(run: &mut Run<'_>, focus: &str) -> Flow<Compacted> {
    let turns = run.journal.session.projection().context.clone();
    let before = turns.iter().map(|turn| in_words(turn).len()).sum();
    if !turns.iter().any(|turn| matches!(turn, Turn::Reply(_))) {
        return Ok(Compacted { before, after: before });
    }
    let material = run.kit.runner.window(Stage::Execution).material();
    let notes = notes(run, &turns, material, focus)?;
    let after = notes.len();
    if after < before {
        run.journal.record(Record::ContextReplaced { reason: "compaction".into(), turns: vec![told(notes)] })?;
        run.kit.runner.home().forget_start(run.journal.session.id());
    }
    Ok(Compacted { before, after })
}

fn told(content: String) -> Turn {
    Turn::Prompt(Prompt { stage: Stage::Execution, content, images: Vec::new() })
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

fn notes(run: &mut Run<'_>, turns: &[Turn], material: usize, focus: &str) -> Flow<String> {
    // The first turn holds the previous summary, so it is not shortened like the others.
    let clipped = turns
        .iter()
        .enumerate()
        .map(|(index, turn)| run.kit.clip(&in_words(turn), if index == 0 { material / 3 } else { TURN_BYTES }));
    let work = run.kit.clip(&clipped.collect::<Vec<_>>().join("\n"), material);
    let mut conversation = Conversation::open(run, Stage::Compaction, format!("{COMPACTION}\n{}", data::RULE), None)?;
    let focus =
        if focus.is_empty() { String::new() } else { format!("\nThe operator wants above all to keep: {focus}") };
    conversation.tell(run, data::mark(&work) + &focus)?;
    let (max_tokens, as_it_is) = (conversation.window.output, |text: &str, _| Ok(Inspection::Answer(text.to_owned())));
    let summary = match model_call::ask(run, &mut conversation, Choices::default(), max_tokens, as_it_is)? {
        Said::Answer(summary) if !summary.trim().is_empty() => summary,
        // The steps themselves, shortened, serve worse than a summary but do not end the work.
        _ => work,
    };
    Ok(format!("{NOTES}\n{}", run.kit.quote(&summary, material / 4)))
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
