//! What each method does, and to which sessions a client may do it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jeden_contracts::Digest;
use jeden_contracts::job::Limits;
use jeden_engine::CancellationToken;
use jeden_home::Home;
use jeden_ledger::browse::Kind;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::access::Identity;
use super::memos::Memos;
use super::runs::{self, Lineage, Runs};
use super::wire::{Call, HistoryParams, ListParams, PAGE, PROTOCOL, ReconnectParams};
use super::writes::Writes;
use crate::fault::{Code, Fault, OrFault, read_params};
use crate::hosting::Hosted;
use crate::rpc::retained;
use crate::rpc::wire::{AddParams, AnswerParams, ControlParams, LimitOptions, RequestParams, Retained, SessionParams};
use crate::{locked, random_hex, withheld};

type Result<T = Value> = std::result::Result<T, Fault>;

const TOKEN_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// How far back among its parents a session's runs are looked for.
const ANCESTORS: usize = 16;

pub struct Service {
    home: Home,
    /// The most that one run may take.
    limits: Limits,
    stop: CancellationToken,
    sessions: Mutex<HashMap<String, Arc<Hosted>>>,
    /// What each reconnect token stands for.
    tickets: Memos,
    pub runs: Runs,
    writes: Writes,
}

impl Service {
    pub fn new(home: Home, limits: Limits, stop: CancellationToken) -> Self {
        let folder = home.folder().join("headless");
        Self {
            home: withheld::home_for_remote_clients(home),
            limits,
            runs: Runs::new(stop.clone()),
            stop,
            sessions: Mutex::default(),
            tickets: Memos { folder: folder.join("tokens"), most: usize::MAX, lifetime: TOKEN_LIFETIME },
            writes: Writes::new(folder.join("keys")),
        }
    }

    pub fn call(&self, who: &Identity, frame: Value) -> Result {
        let call: Call = serde_path_to_error::deserialize(frame).or_fault(Code::MalformedFrame)?;
        let (Call { method, meta, .. }, params) = (&call, call.params.clone());
        if meta.protocol_version != PROTOCOL {
            return Err(Fault::new(Code::MalformedFrame, format!("meta.protocolVersion must be {PROTOCOL}")));
        }
        if meta.deadline_unix_millis.is_some_and(|deadline| deadline < Timestamp::now().as_millisecond()) {
            return Err(Fault::new(Code::DeadlineExceeded, "the call's deadline has passed, so nothing was done"));
        }
        let target = read_params::<SessionParams>(params.clone());
        let hosted = || self.hosted(who, &target.as_ref().map_err(Fault::clone)?.session_id);
        let write = |change: &dyn Fn(&Hosted) -> Result<Retained>| {
            let hosted = hosted()?;
            self.writes.once(&who.tenant, &call, || Ok(change(&hosted)?.session_id))?;
            completion(&hosted)
        };
        let start = |hosted, turn| {
            let job =
                withheld::remote_job(turn, read_params::<LimitOptions>(params.clone())?.try_into()?, self.limits)?;
            self.runs.start(&who.tenant, &self.lineage(hosted), job, &meta.idempotency_key)
        };
        match method.as_str() {
            "health/readiness" => Ok(json!({"ready": !self.stop.is_cancelled()})),
            "session/create" => self.ticket(&self.writes.once(&who.tenant, &call, || self.create(who))?),
            "session/reconnect" => self.reconnect(who, &read_params(params)?),
            "session/list" => self.list(who, &read_params(params)?),
            "session/open" => open(&*hosted()?),
            "session/history" => self.history(who, &read_params(params)?),
            "session/prompt" => start(hosted()?, Some(read_params(params.clone())?)),
            "session/completion/continue" => start(hosted()?, None),
            "session/replay" => runs::replay(&self.lineage(hosted()?), &read_params(params)?),
            "session/cancel" => {
                Ok(json!({"cancelled": hosted()?.cancel(read_params::<RequestParams>(params)?.request_id.as_deref())}))
            }
            "session/completion/get" => completion(&*hosted()?),
            "session/completion/add" => {
                write(&|hosted| retained(hosted.add(&read_params::<AddParams>(params.clone())?.prompt)))
            }
            "session/completion/control" => {
                write(&|hosted| retained(hosted.intervene(&read_params::<ControlParams>(params.clone())?.into())))
            }
            "session/completion/answer" => {
                write(&|hosted| retained(hosted.intervene(&read_params::<AnswerParams>(params.clone())?.into())))
            }
            _ => Err(Fault::new(Code::MethodNotFound, format!("there is no method `{method}`"))),
        }
    }

    /// A session is a tenant's because it works in the tenant's folder, which holds across restarts.
    fn tenant_folder(&self, who: &Identity) -> PathBuf {
        self.tenants().join(Digest::of(who.tenant.as_bytes()).to_string())
    }

