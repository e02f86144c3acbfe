//! What each method does. A run outlives the connection that started it, and keeps its events for replay.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use jeden_contracts::Digest;
use jeden_contracts::event::Event;
use jeden_engine::{CancellationToken, Engine, Frontend, Operation, RunOptions, slash};
use jeden_ledger::browse::Kind;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::access::Identity;
use super::wire::{Call, HistoryParams, ListParams, PROTOCOL, ReconnectParams, ReplayParams, StoredEvent};
use super::writes::Writes;
use crate::events::Happening;
use crate::fault::{Code, Fault, OrFault, read_params};
use crate::hosting::Hosted;
use crate::locked;
use crate::rpc::retained;
use crate::rpc::wire::{AddParams, AnswerParams, ControlParams, PromptResult, RequestParams, Retained, SessionParams};

type Result<T = Value> = std::result::Result<T, Fault>;

const TOKEN_SECONDS: i64 = 24 * 60 * 60;
/// For each tenant. Older runs can no longer be replayed; their ledgers stay.
const KEPT_RUNS: usize = 128;
const PAGE: usize = 256;

pub struct Service {
    engine: Engine,
    stop: CancellationToken,
    sessions: Mutex<HashMap<String, Arc<Hosted>>>,
    tickets: Mutex<HashMap<String, Ticket>>,
    /// By tenant, oldest first.
    runs: Mutex<HashMap<String, VecDeque<Arc<Run>>>>,
    writes: Writes,
}

/// What a reconnect token stands for.
struct Ticket {
    session_id: String,
    expires_unix: i64,
}

struct Run {
    session_id: String,
    request_id: String,
    idempotency_key: String,
    prompt: Option<String>,
    events: Mutex<Vec<StoredEvent>>,
    outcome: OnceLock<Result<PromptResult>>,
}

impl Service {
    pub fn new(engine: Engine, stop: CancellationToken) -> Self {
        // The environment beats every settings file, so the host's own approval mode grants a client nothing.
        let engine = engine.with_variable("JEDEN_TOOLS_APPROVAL_MODE", "always-ask");
        Self {
            engine,
            stop,
            sessions: Mutex::default(),
            tickets: Mutex::default(),
            runs: Mutex::default(),
            writes: Writes::default(),
        }
    }

