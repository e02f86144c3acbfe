//! The editor, as the agent and its turns see it.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Mutex;

use agent_client_protocol_schema::v1::{
    ContentChunk, Error, PermissionOption, PermissionOptionKind, PromptResponse, RequestPermissionRequest, SessionId,
    SessionNotification, SessionUpdate, StopReason, ToolCallUpdate,
};
use jeden_contracts::completion::Summary;
use jeden_contracts::event::Event;
use jeden_engine::{Approval, ApprovalRequest, CancellationToken, Frontend};
use jeden_turns::Outcome;
use serde_json::{Map, Value, json};

use super::calls::Folder;
use super::updates;
use crate::events::Ending;
use crate::finished::{Finished, Product};
use crate::hosting::{HostedJob, WaitLimit};
use crate::lines::Outbox;
use crate::locked;
use crate::questions::Questions;

const ALLOW: &str = "allow";
const ALLOW_ALL: &str = "allow-all";

pub struct Editor {
    outbox: Outbox,
    /// Each is answered with the id of the chosen option, if one was.
    permissions: Questions<Option<String>>,
}

impl Editor {
    pub fn new(output: impl Write + Send + 'static, hung_up: CancellationToken) -> Self {
        Self { outbox: Outbox::new(output, hung_up), permissions: Questions::new("permission") }
    }

    pub fn reply(&self, id: &Value, outcome: Result<Value, Error>) {
        self.outbox.send(&match outcome {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
        });
    }

    pub fn update(&self, session: &SessionId, update: SessionUpdate) {
        let params = SessionNotification::new(session.clone(), update);
        self.outbox.send(&json!({"jsonrpc": "2.0", "method": "session/update", "params": params}));
    }

    /// Takes the editor's reply to a permission request.
    pub fn hear(&self, reply: &Value) {
        let outcome = &reply["result"]["outcome"];
        let chosen = outcome["optionId"].as_str().filter(|_| outcome["outcome"] == "selected");
        self.permissions.answer(reply["id"].as_str().unwrap_or_default(), chosen.map(str::to_owned));
    }

    /// `warnings` are said first.
    pub fn take_turn(
        &self,
        session: SessionId,
        folder: Folder,
        job: HostedJob,
        warnings: &[String],
    ) -> Result<Value, Error> {
        let turn = Turn { editor: self, session, folder, wait_limit: job.wait_limit.clone(), state: Mutex::default() };
        warnings.iter().for_each(|warning| turn.say(updates::warning(warning)));
        let ended = job.perform(&turn).map_err(|error| error.to_string()).and_then(|finished| turn.conclude(finished));
        Ok(json!(match ended {
            // The protocol wants this answer to a cancellation, whatever came of it.
            ended if turn.wait_limit.is_cancelled() => {
                PromptResponse::new(StopReason::Cancelled).meta(ended.ok().and_then(|response| response.meta))
            }
            ended => ended.map_err(|message| saying(Error::internal_error(), message))?,
        }))
    }
}

struct Turn<'a> {
    editor: &'a Editor,
    session: SessionId,
    folder: Folder,
    wait_limit: WaitLimit,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The text of the latest answer, as far as it was streamed.
    streamed: String,
    is_streaming: bool,
    plan: Option<SessionUpdate>,
    /// The id of the call under way.
    call: Option<String>,
    /// The grants that the user has given for the rest of this turn.
    allowed: BTreeSet<String>,
}

