//! What each method does.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use jeden_config::contracts::Contracts;
use jeden_config::workspace::WorkspaceReport;
use jeden_contracts::completion::{Mode, Summary};
use jeden_contracts::event::Event;
use jeden_contracts::job::{Job, NewRequest, Operation, RunOptions};
use jeden_engine::{Approval, ApprovalRequest, CancellationToken, Frontend};
use jeden_home::settings::{CommunicationChange, CommunicationReport, ContractsReport};
use jeden_home::{Home, OperationError};
use jeden_ledger::LedgerError;
use serde_json::Value;

use super::wire::*;
use crate::events::{Ending, Happening, SessionEvent};
use crate::fault::{Code, Fault, OrFault};
use crate::hosting::{Hosted, HostedJob, WaitLimit};
use crate::lines::Outbox;
use crate::locked;
use crate::questions::Questions;

type Result<T> = std::result::Result<T, Fault>;

pub struct Server {
    pub outbox: Outbox,
    home: Home,
    folder: PathBuf,
    stop: CancellationToken,
    sessions: Mutex<HashMap<String, Held>>,
    permissions: Questions<bool>,
    inputs: Questions<String>,
    unnamed_runs: AtomicU64,
}

/// A reply that waits for its own work, and for all that the session was asked before.
pub struct Deferred<R> {
    pub session_id: String,
    pub finish: Box<Finish<R>>,
}

type Finish<R> = dyn FnOnce(&Server) -> Result<R> + Send;

#[derive(Clone)]
struct Held {
    hosted: Arc<Hosted>,
    options: RunOptions,
    auto_approve: bool,
}

impl Server {
    pub fn new(home: Home, folder: PathBuf, output: impl Write + Send + 'static, stop: CancellationToken) -> Self {
        Self {
            outbox: Outbox::new(output, stop.clone()),
            home,
            folder,
            stop,
            sessions: Mutex::default(),
            permissions: Questions::new("permission"),
            inputs: Questions::new("input"),
            unnamed_runs: AtomicU64::new(1),
        }
    }

    pub fn reply(&self, id: Value, outcome: Result<Value>) {
        self.outbox.send(&match outcome {
            Ok(result) => Reply::Result { id, result },
            Err(error) => Reply::Error { id, error },
        });
    }

    pub fn stop_asking(&self) {
        self.permissions.close();
        self.inputs.close();
    }

    pub fn initialize(&self, _: NoParams) -> Result<Initialized> {
        Ok(Initialized { protocol: PROTOCOL, capabilities: CAPABILITIES })
    }

    pub fn shutdown(&self, _: NoParams) -> Result<ShuttingDown> {
        self.stop.cancel();
        Ok(ShuttingDown { shutting_down: true })
    }

    pub fn new_session(&self, options: SessionOptions) -> Result<Opened> {
        let workspace = match &options.cwd {
            Some(cwd) => self.folder.join(cwd),
            None => {
                self.home.adopted_workspace().or_fault(Code::WorkspaceError)?.unwrap_or_else(|| self.folder.clone())
            }
        };
        self.hold(&options, || Hosted::create(&self.home, &workspace).or_fault(Code::SessionError))
    }

    pub fn open(&self, OpenParams { session, options }: OpenParams) -> Result<Opened> {
        let id = Path::new(&session).strip_prefix(self.home.sessions().path()).ok().and_then(Path::to_str);
        let workspace = options.cwd.as_ref().map(|cwd| self.folder.join(cwd));
        self.hold(&options, || match Hosted::open(&self.home, id.unwrap_or(&session), workspace.as_deref()) {
            Err(OperationError::Ledger(error @ LedgerError::UnknownSession { .. })) => {
                Err(Fault::new(Code::UnknownSession, error))
            }
            opened => opened.or_fault(Code::SessionError),
        })
    }

    /// Wrong options leave no session behind.
    fn hold(&self, asked: &SessionOptions, open: impl FnOnce() -> Result<Arc<Hosted>>) -> Result<Opened> {
        let (options, hosted) = (asked.run_options(&self.folder)?, open()?);
        let opened = Opened { session_id: hosted.id().to_owned(), session_path: hosted.path() };
        let mut sessions = locked(&self.sessions);
        if let Some(request) = sessions.get(hosted.id()).and_then(|held| held.hosted.active()) {
            let message = format!("session {} is open and busy with {request}; wait for it or cancel it", hosted.id());
            return Err(Fault::new(Code::SessionError, message));
        }
        sessions.insert(
            opened.session_id.clone(),
            Held { hosted, options, auto_approve: asked.auto_approve == Some(true) },
        );
        Ok(opened)
    }

