//! The events that every stream carries, less what the operator has hidden.

use std::io::Write;

use jeden_config::communication::{Communication, Effective, Mode};
use jeden_contracts::completion::{Status, Summary};
use jeden_contracts::event::Event;
use jeden_engine::{Approval, ApprovalRequest, CancellationToken, EngineError, Frontend, Operation, Runner, Session};
use schemars::JsonSchema;
use serde::Serialize;

use crate::lines::Outbox;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionEvent {
    pub session_id: String,
    pub request_id: String,
    #[serde(flatten)]
    pub happening: Happening,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Happening {
    Progress(Event),
    Ending(Ending),
}

/// The last event of a request.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Ending {
    /// The run is over. Only `completion.complete` says whether the work is done.
    Result { text: String, completion: Box<Summary> },
    /// The run could not start, or the endpoint or the machine failed.
    Error { message: String },
}

impl Ending {
    pub fn error(message: impl ToString) -> Self {
        Self::Error { message: message.to_string() }
    }
}

impl From<Summary> for Ending {
    fn from(summary: Summary) -> Self {
        match (summary.completion.status, &summary.completion.blocker) {
            (Status::Failed, Some(blocker)) => Self::error(&blocker.message),
            _ => Self::Result { text: summary.completion.text.clone(), completion: Box::new(summary) },
        }
    }
}

/// Runs an operation, and keeps from the front end what the operator has hidden.
pub(crate) fn run(
    runner: &Runner,
    session: &mut Session,
    operation: Operation,
    frontend: &dyn Frontend,
    cancel: &CancellationToken,
) -> Result<Summary, EngineError> {
    // A client lays out its own display, so `normal` withholds nothing from it; `quiet` and `hide` do.
    let chosen = runner.settings().communication;
    let mode = if chosen.mode == Mode::Quiet { Mode::Quiet } else { Mode::Debug };
    let filter = Filter { inner: frontend, shown: Communication { mode, ..chosen }.effective() };
    runner.run(session, operation, &filter, cancel)
}

/// Runs an operation with each event as one line of `output`. A reader that goes away does not stop the work.
pub fn stream(
    runner: &Runner,
    session: &mut Session,
    operation: Operation,
    output: impl Write + Send + 'static,
    cancel: &CancellationToken,
) -> Result<Summary, EngineError> {
    let number = session.completion().requests.len() + usize::from(matches!(operation, Operation::Request(_)));
    let printer = Printer {
        outbox: Outbox::new(output, CancellationToken::new()),
        session_id: session.id().to_owned(),
        request_id: jeden_contracts::RequestId(number).to_string(),
    };
    let outcome = run(runner, session, operation, &printer, cancel);
    printer.print(Happening::Ending(outcome.as_ref().map_or_else(Ending::error, |summary| summary.clone().into())));
    outcome
}

struct Printer {
    outbox: Outbox,
    session_id: String,
    request_id: String,
}

impl Printer {
    fn print(&self, happening: Happening) {
        let (session_id, request_id) = (self.session_id.clone(), self.request_id.clone());
        self.outbox.send(&SessionEvent { session_id, request_id, happening });
    }
}

impl Frontend for Printer {
    fn event(&self, event: Event) {
        self.print(Happening::Progress(event));
    }
}

struct Filter<'a> {
    inner: &'a dyn Frontend,
    shown: Effective,
}

impl Frontend for Filter<'_> {
    fn event(&self, event: Event) {
        let is_shown = match event {
            Event::Stage { .. } | Event::Status { .. } | Event::AssistantMessage { .. } => self.shown.progress,
            Event::ReasoningDelta { .. } => self.shown.reasoning,
            Event::ToolCall { .. } => self.shown.tool_calls,
            Event::ToolResult { .. } => self.shown.tool_results,
            _ => true,
        };
        if is_shown {
            self.inner.event(event);
        }
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        self.inner.approve(request)
    }

    fn ask(&self, question: &str, options: &[String]) -> Option<String> {
        self.inner.ask(question, options)
    }
}
