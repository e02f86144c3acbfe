//! Hides code on its way to any front end. The transcript keeps it.

use std::sync::{Mutex, PoisonError};

use jeden_config::communication::{CodeHider, Effective};
use jeden_contracts::event::Event;

use crate::{Approval, ApprovalRequest, Frontend};

/// A front end behind the communication settings.
pub struct Presenter<'a> {
    frontend: &'a dyn Frontend,
    shown: Effective,
    stream: Mutex<CodeHider>,
}

impl<'a> Presenter<'a> {
    pub fn new(frontend: &'a dyn Frontend, shown: Effective) -> Self {
        Self { frontend, shown, stream: Mutex::default() }
    }
}

impl Frontend for Presenter<'_> {
    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        self.frontend.approve(request)
    }

    fn ask(&self, question: &str, options: &[String]) -> Option<String> {
        self.frontend.ask(question, options)
    }

    fn event(&self, mut event: Event) {
        if self.shown.code {
            return self.frontend.event(event);
        }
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
