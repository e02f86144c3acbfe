//! One stage's conversation with a model: ask, act, append.

use jeden_config::ToolCalls;
use jeden_contracts::answer::{Inspection, TextStream, Unusable};
use jeden_contracts::chat::{Stage, ToolCall};
use jeden_contracts::event::Event;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_contracts::transcript::{ModelReply, Prompt, Record, ToolResult, Turn};
use jeden_model::{CallResult, Client, Completion, History, ModelError, Progress, Request};
use jeden_tools::{Host, NoHost, Toolbox};
use serde_json::Value;

use crate::run::{During, Flow, Run};
use crate::window::Window;
use crate::{grammar, small_model};

const HOW_TO_CALL: &str =
    r#"To use a tool, answer {"action":"tool","tool":NAME,"input":{…}} and wait for its result. Tools:"#;

pub struct Conversation<'r, 'a> {
    run: &'r Run<'a>,
    stage: Stage,
    pub window: Window,
    pub toolbox: Option<Toolbox>,
    /// The schema of each tool action, where tools are not offered natively. A small model's come with each [`Ask`].
    actions: Vec<Value>,
    system: String,
    history: History,
    /// By how much the endpoint's last count of the request, tools included, exceeded the estimate.
    uncounted_tokens: u64,
}

/// The terms of one model call.
pub struct Ask {
    /// The answers that the model may give, for an endpoint that can hold it to them.
    pub answers: Vec<Value>,
    pub may_call: bool,
    pub max_tokens: u32,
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
    inline: bool,
}

impl Calls {
    /// A call that the engine makes in the model's stead.
    pub fn unasked(call: ToolCall) -> Self {
        Self { list: vec![call], remark: String::new(), inline: true }
    }
}

impl<'r, 'a> Conversation<'r, 'a> {
    pub fn open(run: &'r Run<'a>, stage: Stage, mut system: String, toolbox: Option<Toolbox>) -> Flow<Self> {
        let window = Window::of(run.runner, stage);
        let mut actions = Vec::new();
        let calls_in_json = run.runner.settings.tool_calls == ToolCalls::Json && !window.is_small;
        if let Some(toolbox) = toolbox.as_ref().filter(|_| calls_in_json) {
            actions.extend(toolbox.input_schemas().into_iter().map(grammar::tool_action));
            system += &format!("\n{HOW_TO_CALL}\n{}", toolbox.signatures());
        }
        run.frontend.event(Event::Stage { stage });
        run.record(Record::SystemPrompt { stage, content: system.clone() })?;
        let mut conversation =
            Self { run, stage, window, toolbox, actions, system, history: History::default(), uncounted_tokens: 0 };
        conversation.restart(&[]);
        Ok(conversation)
    }

    /// Shows the model these turns, which are recorded already, in place of all others.
    pub fn restart(&mut self, turns: &[Turn]) {
        self.history = History::new(self.run.redactor.redact(&self.system).into_owned());
        self.uncounted_tokens = 0;
        turns.iter().for_each(|turn| self.show(turn));
    }

    pub fn tokens(&self) -> u64 {
        self.history.estimated_tokens().saturating_add(self.uncounted_tokens)
    }

    pub fn is_full(&self) -> bool {
        self.tokens() > self.window.input()
    }

    pub fn tell(&mut self, content: impl Into<String>) -> Flow<()> {
        self.add(Turn::Prompt(Prompt { stage: self.stage, content: content.into(), images: Vec::new() }))
    }

    pub fn add(&mut self, turn: Turn) -> Flow<()> {
        self.show(&turn);
        Ok(self.run.record(turn.into())?)
    }

    /// Makes one model call. `read` gets the text, and the output budget if that ended it.
    pub fn ask<A>(
        &mut self,
        mut ask: Ask,
        read: impl FnOnce(&str, Option<u32>) -> Result<Inspection<A>, Unusable>,
    ) -> Flow<Said<A>> {
        ask.max_tokens = self.window.fit(ask.max_tokens, self.tokens());
        let (run, operation, max_tokens) = (self.run, self.stage.as_str(), ask.max_tokens);
        run.gate(operation)?;
        let client = run.runner.client().during(run, operation)?;
        run.budget.admit(self.stage).map_err(|reached| run.limit(operation, &reached))?;
        let Completion { mut reply, cut_off, spend } = match self.complete(client, ask) {
            Err(error @ ModelError::ContextOverflow(_)) => return Ok(Said::Overflow(error)),
            Err(ModelError::Cancelled)
                if !run.cancel.is_cancelled()
                    && let Err(reached) = run.budget.afford() =>
            {
                return Err(run.limit(operation, &reached));
            }
            completed => completed.during(run, operation)?,
        };
        run.account(&spend);
        self.uncounted_tokens = spend.tokens.prompt().saturating_sub(self.history.estimated_tokens());

        let mut inline_call = None;
        let said = match reply.tool_calls.last() {
            Some(call) if cut_off => {
                let unusable = Unusable::cut_call(&call.arguments, max_tokens);
                reply.tool_calls.clear();
                Said::Unusable(unusable)
            }
            Some(_) => {
                Said::Calls(Calls { list: reply.tool_calls.clone(), remark: reply.content.clone(), inline: false })
            }
            None if reply.is_commentary() && !cut_off => Said::Remark(reply.content.clone()),
            None => match read(&reply.content, cut_off.then_some(max_tokens)) {
                Ok(Inspection::Answer(answer)) => Said::Answer(answer),
                Ok(Inspection::Tool { tool, input }) => {
                    let id = format!("action_{}", run.session().head().sequence);
                    let call = ToolCall { id, name: tool, arguments: input.to_string(), ..ToolCall::default() };
                    inline_call = Some(call.clone());
                    Said::Calls(Calls { list: vec![call], remark: String::new(), inline: true })
                }
                Err(unusable) => Said::Unusable(unusable),
            },
        };
        self.add(Turn::Reply(Box::new(ModelReply { stage: self.stage, message: reply, inline_call, spend })))?;
        Ok(said)
    }