    fn tenants(&self) -> PathBuf {
        let tenants = self.home.folder().join("tenants");
        tenants.canonicalize().unwrap_or(tenants)
    }

    fn may_see(&self, who: &Identity, cwd: &Path) -> bool {
        if cwd.starts_with(self.tenants()) {
            return cwd == self.tenant_folder(who);
        }
        who.workspaces.iter().filter_map(|folder| folder.canonicalize().ok()).any(|folder| cwd.starts_with(folder))
    }

    /// A session that does not exist is refused like another tenant's, so that nobody learns which do.
    fn hosted(&self, who: &Identity, id: &str) -> Result<Arc<Hosted>> {
        let root = self.home.sessions();
        let is_whole_id = root.resolve(id).is_ok_and(|whole| whole == id);
        if !is_whole_id || !root.state(id).is_ok_and(|state| self.may_see(who, &state.cwd)) {
            return Err(access_denied());
        }
        let mut sessions = locked(&self.sessions);
        if let Some(hosted) = sessions.get(id) {
            return Ok(hosted.clone());
        }
        let hosted = Hosted::open(&self.home, id, None).or_fault(Code::SessionError)?;
        // The two differ if the session was torn.
        sessions.extend([id, hosted.id()].map(|id| (id.to_owned(), hosted.clone())));
        Ok(hosted)
    }

    fn create(&self, who: &Identity) -> Result<String> {
        let folder = self.tenant_folder(who);
        fs::create_dir_all(&folder).or_fault(Code::SessionError)?;
        let hosted = Hosted::create(&self.home, &folder).or_fault(Code::SessionError)?;
        Ok(hosted.id().to_owned())
    }

    fn lineage(&self, hosted: Arc<Hosted>) -> Lineage {
        let parent = |id: &String| {
            let parent = self.home.sessions().state(id).ok()?.parent?;
            // One that worked elsewhere may be closed to this client.
            (self.home.sessions().state(&parent).ok()?.cwd == hosted.workspace()).then_some(parent)
        };
        Lineage { ids: std::iter::successors(Some(hosted.id().to_owned()), parent).take(ANCESTORS).collect(), hosted }
    }

    fn ticket(&self, session_id: &str) -> Result {
        let token = random_hex::<32>().or_fault(Code::SessionError)?;
        let expires_unix = self.tickets.keep(&token, session_id).or_fault(Code::SessionError)?.expires_unix;
        Ok(json!({"sessionId": session_id, "reconnectToken": token, "expiresUnix": expires_unix}))
    }

    fn reconnect(&self, who: &Identity, params: &ReconnectParams) -> Result {
        let ticket = self.tickets.find(&params.reconnect_token).ok_or_else(access_denied)?;
        self.ticket(self.hosted(who, &ticket.session_id)?.id())
    }

    fn list(&self, who: &Identity, params: &ListParams) -> Result {
        let root = self.home.sessions();
        let found = root.list(None).or_fault(Code::SessionError)?;
        let visible = found.sessions.iter().filter(|session| self.may_see(who, &session.cwd));
        let rows = visible.take(params.limit.unwrap_or(PAGE)).map(|session| {
            let mut row = json!(session);
            row["sessionId"] = json!(session.id);
            row
        });
        let is_own = |id| root.state(id).map_or(!who.workspaces.is_empty(), |state| self.may_see(who, &state.cwd));
        let skipped = found.skipped.iter().filter(|skipped| is_own(&skipped.id)).count();
        Ok(json!({"sessions": Value::from_iter(rows), "skipped": skipped}))
    }

    fn history(&self, who: &Identity, params: &HistoryParams) -> Result {
        let turns = turns(&*self.hosted(who, &params.session_id)?)?;
        let dropped = turns.len().saturating_sub(params.limit.unwrap_or(PAGE));
        Ok(json!({"turns": turns[dropped..], "truncated": dropped > 0}))
    }
}

fn completion(hosted: &Hosted) -> Result {
    Ok(json!(retained(hosted.summary())?))
}

fn open(hosted: &Hosted) -> Result {
    let turns = turns(hosted)?.len();
    Ok(json!({"sessionId": hosted.id(), "path": hosted.path(), "cwd": hosted.workspace(), "turns": turns}))
}

fn turns(hosted: &Hosted) -> Result<Vec<Value>> {
    let session = hosted.session().or_fault(Code::SessionError)?;
    let dialogue = session.history(Kind::is_dialogue).or_fault(Code::SessionError)?;
    let role = |kind| if kind == Kind::Request { "user" } else { "assistant" };
    Ok(dialogue.iter().map(|item| json!({"role": role(item.kind), "content": item.text, "at": item.at})).collect())
}

fn access_denied() -> Fault {
    Fault::new(Code::AccessDenied, "no such session is open to this identity; session/list shows those that are")
}
