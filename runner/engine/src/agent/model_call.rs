//! One call to a model: it is admitted, made, paid for and recorded, and then read.

use jeden_config::ToolCalls;
use jeden_contracts::answer::{Inspection, TextStream, Unusable};
use jeden_contracts::blocker::Cause;
use jeden_contracts::chat::{Spend, Stage, ToolCall};
use jeden_contracts::completion::Status;
use jeden_contracts::event::Event;
use jeden_contracts::transcript::{ModelReply, Turn};
use jeden_ledger::usage::UsageLedger;
use jeden_model::{Client, Completion, FailureKind, ModelError, Progress, Request};
use jeden_prompts::grammar;
use serde_json::Value;

use super::conversation::Conversation;
use crate::frontend::Frontend;
use crate::run::halt::{During, Flow, Halt};
use crate::run::state::Run;

/// What the model may say next.
#[derive(Default)]
pub struct Choices {
    /// The forms of an answer, for an endpoint that can hold it to them.
    pub answers: Vec<Value>,
    pub may_call: bool,
}

pub enum Said<A> {
    Answer(A),
    Calls(Calls),
    /// Words on the way, after which the model means to go on.
    Remark(String),
    Unusable(Unusable),
    /// Nothing was said, because the request does not fit the window.
    Overflow(ModelError),
}

pub struct Calls {
    pub list: Vec<ToolCall>,
    /// What the model wrote beside them.
    pub remark: String,
    /// They are no native calls, so their results go back as plain messages.
    pub inline: bool,
}

impl Calls {
    pub fn inline(call: ToolCall) -> Self {
        Self { list: vec![call], remark: String::new(), inline: true }
    }
}

/// `read` gets the reply's text, and the output budget if that ended it.
pub fn ask<A>(
    run: &mut Run<'_>,
    conversation: &mut Conversation,
    choices: Choices,
    max_tokens: u32,
    read: impl FnOnce(&str, Option<u32>) -> Result<Inspection<A>, Unusable>,
) -> Flow<Said<A>> {
    let (stage, max_tokens) = (conversation.stage, conversation.window.fit(max_tokens, conversation.tokens()));
    run.gate(stage)?;
    let no_model = || Halt::Failed(stage.into(), "this work needs a model; run it without --executor".into());
    let client = run.kit.runner.client().ok_or_else(no_model)?;
    run.budget.admit(stage)?;
    let Completion { mut reply, cut_off, spend } = match complete(run, client, conversation, choices, max_tokens) {
        Err(error @ ModelError::ContextOverflow(_)) => return Ok(Said::Overflow(error)),
        Err(ModelError::Cancelled)
            if !run.kit.cancel.is_cancelled()
                && let Err(limit) = run.budget.afford(stage) =>
        {
            return Err(limit);
        }
        Err(ModelError::Failed(failure)) if failure.kind == FailureKind::ModelUnavailable => {
            return Err(Halt::stop(Status::Failed, Cause::ModelUnavailable(stage.into()), failure));
        }
        completed => completed.during(stage)?,
    };
    account(run, &spend);
    conversation.correct_estimate(spend.tokens.prompt());

    let mut inline_call = None;
    let said = match reply.tool_calls.last() {
        Some(call) if cut_off => {
            let unusable = Unusable::cut_call(&call.arguments, max_tokens);
            reply.tool_calls.clear();
            Said::Unusable(unusable)
        }
        Some(_) => Said::Calls(Calls { list: reply.tool_calls.clone(), remark: reply.content.clone(), inline: false }),
        None if reply.is_commentary() && !cut_off => Said::Remark(reply.content.clone()),
        None => match read(&reply.content, cut_off.then_some(max_tokens)) {
            Ok(Inspection::Answer(answer)) => Said::Answer(answer),
            Ok(Inspection::Tool { tool, input }) => {
                let id = format!("action_{}", run.journal.session.head().sequence);
                let call = ToolCall { id, name: tool, arguments: input.to_string(), ..ToolCall::default() };
                Said::Calls(Calls::inline(inline_call.insert(call).clone()))
            }
            Err(unusable) => Said::Unusable(unusable),
        },
    };
    conversation.add(run, Turn::Reply(Box::new(ModelReply { stage, message: reply, inline_call, spend })))?;
    Ok(said)
}

fn complete(
    run: &mut Run<'_>,
    client: &Client,
    conversation: &Conversation,
    choices: Choices,
    max_tokens: u32,
) -> Result<Completion, ModelError> {
    let (runner, reporter, stage) = (run.kit.runner, &run.kit.reporter, conversation.stage);
    let (tools, schema) = match (&conversation.toolbox, runner.settings().tool_calls) {
        (None, _) => (&[][..], None),
        (Some(toolbox), ToolCalls::Native) => (toolbox.specs(), None),
        (Some(_), ToolCalls::Json) => {
            let actions = conversation.actions.iter().filter(|_| choices.may_call).cloned();
            (&[][..], Some(grammar::any_of(actions.chain(choices.answers))))
        }
    };
    let session = run.journal.session.id().to_owned();
    let request = Request {
        stage,
        session: Some(&session),
        model: runner.model(stage),
        history: conversation.history(),
        tools,
        response_schema: schema.as_ref(),
        max_tokens,
        temperature: conversation.window.profile.temperature,
        effort: runner.options().effort.or(runner.settings().effort),
    };
    let new_answer = if stage == Stage::Ask { TextStream::or_plain_words } else { TextStream::default };
    let (mut answer, call) = (new_answer(), run.kit.cancel.child_token());
    let mut listen = |progress: Progress<'_>| match progress {
        Progress::Text(piece) if matches!(stage, Stage::Execution | Stage::Ask) => {
            let text = answer.push(piece);
            if !text.is_empty() {
                reporter.event(Event::TextDelta { text });
            }
        }
        Progress::Text(_) => {}
        Progress::Reasoning(text) => reporter.event(Event::ReasoningDelta { text: text.to_owned() }),
        Progress::Retrying(why) => {
            answer = new_answer();
            reporter.warn(why);
        }
        Progress::Warning(warning) => reporter.warn(warning),
        Progress::Wasted(spend) => {
            account(run, spend);
            if run.budget.afford(stage).is_err() {
                call.cancel();
            }
        }
    };
    client.complete(&request, &mut listen, &call)
}

/// Counts a model call, whether or not its answer was of use.
fn account(run: &mut Run<'_>, spend: &Spend) {
    run.budget.spend(spend);
    // The transcript has it too, so a workspace that cannot be written is no reason to stop.
    if !run.kit.runner.only_judges()
        && let Err(error) = UsageLedger::new(run.kit.runner.workspace()).append(spend)
    {
        run.warn_once(&error.to_string());
    }
}
