//! What guests are told of a run: no more than its executor may see, and no secret.

use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Summary;
use jeden_contracts::event::Event;
use jeden_contracts::text::clip;
use jeden_contracts::tool::ToolStatus;
use jeden_secrets::{Redactor, Secrets};
use serde_json::Value;

use crate::messages::Note;
use crate::standing::{Standing, hidden_commands};

const LINE_BYTES: usize = 300;
const TEXT_BYTES: usize = 4 << 10;

#[derive(Default)]
pub struct Teller {
    /// Knows the session's secrets, whatever `secrets.mode` says.
    pub secrets: Redactor,
    hidden: Redactor,
    pub stage: Option<Stage>,
    pub standing: Standing,
}

impl Teller {
    pub fn tell(&mut self, event: &Event) -> Option<Note> {
        match event {
            Event::Completion { state } => {
                let standing = self.view(state).under_way();
                self.update(standing)
            }
            Event::Stage { stage } => {
                (self.stage.replace(*stage) != Some(*stage)).then_some(Note::Stage { stage: *stage })
            }
            // The exam writes hidden tests, and the review may read them.
            _ if matches!(self.stage, Some(Stage::Exam | Stage::Review)) => None,
            Event::Status { message } if self.standing.blocker.as_ref().is_some_and(|told| message.ends_with(told)) => {
                None
            }
            Event::Status { message } => Some(self.status(message)),
            _ if !matches!(self.stage, Some(Stage::Execution | Stage::Ask)) => None,
            Event::Warning { message } => Some(self.status(message)),
            Event::AssistantMessage { text } => Some(Note::Message { text: self.text(text) }),
            Event::Interjection { text } => Some(Note::Interjection { text: self.text(text) }),
            Event::ToolCall { tool, input, .. } => {
                Some(Note::Call { tool: self.fit(tool, LINE_BYTES), subject: self.fit(subject(input), LINE_BYTES) })
            }
            Event::ToolResult { result, .. } if result.status != ToolStatus::Ok => {
                Some(Note::CallFailed { text: self.fit(&result.text, LINE_BYTES) })
            }
            Event::ToolResult { result, .. } => result.diff.as_ref().map(|diff| Note::Diff { diff: self.text(diff) }),
            // A secret that is split between two pieces would pass the redactor.
            Event::TextDelta { .. } | Event::ReasoningDelta { .. } => None,
        }
    }

    /// Between two runs. `None` if guests know it already.
    pub fn standing_of(&mut self, summary: &Summary) -> Option<Note> {
        let standing = self.view(summary);
        self.update(standing)
    }

    fn view(&self, summary: &Summary) -> Standing {
        let mut commands = Secrets::default();
        summary.completion.requests.iter().flat_map(hidden_commands).for_each(|command| commands.add(command));
        self.hidden.learn(&commands);
        Standing::of(summary, |text, bytes| self.fit(text, bytes))
    }

    fn update(&mut self, standing: Standing) -> Option<Note> {
        (std::mem::replace(&mut self.standing, standing) != self.standing)
            .then(|| Note::Standing(self.standing.clone().into()))
    }

    pub fn status(&self, message: &str) -> Note {
        Note::Status { message: self.text(message) }
    }

    pub fn text(&self, text: &str) -> String {
        self.fit(text, TEXT_BYTES)
    }

    /// Redacted before it is cut, which could leave a secret unrecognised.
    fn fit(&self, text: &str, bytes: usize) -> String {
        clip(&self.secrets.redact(&self.hidden.redact(text)), bytes).into_owned()
    }
}

fn subject(input: &Value) -> &str {
    ["command", "expr", "query", "path", "from", "url", "question"]
        .iter()
        .find_map(|key| input[key].as_str())
        .unwrap_or("")
}