    /// Runs the calls in order, neighbouring reads side by side. `see` may edit each outcome before it is recorded.
    pub fn serve(&mut self, calls: &Calls, mut see: impl FnMut(&ToolCall, &mut ToolOutcome)) -> Flow<()> {
        let (run, stage) = (self.run, self.stage);
        let host: &dyn Host = if stage == Stage::Execution { run } else { &NoHost };
        let mut waiting = &calls.list[..];
        while !waiting.is_empty() {
            let Some(toolbox) = &self.toolbox else { break };
            let reads =
                if waiting.len() > 1 { waiting.iter().take_while(|call| toolbox.only_reads(call)).count() } else { 1 };
            let batch;
            (batch, waiting) = waiting.split_at(reads.max(1));
            for ToolCall { id, name, arguments, .. } in batch {
                let input = serde_json::from_str(arguments).unwrap_or_else(|_| arguments.as_str().into());
                run.frontend.event(Event::ToolCall { id: id.clone(), tool: name.clone(), input });
            }
            let call_all = || toolbox.read_batch(batch, host, &run.cancel);
            let may_write = stage == Stage::Execution && (run.tools.has_hooks() || !toolbox.only_reads(&batch[0]));
            let outcomes = if may_write { run.tool_step(call_all)? } else { call_all() };
            for (call, mut outcome) in batch.iter().zip(outcomes) {
                outcome.missing_grant.iter().for_each(|flag| run.note_missing_grant(flag));
                let event = Event::ToolResult { id: call.id.clone(), tool: call.name.clone(), result: outcome.clone() };
                run.notice_secrets(call, &outcome);
                see(call, &mut outcome);
                let (call_id, tool) = (call.id.clone(), call.name.clone());
                self.add(Turn::ToolResult(ToolResult { stage, call_id, tool, inline: calls.inline, outcome }))?;
                run.tell(event);
            }
        }
        Ok(())
    }

    fn complete(&self, client: &Client, ask: Ask) -> Result<Completion, ModelError> {
        let (run, stage) = (self.run, self.stage);
        let (tools, schema) = match (&self.toolbox, run.runner.settings.tool_calls) {
            (None, _) => (&[][..], None),
            (Some(toolbox), ToolCalls::Native) => (toolbox.specs(), None),
            (Some(_), ToolCalls::Json) => {
                let tools = self.actions.iter().filter(|_| ask.may_call).cloned();
                (&[][..], Some(grammar::any_of(tools.chain(ask.answers))))
            }
        };
        let session = run.session().id().to_owned();
        let request = Request {
            stage,
            session: Some(&session),
            model: run.runner.model(stage),
            history: &self.history,
            tools,
            response_schema: schema.as_ref(),
            max_tokens: ask.max_tokens,
            temperature: self.window.is_small.then_some(small_model::TEMPERATURE),
            effort: run.runner.options.effort.or(run.runner.settings.effort),
        };
        let (mut answer, call) = (TextStream::default(), run.cancel.child_token());
        let mut listen = |progress: Progress<'_>| match progress {
            Progress::Text(piece) if stage == Stage::Execution => {
                let text = answer.push(piece);
                if !text.is_empty() {
                    run.frontend.event(Event::TextDelta { text });
                }
            }
            Progress::Text(_) => {}
            Progress::Reasoning(text) => run.frontend.event(Event::ReasoningDelta { text: text.to_owned() }),
            Progress::Retrying(why) => {
                answer = TextStream::default();
                run.warn(why);
            }
            Progress::Warning(warning) => run.warn(warning),
            Progress::Wasted(spend) => {
                run.account(spend);
                if run.budget.afford().is_err() {
                    call.cancel();
                }
            }
        };
        client.complete(&request, &mut listen, &call)
    }

    /// Adds a turn to the model's copy, which is the only one without secrets.
    fn show(&mut self, turn: &Turn) {
        let redact = |text: &str| self.run.redactor.redact(text).into_owned();
        match turn {
            Turn::Prompt(Prompt { content, images, .. }) => self.history.add_prompt(redact(content), images.clone()),
            Turn::Reply(reply) => {
                let mut reply = reply.message.clone();
                reply.content = redact(&reply.content);
                for call in &mut reply.tool_calls {
                    call.arguments = redact(&call.arguments);
                }
                self.history.add_reply(reply);
            }
            Turn::ToolResult(ToolResult { inline: true, tool, outcome, .. }) => {
                let text = format!("Result of {tool}:\n{}", redact(&outcome.text));
                self.history.add_prompt(text, outcome.images.clone());
            }
            Turn::ToolResult(ToolResult { call_id, outcome, .. }) => self.history.add_result(CallResult {
                call_id: call_id.clone(),
                text: redact(&outcome.text),
                images: outcome.images.clone(),
                failed: outcome.status != ToolStatus::Ok,
            }),
        }
    }
}
