//! The agent loop: ask, act, append. Every stage that talks with a model is an [`Agent`] in it.

use jeden_contracts::answer::{Inspection, Unusable};
use jeden_contracts::chat::ToolCall;
use jeden_contracts::tool::ToolOutcome;

use super::conversation::Conversation;
use super::model_call::{self, Calls, Choices, Said};
use super::stall::{self, Pace};
use super::tool_calls;
use crate::run::halt::{During, Flow};
use crate::run::state::Run;

pub trait Agent {
    /// What the model's text is read as.
    type Answer;
    /// What ends the conversation well.
    type Outcome;
    /// Whether a usable reply makes up for an earlier fault, so that the next fault is corrected too.
    const FORGIVES: bool;

    /// Comes before each model call. It may tell the model more first.
    fn choices(&mut self, run: &mut Run<'_>, conversation: &mut Conversation) -> Flow<Choices>;

    /// `spent_budget` is the output budget, if that cut the text off.
    fn read(&mut self, text: &str, spent_budget: Option<u32>) -> Result<Inspection<Self::Answer>, Unusable>;

    fn take(
        &mut self,
        run: &mut Run<'_>,
        conversation: &mut Conversation,
        answer: Self::Answer,
    ) -> Flow<Reaction<Self::Outcome>>;

    /// Gets the words that a model says on its way.
    fn show_remark(&self, _run: &Run<'_>, _remark: &str) {}

    /// May edit a tool's result before the model sees it.
    fn edit_result(&mut self, run: &Run<'_>, call: &ToolCall, outcome: &mut ToolOutcome);

    /// Follows each step that is no answer. `action` is what the model did.
    fn keep_pace(&mut self, run: &mut Run<'_>, conversation: &mut Conversation, pace: Pace, action: &str) -> Flow<()>;

    /// The request did not fit the window. Returns whether another try is worth it.
    fn make_room(&mut self, run: &mut Run<'_>, conversation: &mut Conversation) -> Flow<bool>;

    fn record_fault(&self, run: &mut Run<'_>, fault: &Fault) -> Flow<()>;

    /// Gives the model its one chance to put a fault right.
    fn correct(&mut self, run: &mut Run<'_>, conversation: &mut Conversation, fault: &Fault) -> Flow<()>;
}

pub enum Reaction<T> {
    Done(T),
    /// The model has been told what follows.
    GoOn,
    /// Words on the way, after which the model means to go on.
    Remark(String),
    Fault(Fault),
}

/// What is wrong with a reply.
pub struct Fault {
    pub cause: String,
    pub excerpt: String,
    pub cut_off: bool,
}

/// Goes on until the agent is done. The inner error is a second fault.
pub fn converse<A: Agent>(
    run: &mut Run<'_>,
    conversation: &mut Conversation,
    agent: &mut A,
) -> Flow<Result<A::Outcome, Fault>> {
    let mut earlier_fault: Option<Fault> = None;
    loop {
        let choices = agent.choices(run, conversation)?;
        let (may_call, was_cut_off) = (choices.may_call, earlier_fault.as_ref().is_some_and(|fault| fault.cut_off));
        // A reply that was cut off gets twice the room for its correction.
        let max_tokens = conversation.window.output.saturating_mul(if was_cut_off { 2 } else { 1 });
        let said = model_call::ask(run, conversation, choices, max_tokens, |text, spent| agent.read(text, spent))?;
        if A::FORGIVES && matches!(said, Said::Answer(_) | Said::Calls(_)) {
            earlier_fault = None;
        }
        let reaction = match said {
            Said::Answer(answer) => agent.take(run, conversation, answer)?,
            Said::Calls(calls) if may_call => make_calls(run, conversation, agent, &calls).map(|()| Reaction::GoOn)?,
            Said::Calls(calls) => one_too_many("tool call", run.kit.clip(&stall::signature(&calls.list), 400)),
            Said::Remark(text) if may_call => Reaction::Remark(text),
            Said::Remark(text) => one_too_many("remark", run.kit.clip(&text, 400)),
            Said::Unusable(unusable) => Reaction::Fault(unusable.into()),
            Said::Overflow(_) if agent.make_room(run, conversation)? => Reaction::GoOn,
            Said::Overflow(error) => return Err(error).during(conversation.stage),
        };
        match reaction {
            Reaction::Done(outcome) => return Ok(Ok(outcome)),
            Reaction::GoOn => {}
            Reaction::Remark(text) => {
                agent.show_remark(run, &text);
                conversation.tell(run, "Go on.")?;
                end_step(run, conversation, agent, "message", "")?;
            }
            Reaction::Fault(fault) => {
                agent.record_fault(run, &fault)?;
                if earlier_fault.is_some() {
                    return Ok(Err(fault));
                }
                agent.correct(run, conversation, &fault)?;
                earlier_fault = Some(fault);
            }
        }
    }
}

pub fn make_calls(
    run: &mut Run<'_>,
    conversation: &mut Conversation,
    agent: &mut impl Agent,
    calls: &Calls,
) -> Flow<()> {
    agent.show_remark(run, &calls.remark);
    let mut results = String::new();
    tool_calls::make(run, conversation, calls, |run, call, outcome| {
        results += &outcome.text;
        agent.edit_result(run, call, outcome);
    })?;
    end_step(run, conversation, agent, &stall::signature(&calls.list), &results)
}

pub fn end_step(
    run: &mut Run<'_>,
    conversation: &mut Conversation,
    agent: &mut impl Agent,
    action: &str,
    result: &str,
) -> Flow<()> {
    let pace = conversation.steps.push(action, result);
    agent.keep_pace(run, conversation, pace, action)
}

fn one_too_many<T>(what: &str, excerpt: String) -> Reaction<T> {
    let cause = format!("model answer is one more {what}, after it was told to answer");
    Reaction::Fault(Fault { cause, excerpt, cut_off: false })
}

impl From<Unusable> for Fault {
    fn from(unusable: Unusable) -> Self {
        Self { cause: unusable.to_string(), excerpt: unusable.excerpt, cut_off: unusable.cut_off }
    }
}