    pub fn wait_for_runs(&self) {
        let runs: Vec<_> = locked(&self.runs).values().flatten().cloned().collect();
        for run in runs {
            run.outcome.wait();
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
            self.writes.once(&who.tenant, &call, || change(&hosted).map(drop))?;
            completion(&hosted)
        };
        match method.as_str() {
            "health/readiness" => Ok(json!({"ready": !self.stop.is_cancelled()})),
            "session/create" => self.create(who),
            "session/reconnect" => self.reconnect(who, &read_params(params)?),
            "session/list" => self.list(who, &read_params(params)?),
            "session/open" => open(&*hosted()?),
            "session/history" => self.history(who, &read_params(params)?),
            "session/prompt" => {
                self.start(who, &hosted()?, Some(read_params::<AddParams>(params)?.prompt), &meta.idempotency_key)
            }
            "session/completion/continue" => self.start(who, &hosted()?, None, &meta.idempotency_key),
            "session/replay" => self.replay(who, &read_params(params)?),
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
        let tenants = self.engine.home().join("tenants");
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
        let root = self.engine.sessions();
        let is_whole_id = root.resolve(id).is_ok_and(|whole| whole == id);
        if !is_whole_id || !root.state(id).is_ok_and(|state| self.may_see(who, &state.cwd)) {
            return Err(access_denied());
        }
        let mut sessions = locked(&self.sessions);
        if let Some(hosted) = sessions.get(id) {
            return Ok(hosted.clone());
        }
        let hosted = Hosted::open(&self.engine, id, None, RunOptions::default()).or_fault(Code::SessionError)?;
        // The two differ if the session was torn.
        sessions.extend([id, hosted.id()].map(|id| (id.to_owned(), hosted.clone())));
        Ok(hosted)
    }

    fn create(&self, who: &Identity) -> Result {
        let folder = self.tenant_folder(who);
        fs::create_dir_all(&folder).or_fault(Code::SessionError)?;
        let hosted = Hosted::create(&self.engine, &folder, RunOptions::default()).or_fault(Code::SessionError)?;
        self.ticket(hosted.id())
    }

    fn ticket(&self, session_id: &str) -> Result {
        let (token, now) = (random_hex::<32>()?, Timestamp::now().as_second());
        let (mut tickets, expires_unix) = (locked(&self.tickets), now + TOKEN_SECONDS);
        tickets.retain(|_, ticket| ticket.expires_unix > now);
        tickets.insert(token.clone(), Ticket { session_id: session_id.to_owned(), expires_unix });
        Ok(json!({"sessionId": session_id, "reconnectToken": token, "expiresUnix": expires_unix}))
    }

    fn reconnect(&self, who: &Identity, params: &ReconnectParams) -> Result {
        let now = Timestamp::now().as_second();
        let session_id = locked(&self.tickets)
            .get(&params.reconnect_token)
            .and_then(|ticket| (ticket.expires_unix > now).then(|| ticket.session_id.clone()));
        self.ticket(self.hosted(who, &session_id.ok_or_else(access_denied)?)?.id())
    }

    fn list(&self, who: &Identity, params: &ListParams) -> Result {
        let root = self.engine.sessions();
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

    /// Starts a run, unless this idempotency key has started it already. Without a prompt, it continues.
    fn start(&self, who: &Identity, hosted: &Arc<Hosted>, prompt: Option<String>, idempotency_key: &str) -> Result {
        let fault = match prompt.as_deref() {
            _ if idempotency_key.is_empty() => Some("meta.idempotencyKey is empty; give each prompt a key of its own"),
            Some(prompt) if prompt.trim().is_empty() => Some("the request is empty; say what you want done"),
            Some(prompt) if slash::is_command(prompt) => Some("slash commands act on the host; run them there"),
            _ => None,
        };
        fault.map_or(Ok(()), Err).or_fault(Code::InvalidParams)?;

        let mut tenants = locked(&self.runs);
        let runs = tenants.entry(who.tenant.clone()).or_default();
        if let Some(run) =
            runs.iter().find(|run| run.session_id == hosted.id() && run.idempotency_key == idempotency_key)
        {
            return run.repeat(prompt.as_deref());
        }
        let (session_id, request_id) = (hosted.id().to_owned(), format!("request-{}", random_hex::<8>()?));
        let operation = prompt.clone().map_or(Operation::Continue, Operation::turn);
        let job = hosted.begin(request_id.clone(), operation, &self.stop).or_fault(Code::SessionError)?;
        let reply = json!({"state": "started", "requestId": request_id});
        let (idempotency_key, (events, outcome)) = (idempotency_key.to_owned(), Default::default());
        let run = Arc::new(Run { session_id, request_id, idempotency_key, prompt, events, outcome });
        let (running, path) = (run.clone(), hosted.path());
        let work = move || {
            let ending = job.run(&*running);
            let _ = running.outcome.set(PromptResult::of(ending.clone(), running.request_id.clone(), path));
            running.keep(Happening::Ending(ending));
        };
        thread::Builder::new().name("run".into()).spawn(work).or_fault(Code::SessionError)?;
        if runs.len() >= KEPT_RUNS {
            runs.iter().position(|run| run.outcome.get().is_some()).and_then(|oldest| runs.remove(oldest));
        }
        runs.push_back(run);
        Ok(reply)
    }

    fn replay(&self, who: &Identity, params: &ReplayParams) -> Result {
        let hosted = self.hosted(who, &params.session_id)?;
        let is_wanted = |run: &&Arc<Run>| run.session_id == hosted.id() && run.request_id == params.request_id;
        let run = locked(&self.runs).values().flatten().find(is_wanted).cloned();
        let run = run.ok_or("no events are kept for that request; session/history has the dialogue");
        let cursor = params.cursor.as_deref().unwrap_or("cursor-0").strip_prefix("cursor-");
        let seen = cursor.and_then(|digits| digits.parse().ok()).ok_or("a cursor is `cursor-` and a sequence number");
        let (run, seen) = (run.or_fault(Code::InvalidParams)?, seen.or_fault(Code::InvalidParams)?);
        let events = locked(&run.events);
        Ok(json!({"events": Vec::from_iter(events.iter().skip(seen).take(params.limit.unwrap_or(PAGE)))}))
    }
}

impl Run {
    fn repeat(&self, prompt: Option<&str>) -> Result {
        if self.prompt.as_deref() != prompt {
            return Err(Fault::new(
                Code::InvalidParams,
                "that idempotency key belongs to another prompt; use a new one",
            ));
        }
        Ok(match self.outcome.get().cloned().transpose()? {
            Some(result) => json!({"state": "completed", "requestId": self.request_id, "result": result}),
            None => json!({"state": "reattached", "requestId": self.request_id}),
        })
    }

    fn keep(&self, happening: Happening) {
        let (terminal, payload) = (matches!(happening, Happening::Ending(_)), json!(happening));
        let mut events = locked(&self.events);
        let sequence = events.len() + 1;
        events.push(StoredEvent {
            session_id: self.session_id.clone(),
            stream_id: self.request_id.clone(),
            sequence,
            event_id: format!("{}-{sequence}", self.request_id),
            request_id: self.request_id.clone(),
            kind: payload["kind"].clone(),
            payload,
            terminal,
        });
    }
}

impl Frontend for Run {
    fn event(&self, event: Event) {
        self.keep(Happening::Progress(event));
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

fn random_hex<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    let filled = super::tls::provider().secure_random.fill(&mut bytes);
    filled.map_err(|_| Fault::new(Code::SessionError, "the system gave no random bytes"))?;
    Ok(hex::encode(bytes))
}

fn access_denied() -> Fault {
    Fault::new(Code::AccessDenied, "no such session is open to this identity; session/list shows those that are")
}