impl Turn<'_> {
    /// Says what came of the turn. The error is why it failed.
    fn conclude(&self, finished: Finished) -> Result<PromptResponse, String> {
        let (mut words, mut closing, mut limit) = (None, None, None);
        match &finished.product {
            Product::View(view) => {
                // It may have cancelled or undone work.
                self.show_plan(&finished.retained);
                words = Some(updates::view(view));
            }
            Product::Outcome(outcome) => {
                limit = outcome.limit();
                match outcome {
                    Outcome::Worked { summary, .. } | Outcome::Planned(summary) => {
                        closing = Some(format!("\n\n{}", updates::verdict(summary)));
                    }
                    Outcome::Answered { text, .. } => {
                        (words, closing) = (Some(text.clone()), Some(updates::unverified_mark()))
                    }
                    Outcome::Proved(_) | Outcome::Notice(_) | Outcome::Stopped { .. } => {}
                }
            }
        }
        let (text, summary) = match finished.into() {
            Ending::Result { text, completion } => (text, completion),
            Ending::Error { message } => return Err(message),
        };
        self.say_once(&words.unwrap_or(text));
        closing.into_iter().for_each(|closing| self.say(closing));
        let meta = Map::from_iter([("completion".to_owned(), json!(summary))]);
        Ok(PromptResponse::new(updates::stop_reason(limit)).meta(meta))
    }

    fn show_plan(&self, summary: &Summary) {
        let plan = updates::plan(summary);
        if locked(&self.state).plan.replace(plan.clone()).as_ref() != Some(&plan) {
            self.send(plan);
        }
    }

    fn send(&self, update: SessionUpdate) {
        self.editor.update(&self.session, update);
    }

    fn say(&self, text: String) {
        self.send(SessionUpdate::AgentMessageChunk(ContentChunk::new(text.into())));
    }

    fn think(&self, text: String) {
        self.send(SessionUpdate::AgentThoughtChunk(ContentChunk::new(text.into())));
    }

    fn say_once(&self, text: &str) {
        if !locked(&self.state).streamed.contains(text.trim()) {
            self.say(text.to_owned());
        }
    }

    fn stream(&self, text: String) {
        let mut state = locked(&self.state);
        if !state.is_streaming && !std::mem::take(&mut state.streamed).is_empty() {
            self.say("\n\n".into());
        }
        state.is_streaming = true;
        state.streamed += &text;
        self.say(text);
    }
}

impl Frontend for Turn<'_> {
    fn event(&self, event: Event) {
        locked(&self.state).is_streaming &= matches!(event, Event::TextDelta { .. } | Event::ReasoningDelta { .. });
        match event {
            Event::TextDelta { text } => self.stream(text),
            Event::AssistantMessage { text } => self.say_once(&text),
            Event::ReasoningDelta { text } => self.think(text),
            Event::Status { message } => self.think(format!("{message}\n\n")),
            Event::Warning { message } => self.say(updates::warning(&message)),
            Event::ToolCall { id, tool, input } => {
                locked(&self.state).call = Some(id.clone());
                self.send(self.folder.call(id, &tool, input));
            }
            Event::ToolResult { id, result, .. } => self.send(self.folder.result(id, &result)),
            Event::Completion { state } => self.show_plan(&state),
            Event::Stage { .. } | Event::Interjection { .. } => {}
        }
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        if request.flag.is_some_and(|flag| locked(&self.state).allowed.contains(flag)) {
            return Approval::Granted;
        }
        let chosen = self.editor.permissions.ask(&self.wait_limit, |token| {
            let id = locked(&self.state).call.clone().unwrap_or_else(|| token.clone());
            let fields = self.folder.proposal(request);
            let mut options = vec![
                PermissionOption::new("reject", "Reject", PermissionOptionKind::RejectOnce),
                PermissionOption::new(ALLOW, "Allow", PermissionOptionKind::AllowOnce),
            ];
            let always =
                PermissionOption::new(ALLOW_ALL, "Allow such calls in this turn", PermissionOptionKind::AllowAlways);
            options.extend(request.flag.map(|_| always));
            let params = RequestPermissionRequest::new(self.session.clone(), ToolCallUpdate::new(id, fields), options);
            let method = "session/request_permission";
            self.editor.outbox.send(&json!({"jsonrpc": "2.0", "id": token, "method": method, "params": params}));
        });
        match chosen.flatten().as_deref() {
            Some(ALLOW) => Approval::Granted,
            Some(ALLOW_ALL) => {
                locked(&self.state).allowed.extend(request.flag.map(str::to_owned));
                Approval::Granted
            }
            Some(_) => Approval::Denied,
            None => Approval::NobodyToAsk,
        }
    }
}

/// Editors show an error's message, so the cause goes there.
pub fn saying(mut error: Error, message: impl ToString) -> Error {
    error.message = message.to_string();
    error
}
