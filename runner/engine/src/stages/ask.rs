//! A question, answered with the tools that only read. There is no plan, no check and no review.

use jeden_config::ToolCalls;
use jeden_contracts::answer::{self, Action, Inspection, Unusable};
use jeden_contracts::blocker::Activity;
use jeden_contracts::chat::{Stage, ToolCall};
use jeden_contracts::completion::Status;
use jeden_contracts::tool::ToolOutcome;
use jeden_contracts::transcript::{Record, Turn};
use jeden_prompts::common::AskPrompt;
use jeden_prompts::{data, grammar};

use super::inspection::MAX_READING_STEPS;
use crate::agent::conversation::Conversation;
use crate::agent::dialogue::{self, Agent, Fault, Reaction};
use crate::agent::model_call::Choices;
use crate::agent::stall::Pace;
use crate::context::{earlier_turns, instructions};
use crate::run::halt::{Flow, Halt};
use crate::run::hooks;
use crate::run::state::Run;

const STAGE: Stage = Stage::Ask;

pub fn answer(run: &mut Run<'_>, question: &str) -> Flow<String> {
    if let Some(reason) = hooks::objection_to(run, question)? {
        return Err(Halt::stop(Status::Blocked, Activity::Hook, reason));
    }
    let mut conversation = open(run, question)?;
    let answered = dialogue::converse(run, &mut conversation, &mut Reader { reads_left: MAX_READING_STEPS })?;
    let text = answered.map_err(|fault| Halt::stop(Status::Failed, STAGE, fault.cause))?;
    run.journal.record(Record::Replied { text: text.clone() })?;
    Ok(run.kit.runner.settings().communication.effective().present(&text))
}

fn open(run: &mut Run<'_>, question: &str) -> Flow<Conversation> {
    let (kit, settings, window) = (run.kit, run.kit.runner.settings(), run.kit.runner.window(STAGE));
    let (profile, material) = (window.profile, window.material());
    let files: Vec<_> = run.journal.session.projection().tray.values().cloned().collect();
    run.journal.record(Record::Asked { question: question.to_owned() })?;

    let role = AskPrompt { calls_natively: settings.tool_calls == ToolCalls::Native };
    let manner = settings.contracts.communication(settings.ui.language).text;
    let project = instructions::current(kit, material / profile.instructions_share).prompt();
    let system = format!("{role}\n{}\n{manner}\n{project}", data::RULE);
    let mut conversation = Conversation::open(run, STAGE, system.trim_end().into(), Some(kit.tools.inspector()))?;

    let mut opening = jeden_prompts::dialogue::attachments(&kit.redactor, STAGE, &files, window.input() as usize * 2);
    opening.content += &earlier_turns::in_words(run, profile, material / 8);
    opening.content.extend(hooks::take_context(run).map(|context| context + "\n"));
    opening.content += &format!("The question:\n{question}");
    conversation.add(run, Turn::Prompt(opening))?;
    Ok(conversation)
}

struct Reader {
    reads_left: usize,
}

impl Agent for Reader {
    type Answer = String;
    type Outcome = String;
    const FORGIVES: bool = false;

    fn choices(&mut self, _: &mut Run<'_>, _: &mut Conversation) -> Flow<Choices> {
        Ok(Choices { answers: vec![grammar::action("final", grammar::text())], may_call: self.reads_left > 0 })
    }

    fn read(&mut self, text: &str, spent_budget: Option<u32>) -> Result<Inspection<String>, Unusable> {
        match answer::read(text, spent_budget) {
            Ok(Action::Tool { tool, input }) => Ok(Inspection::Tool { tool, input }),
            Ok(Action::Final { text, .. } | Action::Blocked { text } | Action::Message { text }) => {
                Ok(Inspection::Answer(text))
            }
            Err(unusable) => {
                let words = answer::plain_words(text).filter(|_| spent_budget.is_none());
                words.map(|words| Inspection::Answer(words.to_owned())).ok_or(unusable)
            }
        }
    }

    fn take(&mut self, _: &mut Run<'_>, _: &mut Conversation, text: String) -> Flow<Reaction<String>> {
        Ok(match text.trim().is_empty() {
            true => Reaction::Fault(Fault { cause: "model answer has no text".into(), excerpt: text, cut_off: false }),
            false => Reaction::Done(text),
        })
    }

    fn edit_result(&mut self, _: &Run<'_>, _: &ToolCall, outcome: &mut ToolOutcome) {
        outcome.text = data::mark(&outcome.text);
    }

    fn keep_pace(&mut self, run: &mut Run<'_>, conversation: &mut Conversation, pace: Pace, _: &str) -> Flow<()> {
        self.reads_left = if pace == Pace::Moving && !conversation.is_full() { self.reads_left - 1 } else { 0 };
        if self.reads_left == 0 {
            conversation.tell(run, "No more tool calls. Answer now, from what you have seen.")?;
        }
        Ok(())
    }

    fn make_room(&mut self, _: &mut Run<'_>, _: &mut Conversation) -> Flow<bool> {
        Ok(false)
    }

    fn record_fault(&self, run: &mut Run<'_>, Fault { cause, excerpt, .. }: &Fault) -> Flow<()> {
        run.kit.reporter.status(cause);
        let (refusal, excerpt) = (cause.clone(), excerpt.clone());
        Ok(run.journal.record(Record::CompletionRejected { stage: STAGE, refusal, excerpt })?)
    }

    fn correct(&mut self, run: &mut Run<'_>, conversation: &mut Conversation, fault: &Fault) -> Flow<()> {
        let advice = if fault.cut_off { "Answer more briefly." } else { "Answer in the form that you were told." };
        conversation.tell(run, format!("That could not be used: {}. {advice}", fault.cause))
    }
}
