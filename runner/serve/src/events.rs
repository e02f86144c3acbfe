//! The events that every stream carries, less what the operator has hidden.

use std::io::Write;

use jeden_config::communication::{Communication, Effective, Mode};
use jeden_contracts::RequestId;
use jeden_contracts::completion::{Status, Summary};
use jeden_contracts::event::Event;
use jeden_engine::{Approval, ApprovalRequest, CancellationToken, Frontend, Runner};
use jeden_home::OperationError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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

/// Does the work on a session's request, with each event as one line of `output`. A reader that goes away does not
/// stop the work.
pub fn stream(
    runner: &Runner,
    (session_id, request): (&str, RequestId),
    output: impl Write + Send + 'static,
    work: impl FnOnce(&dyn Frontend) -> Result<Summary, OperationError>,
) -> Result<Summary, OperationError> {
    let printer = Printer { outbox: Outbox::new(output, CancellationToken::new()), session_id, request };
    let outcome = work(&Filter::new(runner, &printer));
    match &outcome {
        // Of several attempts, any may have won.
        Ok(summary) => printer.print(&summary.session, Happening::Ending(summary.clone().into())),
        Err(error) => printer.print(session_id, Happening::Ending(Ending::error(error))),
    }
    outcome
}

struct Printer<'a> {
    outbox: Outbox,
    session_id: &'a str,
    request: RequestId,
}

impl Printer<'_> {
    fn print(&self, session_id: &str, happening: Happening) {
        let (session_id, request_id) = (session_id.to_owned(), self.request.to_string());
        self.outbox.send(&SessionEvent { session_id, request_id, happening });
    }
}

impl Frontend for Printer<'_> {
    fn event(&self, event: Event) {
        self.print(self.session_id, Happening::Progress(event));
    }
}

/// A client lays out its own display, so `normal` withholds nothing from it; `quiet` and `hide` do.
pub(crate) fn shown_to_programs(chosen: Communication) -> Effective {
    let mode = if chosen.mode == Mode::Quiet { Mode::Quiet } else { Mode::Debug };
    Communication { mode, ..chosen }.effective()
}

/// Keeps from a front end what the operator has hidden.
pub(crate) struct Filter<'a> {
    inner: &'a dyn Frontend,
    shown: Effective,
    /// Its state must not be taken for that of the client's own.
    pub is_about_another_session: bool,
}

impl<'a> Filter<'a> {
    pub fn new(runner: &Runner, inner: &'a dyn Frontend) -> Self {
        Self { inner, shown: shown_to_programs(runner.settings().communication), is_about_another_session: false }
    }
}

impl Frontend for Filter<'_> {
    fn event(&self, event: Event) {
        let is_shown = match event {
            Event::Stage { .. } | Event::Status { .. } | Event::AssistantMessage { .. } => self.shown.progress,
            Event::ReasoningDelta { .. } => self.shown.reasoning,
            Event::ToolCall { .. } => self.shown.tool_calls,
            Event::ToolResult { .. } => self.shown.tool_results,
            Event::Completion { .. } => !self.is_about_another_session,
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

    fn take_interjections(&self) -> Vec<String> {
        self.inner.take_interjections()
    }
}
