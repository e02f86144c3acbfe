//! Runs outlive the connections that started them, and their events outlive the daemon.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use jeden_contracts::Digest;
use jeden_contracts::event::Event;
use jeden_contracts::job::Job;
use jeden_engine::{CancellationToken, Frontend};
use serde_json::{Value, json};

use super::event_log::{EventLog, Writer};
use super::wire::{PAGE, ReplayParams, StoredEvent};
use crate::events::Ending;
use crate::fault::{Code, Fault, OrFault};
use crate::hosting::Hosted;
use crate::locked;
use crate::rpc::wire::PromptResult;

type Result<T = Value> = std::result::Result<T, Fault>;

pub struct Runs {
    stop: CancellationToken,
    under_way: Mutex<Vec<JoinHandle<()>>>,
}

/// A hosted session, and the ids under which its runs may be kept: its own, and those of the sessions that it goes on
/// from. A kill may tear a transcript, and the client must still find the run that was killed.
pub struct Lineage {
    pub hosted: Arc<Hosted>,
    pub ids: Vec<String>,
}

impl Lineage {
    fn folder(&self, id: &str) -> PathBuf {
        self.hosted.path().with_file_name(id)
    }

    /// The first log that exists, with its session's id and its request's.
    fn find(&self, request_id: impl Fn(&str) -> String) -> Option<(EventLog, &str, String)> {
        self.ids.iter().find_map(|id| {
            let request_id = request_id(id);
            EventLog::of(&self.folder(id), &request_id)
                .filter(EventLog::exists)
                .map(|log| (log, id.as_str(), request_id))
        })
    }
}

impl Runs {
    pub fn new(stop: CancellationToken) -> Self {
        Self { stop, under_way: Mutex::default() }
    }

    pub fn wait_for_all(&self) {
        let runs = std::mem::take(&mut *locked(&self.under_way));
        runs.into_iter().for_each(|run| drop(run.join()));
    }

    /// Starts a run, unless this idempotency key has started it already.
    pub fn start(&self, tenant: &str, lineage: &Lineage, job: Job, idempotency_key: &str) -> Result {
        if idempotency_key.is_empty() {
            return Err(Fault::new(Code::InvalidParams, "meta.idempotencyKey is empty; give each prompt its own"));
        }
        // The id follows from the key, so the log is all that has to be remembered.
        let id_in = |session: &str| {
            format!("request-{:.16}", Digest::of(json!([tenant, session, idempotency_key]).to_string()).to_string())
        };
        let (hosted, prompt) = (&lineage.hosted, job.operation.request().map(|request| request.prompt.clone()));
        let mut under_way = locked(&self.under_way);
        if let Some((log, session, request_id)) = lineage.find(id_in) {
            return repeat(&log, prompt.as_deref(), request_id, lineage.folder(session));
        }

        let request_id = id_in(hosted.id());
        let job = hosted.begin(request_id.clone(), job, &self.stop).or_fault(Code::SessionError)?;
        let log = EventLog::of(&hosted.path(), &request_id).ok_or("the run has no id").or_fault(Code::SessionError)?;
        let keeper = Keeper(Mutex::new(log.begin(prompt.as_deref()).or_fault(Code::SessionError)?));
        let work = move || {
            let ending = job.run(&keeper);
            keeper.end(&ending);
        };
        let thread = thread::Builder::new().name("run".into()).spawn(work);
        under_way.retain(|run| !run.is_finished());
        under_way.push(thread.inspect_err(|_| log.discard()).or_fault(Code::SessionError)?);
        Ok(json!({"state": "started", "requestId": request_id}))
    }
}

pub fn replay(lineage: &Lineage, ReplayParams { request_id, cursor, limit }: &ReplayParams) -> Result {
    let found = lineage.find(|_| request_id.clone());
    let found = found.ok_or("no events are kept for that request; session/history has the dialogue");
    let cursor = cursor.as_deref().unwrap_or("cursor-0").strip_prefix("cursor-");
    let seen = cursor.and_then(|digits| digits.parse().ok()).ok_or("a cursor is `cursor-` and a sequence number");
    let ((log, session_id, _), seen) = (found.or_fault(Code::InvalidParams)?, seen.or_fault(Code::InvalidParams)?);
    let payloads = log.read(seen, limit.unwrap_or(PAGE)).or_fault(Code::SessionError)?;
    let events = payloads.into_iter().enumerate().map(|(index, payload)| StoredEvent {
        session_id: session_id.to_owned(),
        stream_id: request_id.clone(),
        sequence: seen + index + 1,
        event_id: format!("{request_id}-{}", seen + index + 1),
        request_id: request_id.clone(),
        kind: payload["kind"].clone(),
        terminal: matches!(payload["kind"].as_str(), Some("result" | "error")),
        payload,
    });
    Ok(json!({"events": Vec::from_iter(events)}))
}

fn repeat(log: &EventLog, prompt: Option<&str>, request_id: String, session: PathBuf) -> Result {
    if !log.is_about(prompt).or_fault(Code::SessionError)? {
        return Err(Fault::new(Code::InvalidParams, "that idempotency key belongs to another prompt; use a new one"));
    }
    Ok(match log.ending().or_fault(Code::SessionError)? {
        Some(ending) => {
            let result = PromptResult::of(ending, request_id.clone(), session)?;
            json!({"state": "completed", "requestId": request_id, "result": result})
        }
        None => json!({"state": "reattached", "requestId": request_id}),
    })
}

/// An event that cannot be written is lost, and the work goes on. The ledger has all that matters.
struct Keeper(Mutex<Writer>);

impl Keeper {
    fn end(self, ending: &Ending) {
        if let Err(error) = self.0.into_inner().unwrap_or_else(PoisonError::into_inner).end(ending) {
            tracing::warn!(%error, "cannot keep the ending of a run");
        }
    }
}

impl Frontend for Keeper {
    fn event(&self, event: Event) {
        if let Err(error) = locked(&self.0).add(&event) {
            tracing::warn!(%error, "cannot keep an event");
        }
    }
}
