//! The editor, as the agent and its turns see it.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Mutex;

use agent_client_protocol_schema::v1::{
    ContentChunk, Error, PermissionOption, PermissionOptionKind, PromptResponse, RequestPermissionRequest, SessionId,
    SessionNotification, SessionUpdate, StopReason, ToolCallUpdate, ToolCallUpdateFields,
};
use jeden_contracts::completion::Status;
use jeden_contracts::event::Event;
use jeden_engine::{Approval, ApprovalRequest, CancellationToken, Frontend};
use jeden_ledger::browse::fenced;
use serde_json::{Map, Value, json};

use super::updates;
use crate::events::Ending;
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

    pub fn take_turn(&self, session: SessionId, job: HostedJob) -> Result<Value, Error> {
        let turn = Turn { editor: self, session, wait_limit: job.wait_limit.clone(), state: Mutex::default() };
        let (text, summary) = match job.run(&turn) {
            Ending::Result { text, completion } => (text, completion),
            Ending::Error { message } => return Err(saying(Error::internal_error(), message)),
        };
        turn.say_once(&text);
        let has_run = locked(&turn.state).plan.is_some();
        if has_run {
            turn.say(format!("\n\n{}", updates::verdict(&summary)));
        }
        let reason = match summary.completion.status {
            Status::Interrupted if has_run => StopReason::Cancelled,
            _ => StopReason::EndTurn,
        };
        Ok(json!(PromptResponse::new(reason).meta(Map::from_iter([("completion".to_owned(), json!(summary))]))))
    }
}

struct Turn<'a> {
    editor: &'a Editor,
    session: SessionId,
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
            Event::Warning { message } => self.say(format!("Warning: {message}\n\n")),
            Event::ToolCall { id, tool, input } => {
                locked(&self.state).call = Some(id.clone());
                self.send(updates::tool_call(id, &tool, input));
            }
            Event::ToolResult { id, result, .. } => self.send(updates::tool_result(id, result)),
            Event::Completion { state } => {
                let plan = updates::plan(&state);
                if locked(&self.state).plan.replace(plan.clone()).as_ref() != Some(&plan) {
                    self.send(plan);
                }
            }
            Event::Stage { .. } => {}
        }
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        if request.flag.is_some_and(|flag| locked(&self.state).allowed.contains(flag)) {
            return Approval::Granted;
        }
        let chosen = self.editor.permissions.ask(&self.wait_limit, |token| {
            let id = locked(&self.state).call.clone().unwrap_or_else(|| token.clone());
            let detail = fenced("", request.detail);
            let fields = ToolCallUpdateFields::new().title(request.tool.to_owned()).content(vec![detail.into()]);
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