    fn held(&self, id: &str) -> Result<Held> {
        let unknown = || format!("session `{id}` is not open; call session/new or session/open first");
        locked(&self.sessions).get(id).cloned().ok_or_else(|| Fault::new(Code::UnknownSession, unknown()))
    }

    pub fn prompt(&self, params: PromptParams) -> Result<Deferred<PromptResult>> {
        let request = self.request(params.prompt, Mode::Turn, params.proof)?;
        self.start(&params.session_id, params.request_id, request)
    }

    pub fn pursue(&self, params: PursueParams) -> Result<Deferred<PromptResult>> {
        let request = self.request(params.objective, Mode::Pursuit, params.proof)?;
        self.start(&params.session_id, params.request_id, request)
    }

    pub fn carry_on(&self, params: RequestParams) -> Result<Deferred<PromptResult>> {
        self.start(&params.session_id, params.request_id, Operation::Continue)
    }

    fn request(&self, prompt: String, mode: Mode, proof: ProofOptions) -> Result<Operation> {
        if prompt.trim().is_empty() {
            return Err(Fault::new(Code::InvalidParams, "the request is empty; say what you want done"));
        }
        Ok(NewRequest { prompt, mode, given: proof.into_terms(&self.folder)? }.into())
    }

    fn start(&self, session: &str, request_id: Option<String>, operation: Operation) -> Result<Deferred<PromptResult>> {
        let Held { hosted, options, auto_approve } = self.held(session)?;
        let unnamed = || format!("request-{}", self.unnamed_runs.fetch_add(1, Ordering::Relaxed));
        let job = hosted.begin(request_id.unwrap_or_else(unnamed), Job { operation, options }, &self.stop);
        let job = job.or_fault(Code::SessionError)?;
        Ok(Deferred { session_id: session.to_owned(), finish: Box::new(move |server| server.run(job, auto_approve)) })
    }

    /// Does the work, with its events as notifications.
    fn run(&self, job: HostedJob, auto_approve: bool) -> Result<PromptResult> {
        let (hosted, request_id, wait_limit) = (job.hosted(), job.request_id.clone(), job.wait_limit.clone());
        let client =
            Client { server: self, session_id: hosted.id(), request_id: &request_id, wait_limit, auto_approve };
        let ending = job.run(&client);
        client.notify(Happening::Ending(ending.clone()));
        PromptResult::of(ending, request_id, hosted.path())
    }

    pub fn cancel(&self, params: RequestParams) -> Result<Aborted> {
        Ok(Aborted { aborted: self.held(&params.session_id)?.hosted.cancel(params.request_id.as_deref()) })
    }

    pub fn status(&self, params: SessionParams) -> Result<Activity> {
        Ok(Activity { active_request_ids: Vec::from_iter(self.held(&params.session_id)?.hosted.active()) })
    }

    /// Forgets the session, and replies once its run has recorded the interruption. Its ledger stays.
    pub fn dispose(&self, SessionParams { session_id }: SessionParams) -> Result<Deferred<Disposed>> {
        self.held(&session_id)?.hosted.cancel(None);
        locked(&self.sessions).remove(&session_id);
        Ok(Deferred { session_id, finish: Box::new(|_| Ok(Disposed { disposed: true })) })
    }

    pub fn completion(&self, params: SessionParams) -> Result<Retained> {
        retained(self.held(&params.session_id)?.hosted.summary())
    }

    pub fn add(&self, params: AddParams) -> Result<Retained> {
        retained(self.held(&params.session_id)?.hosted.add(&params.prompt))
    }

    pub fn control(&self, params: ControlParams) -> Result<Retained> {
        retained(self.held(&params.session_id)?.hosted.intervene(&params.into()))
    }

    pub fn answer(&self, params: AnswerParams) -> Result<Retained> {
        retained(self.held(&params.session_id)?.hosted.intervene(&params.into()))
    }

