//! `jeden acp`: version 1 of the Agent Client Protocol, for editors.

mod editor;
mod prompt;
mod servers;
mod updates;

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::thread;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AgentCapabilities, CancelNotification, CloseSessionRequest, CloseSessionResponse, Error, Implementation,
    InitializeResponse, LoadSessionRequest, LoadSessionResponse, McpCapabilities, McpServer, NewSessionRequest,
    NewSessionResponse, PromptCapabilities, PromptRequest, SessionCapabilities, SessionCloseCapabilities, SessionId,
};
use jeden_contracts::job::{Job, Operation, RunOptions};
use jeden_contracts::terms::GivenTerms;
use jeden_engine::CancellationToken;
use jeden_home::{Home, OperationError};
use jeden_ledger::browse::Kind;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::editor::{Editor, saying};
use self::prompt::Prompt;
use crate::fault::read_params;
use crate::hosting::Hosted;
use crate::lanes::Lanes;
use crate::lines;

/// An editor may embed whole files in a prompt. It should hear that one is too long, under the id of its call.
const MAX_FRAME_BYTES: usize = 32 << 20;

/// Serves until `stop` or the end of the input. Either interrupts the turns under way.
pub fn serve(
    home: Home,
    options: RunOptions,
    given: GivenTerms,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    stop: &CancellationToken,
) -> io::Result<()> {
    let stop = stop.child_token();
    let frames = lines::frames(input, MAX_FRAME_BYTES, &stop)?;
    let editor = &Editor::new(output, stop.clone());
    let mut agent = Agent { home, options, given, editor, stop, sessions: HashMap::new() };
    thread::scope(|scope| {
        let mut lanes = Lanes::new(scope);
        for frame in frames {
            match frame {
                Ok(frame) => agent.receive(frame, &mut lanes),
                Err(fault) => editor.reply(&Value::Null, Err(Error::parse_error().data(fault.message))),
            }
        }
        agent.stop.cancel();
    });
    Ok(())
}

struct Agent<'a> {
    home: Home,
    options: RunOptions,
    /// What each turn is held to.
    given: GivenTerms,
    editor: &'a Editor,
    stop: CancellationToken,
    sessions: HashMap<String, Arc<Hosted>>,
}

impl<'a> Agent<'a> {
    fn receive(&mut self, mut frame: Value, lanes: &mut Lanes<'_, 'a>) {
        let params = frame.get_mut("params").map(Value::take).unwrap_or_default();
        let outcome = match frame["method"].as_str() {
            Some("initialize") => Ok(json!(introduction())),
            Some("session/new") => read(params).and_then(|request| self.create(&request)),
            Some("session/load") => read(params).and_then(|request| self.load(&request)),
            Some("session/cancel") => read(params).and_then(|request| self.cancel(&request)),
            Some("session/close") => match read(params).and_then(|request| self.close(&frame["id"], &request, lanes)) {
                Ok(()) => return,
                Err(error) => Err(error),
            },
            Some("session/prompt") => match read(params).and_then(|turn| self.prompt(&frame["id"], &turn, lanes)) {
                Ok(()) => return,
                Err(error) => Err(error),
            },
            Some(_) => Err(Error::method_not_found()),
            None if frame.get("result").or(frame.get("error")).is_some() => return self.editor.hear(&frame),
            None => return self.editor.reply(&frame["id"], Err(Error::invalid_request())),
        };
        // A notification has no id, and gets no reply.
        if let Some(id) = frame.get("id") {
            self.editor.reply(id, outcome);
        }
    }

    fn create(&mut self, request: &NewSessionRequest) -> Result<Value, Error> {
        let home = self.home_with(&request.mcp_servers)?;
        let hosted = Hosted::create(&home, &request.cwd).map_err(refusal)?;
        let id = hosted.id().to_owned();
        self.sessions.insert(id.clone(), hosted);
        Ok(json!(NewSessionResponse::new(id)))
    }

    /// Retells the dialogue and the plan. The editor keeps its id for the session even if a child goes on with it.
    fn load(&mut self, request: &LoadSessionRequest) -> Result<Value, Error> {
        let LoadSessionRequest { session_id, cwd, mcp_servers, .. } = request;
        let id = session_id.to_string();
        let home = self.home_with(mcp_servers)?;
        let hosted = match self.sessions.get(&id) {
            Some(hosted) if hosted.active().is_some() => hosted.clone(),
            held => {
                let latest = held.map_or(id.as_str(), |hosted| hosted.id());
                Hosted::open(&home, latest, Some(cwd)).map_err(refusal)?
            }
        };
        let session = hosted.session().map_err(refusal)?;
        let dialogue = session.history(Kind::is_dialogue).map_err(|error| refusal(error.into()))?;
        for update in dialogue.into_iter().map(updates::retold).chain([updates::plan(&session.summary())]) {
            self.editor.update(session_id, update);
        }
        self.sessions.insert(id, hosted);
        Ok(json!(LoadSessionResponse::new()))
    }

    fn home_with(&self, offered: &[McpServer]) -> Result<Home, Error> {
        let mut home = self.home.clone();
        home.servers = servers::by_name(offered).map_err(refusal)?;
        Ok(home)
    }

    fn hosted(&self, id: &SessionId) -> Result<&Arc<Hosted>, Error> {
        self.sessions.get(&id.to_string()).ok_or_else(|| Error::session_not_found(id.clone()))
    }

    fn prompt(&mut self, id: &Value, request: &PromptRequest, lanes: &mut Lanes<'_, 'a>) -> Result<(), Error> {
        let (editor, id, session) = (self.editor, id.clone(), request.session_id.clone());
        let Prompt { text, images } = Prompt::read(&request.prompt).map_err(refusal)?;
        let job = Job { operation: Operation::turn(text, self.given.clone()), options: self.options.clone() };
        let job = self.hosted(&session)?.begin(format!("call {id}"), job, &self.stop);
        let mut job = job.map_err(refusal)?;
        job.attachments = images;
        lanes.queue(session.to_string(), move || editor.reply(&id, editor.take_turn(session, job)));
        Ok(())
    }

    fn cancel(&self, request: &CancelNotification) -> Result<Value, Error> {
        self.hosted(&request.session_id)?.cancel(None);
        Ok(Value::Null)
    }

    /// The reply follows that of the turn which it interrupts.
    fn close(&mut self, id: &Value, request: &CloseSessionRequest, lanes: &mut Lanes<'_, 'a>) -> Result<(), Error> {
        self.hosted(&request.session_id)?.cancel(None);
        let (editor, id, session) = (self.editor, id.clone(), request.session_id.to_string());
        self.sessions.remove(&session);
        lanes.queue(session, move || editor.reply(&id, Ok(json!(CloseSessionResponse::new()))));
        Ok(())
    }
}

fn introduction() -> InitializeResponse {
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .mcp_capabilities(McpCapabilities::new().http(true))
        .prompt_capabilities(PromptCapabilities::new().embedded_context(true).image(true))
        .session_capabilities(SessionCapabilities::new().close(SessionCloseCapabilities::new()));
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(Implementation::new("jeden", env!("CARGO_PKG_VERSION")))
}

fn read<P: DeserializeOwned>(params: Value) -> Result<P, Error> {
    read_params(params).map_err(|fault| saying(Error::invalid_params(), fault.message))
}

fn refusal(error: OperationError) -> Error {
    saying(if error.is_usage() { Error::invalid_params() } else { Error::internal_error() }, error)
}
