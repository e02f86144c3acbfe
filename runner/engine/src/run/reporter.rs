//! The front end as a run reaches it: without secrets, and without code if the settings hide that.

use std::sync::{Mutex, PoisonError};

use jeden_config::communication::{CodeHider, Effective};
use jeden_contracts::event::Event;
use jeden_home::secrets::{redact_all, redact_json};
use jeden_secrets::Redactor;

use crate::frontend::{Approval, ApprovalRequest, Frontend};

pub struct Reporter<'a> {
    frontend: &'a dyn Frontend,
    redactor: Redactor,
    shown: Effective,
    stream: Mutex<CodeHider>,
}

impl<'a> Reporter<'a> {
    pub fn new(frontend: &'a dyn Frontend, redactor: Redactor, shown: Effective) -> Self {
        Self { frontend, redactor, shown, stream: Mutex::default() }
    }

    pub fn status(&self, message: impl ToString) {
        self.event(Event::Status { message: message.to_string() });
    }

    pub fn warn(&self, message: impl ToString) {
        self.event(Event::Warning { message: message.to_string() });
    }

    /// The transcript keeps the code.
    fn send_without_code(&self, mut event: Event) {
        let mut stream = self.stream.lock().unwrap_or_else(PoisonError::into_inner);
        let text = match &event {
            Event::TextDelta { text } => stream.push(text),
            Event::ReasoningDelta { .. } => String::new(),
            _ => stream.finish(),
        };
        drop(stream);
        if !text.is_empty() {
            self.frontend.event(Event::TextDelta { text });
        }
        match &mut event {
            Event::TextDelta { .. } => return,
            Event::AssistantMessage { text } => *text = self.shown.present(text),
            Event::Completion { state } => state.completion.text = self.shown.present(&state.completion.text),
            _ => {}
        }
        self.frontend.event(event);
    }
}

impl Frontend for Reporter<'_> {
    fn event(&self, mut event: Event) {
        // What quotes files or programs may end up in a job's log.
        match &mut event {
            Event::Status { message } | Event::Warning { message } => redact_all(&self.redactor, [message]),
            Event::Interjection { text } => redact_all(&self.redactor, [text]),
            Event::ToolCall { input, .. } => redact_json(&self.redactor, input),
            Event::ToolResult { result, .. } => {
                redact_all(&self.redactor, result.diff.iter_mut().chain([&mut result.text]));
            }
            _ => {}
        }
        if self.shown.code { self.frontend.event(event) } else { self.send_without_code(event) }
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        self.frontend.approve(request)
    }

    fn ask(&self, question: &str, options: &[String]) -> Option<String> {
        self.frontend.ask(question, options)
    }

    fn take_interjections(&self) -> Vec<String> {
        self.frontend.take_interjections()
    }
}
