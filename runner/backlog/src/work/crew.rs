//! What the machine that takes a step brings to it.

use std::sync::{Mutex, PoisonError};

use jeden_contracts::chat::Stage;
use jeden_contracts::completion::{Status, Task, TaskStatus};
use jeden_contracts::event::Event;
use jeden_contracts::job::RunOptions;
use jeden_engine::Frontend;
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct Crew<'a> {
    /// The grants, the executor and the models. None of them is ever stored.
    pub options: &'a RunOptions,
    pub listener: Listener<'a>,
    pub cancel: CancellationToken,
}

/// It is given the item's name, which is empty for news of the whole night.
pub type Listener<'a> = &'a (dyn Fn(&str, News<'_>) + Sync);

#[derive(Debug, Clone, Copy)]
pub enum News<'a> {
    /// Where the item stands after a step.
    Moved(&'a str),
    Progress(&'a str),
    Warning(&'a str),
}

impl Crew<'_> {
    pub(crate) fn tell(&self, item: &str, news: News<'_>) {
        (self.listener)(item, news);
    }
}

/// Passes on the little of a session that can be read beside other sessions.
pub(super) struct Headlines<'a> {
    crew: &'a Crew<'a>,
    item: &'a str,
    last_line: Mutex<String>,
}

impl<'a> Headlines<'a> {
    pub fn new(crew: &'a Crew<'a>, item: &'a str) -> Self {
        Self { crew, item, last_line: Mutex::default() }
    }
}

impl Frontend for Headlines<'_> {
    fn event(&self, event: Event) {
        let line = match event {
            Event::Warning { message } => return self.crew.tell(self.item, News::Warning(&message)),
            Event::Stage { stage: Stage::Compaction } => return,
            Event::Stage { stage } => stage.to_string(),
            Event::Completion { state } => match state.completion.blocker {
                Some(blocker)
                    if state.completion.status == Status::Running && is_a_verdict(&state.completion.tasks) =>
                {
                    format!("not accepted: {}", blocker.message)
                }
                _ => return,
            },
            _ => return,
        };
        let mut last_line = self.last_line.lock().unwrap_or_else(PoisonError::into_inner);
        if *last_line != line {
            self.crew.tell(self.item, News::Progress(&line));
            *last_line = line;
        }
    }
}

/// While a new claim is being judged, the blocker is still that of the last one.
fn is_a_verdict(tasks: &[Task]) -> bool {
    tasks.iter().all(|task| task.status != TaskStatus::VerificationRequested)
}