    pub fn permission_response(&self, PermissionResponse { token, approved }: PermissionResponse) -> Result<Accepted> {
        accepted(self.permissions.answer(&token, approved), &token)
    }

    pub fn input_response(&self, InputResponse { token, answer }: InputResponse) -> Result<Accepted> {
        accepted(self.inputs.answer(&token, answer), &token)
    }

    pub fn contracts(&self, _: NoParams) -> Result<ContractsReport> {
        self.home.contracts(&self.folder).or_fault(Code::ConfigError)
    }

    pub fn set_contracts(&self, change: ContractChange) -> Result<ContractsReport> {
        let contracts = Contracts { communication: change.communication, functionality: change.functionality };
        self.home.set_contracts(&self.folder, &contracts).or_fault(Code::ConfigError)
    }

    pub fn communication(&self, _: NoParams) -> Result<CommunicationReport> {
        self.home.communication(&self.folder).or_fault(Code::ConfigError)
    }

    pub fn set_communication(&self, change: CommunicationChange) -> Result<CommunicationReport> {
        self.home.set_communication(&self.folder, &change).or_fault(Code::InvalidParams)
    }

    pub fn workspace_status(&self, _: NoParams) -> Result<WorkspaceReport> {
        self.home.workspace_status().or_fault(Code::WorkspaceError)
    }

    pub fn discover_workspace(&self, params: DiscoverParams) -> Result<WorkspaceReport> {
        let path = params.path.as_ref().unwrap_or(&self.folder);
        self.home.discover_workspace(&self.folder, path).or_fault(Code::WorkspaceError)
    }

    pub fn adopt_workspace(&self, params: AdoptParams) -> Result<WorkspaceReport> {
        self.home.adopt_workspace(&self.folder, &params.path).or_fault(Code::WorkspaceError)
    }
}

pub fn retained(summary: std::result::Result<Summary, OperationError>) -> Result<Retained> {
    summary.map(Retained::from).or_fault(Code::CompletionError)
}

fn accepted(was_awaited: bool, token: &str) -> Result<Accepted> {
    let stale = || format!("nothing waits for the token `{token}`; it was answered, or its run has ended");
    was_awaited.then_some(Accepted { accepted: true }).ok_or_else(|| Fault::new(Code::InvalidParams, stale()))
}

impl PromptResult {
    pub fn of(ending: Ending, request_id: String, session_path: PathBuf) -> Result<Self> {
        match ending {
            Ending::Result { text, completion } => Ok(Self { request_id, text, session_path, completion }),
            Ending::Error { message } => Err(Fault::new(Code::PromptFailed, message)),
        }
    }
}

/// The client, as one run sees it.
struct Client<'a> {
    server: &'a Server,
    session_id: &'a str,
    request_id: &'a str,
    wait_limit: WaitLimit,
    auto_approve: bool,
}

impl Client<'_> {
    fn ids(&self) -> (String, String) {
        (self.session_id.to_owned(), self.request_id.to_owned())
    }

    fn notify(&self, happening: Happening) {
        let (session_id, request_id) = self.ids();
        self.server.outbox.send(&Notification::Event(SessionEvent { session_id, request_id, happening }));
    }
}

impl Frontend for Client<'_> {
    fn event(&self, event: Event) {
        self.notify(Happening::Progress(event));
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        if self.auto_approve {
            // It stands for the grants. A hook that asks wants a person, and this client has said that it has none.
            return if request.flag.is_some() { Approval::Granted } else { Approval::NobodyToAsk };
        }
        let ((session_id, request_id), tool, detail) = (self.ids(), request.tool.into(), request.detail.into());
        let answer = self.server.permissions.ask(&self.wait_limit, |token| {
            let request = PermissionRequest { token, session_id, request_id, tool, detail };
            self.server.outbox.send(&Notification::Permission(request));
        });
        match answer {
            Some(true) => Approval::Granted,
            Some(false) => Approval::Denied,
            None => Approval::NobodyToAsk,
        }
    }

    fn ask(&self, question: &str, options: &[String]) -> Option<String> {
        let ((session_id, request_id), question, options) = (self.ids(), question.into(), options.into());
        self.server.inputs.ask(&self.wait_limit, |token| {
            let request = InputRequest { token, session_id, request_id, question, options };
            self.server.outbox.send(&Notification::Input(request));
        })
    }
}
