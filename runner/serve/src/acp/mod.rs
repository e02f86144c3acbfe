//! `jeden acp`: version 1 of the Agent Client Protocol, for editors.

mod calls;
mod editor;
mod edits;
mod prompt;
mod retelling;
mod servers;
mod updates;

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::Path;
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
use jeden_tools::KeptServers;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::calls::Folder;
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
    sessions: HashMap<String, Held>,
}

struct Held {
    hosted: Arc<Hosted>,
    folder: Folder,
    /// For its next turn, which is the first place to say them.
    warnings: Vec<String>,
}

impl<'a> Agent<'a> {
    fn receive(&mut self, mut frame: Value, lanes: &mut Lanes<'_, 'a>) {
        let params = frame.get_mut("params").map(Value::take).unwrap_or_default();
        let outcome = match frame["method"].as_str() {
            Some("initialize") => Ok(json!(introduction())),
            Some("session/new") => {
                return self.announce(&frame, |agent| agent.create(&read(params)?));
            }
            Some("session/load") => {
                return self.announce(&frame, |agent| agent.load(&read(params)?));
            }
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

    /// The commands follow the reply, before which the editor does not know the session.
    fn announce(&mut self, frame: &Value, open: impl FnOnce(&mut Self) -> Result<(SessionId, Value), Error>) {
        let (session, reply) = match open(self) {
            Ok((session, reply)) => (Some(session), Ok(reply)),
            Err(error) => (None, Err(error)),
        };
        frame.get("id").inspect(|id| self.editor.reply(id, reply));
        session.inspect(|session| self.editor.update(session, updates::commands()));
    }

    fn create(&mut self, request: &NewSessionRequest) -> Result<(SessionId, Value), Error> {
        let held = self.hold(&request.cwd, &request.mcp_servers, |home| Hosted::create(home, &request.cwd))?;
        let id = held.hosted.id().to_owned();
        self.sessions.insert(id.clone(), held);
        Ok((id.clone().into(), json!(NewSessionResponse::new(id))))
    }

    /// The editor keeps its id for the session even if a child goes on with it.
    fn load(&mut self, request: &LoadSessionRequest) -> Result<(SessionId, Value), Error> {
        let LoadSessionRequest { session_id, cwd, mcp_servers, .. } = request;
        let id = session_id.to_string();
        let held = self.hold(cwd, mcp_servers, |home| match self.sessions.get(&id).map(|held| &held.hosted) {
            Some(hosted) if hosted.active().is_some() => Ok(hosted.clone()),
            hosted => Hosted::open(home, hosted.map_or(id.as_str(), |hosted| hosted.id()), Some(cwd)),
        })?;
        let session = held.hosted.session().map_err(refusal)?;
        retelling::retell(&session, &held.folder, |update| self.editor.update(session_id, update))
            .map_err(|error| refusal(error.into()))?;
        self.sessions.insert(id, held);
        Ok((session_id.clone(), json!(LoadSessionResponse::new())))
    }

    fn hold(
        &self,
        cwd: &Path,
        offered: &[McpServer],
        open: impl FnOnce(&Home) -> Result<Arc<Hosted>, OperationError>,
    ) -> Result<Held, Error> {
        let (mut home, (servers, warnings)) = (self.home.clone(), servers::by_name(offered));
        (home.servers, home.kept_servers) = (servers, Some(KeptServers::default()));
        let hosted = open(&home).map_err(refusal)?;
        // The editor knows a file only by its own name for the folder.
        let is_the_same = cwd.is_absolute() && cwd.canonicalize().is_ok_and(|real| real == hosted.workspace());
        let root = if is_the_same { cwd } else { hosted.workspace() }.to_owned();
        Ok(Held { hosted, folder: Folder { home: self.home.clone(), root }, warnings })
    }

    fn held(&mut self, id: &SessionId) -> Result<&mut Held, Error> {
        self.sessions.get_mut(&id.to_string()).ok_or_else(|| Error::session_not_found(id.clone()))
    }

    fn prompt(&mut self, id: &Value, request: &PromptRequest, lanes: &mut Lanes<'_, 'a>) -> Result<(), Error> {
        let (editor, id, session, stop) = (self.editor, id.clone(), request.session_id.clone(), self.stop.clone());
        let Prompt { text, enclosures, mut warnings } = Prompt::read(&request.prompt);
        let job = Job { operation: Operation::turn(text, self.given.clone()), options: self.options.clone() };
        let held = self.held(&session)?;
        let mut job = held.hosted.begin(format!("call {id}"), job, &stop).map_err(refusal)?;
        job.enclosures = enclosures;
        warnings.append(&mut held.warnings);
        let folder = held.folder.clone();
        lanes.queue(session.to_string(), move || editor.reply(&id, editor.take_turn(session, folder, job, &warnings)));
        Ok(())
    }

    fn cancel(&mut self, request: &CancelNotification) -> Result<Value, Error> {
        self.held(&request.session_id)?.hosted.cancel(None);
        Ok(Value::Null)
    }

    /// The reply follows that of the turn which it interrupts.
    fn close(&mut self, id: &Value, request: &CloseSessionRequest, lanes: &mut Lanes<'_, 'a>) -> Result<(), Error> {
        self.held(&request.session_id)?.hosted.cancel(None);
        let (editor, id, session) = (self.editor, id.clone(), request.session_id.to_string());
        let held = self.sessions.remove(&session);
        lanes.queue(session, move || {
            // Its MCP servers may take a while to end, which must not hold up other sessions.
            drop(held);
            editor.reply(&id, Ok(json!(CloseSessionResponse::new())));
        });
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
