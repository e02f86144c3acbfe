//! Runs outlive the connections that started them, and keep their events for replay.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use jeden_contracts::event::Event;
use jeden_contracts::job::Job;
use jeden_engine::{CancellationToken, Frontend};
use serde_json::{Value, json};

use super::wire::{PAGE, ReplayParams, StoredEvent};
use crate::events::Happening;
use crate::fault::{Code, Fault, OrFault};
use crate::hosting::Hosted;
use crate::rpc::wire::PromptResult;
use crate::{locked, random_hex};

type Result<T = Value> = std::result::Result<T, Fault>;

/// For each tenant. Older runs can no longer be replayed; their ledgers stay.
const KEPT_RUNS: usize = 128;

pub struct Runs {
    stop: CancellationToken,
    /// By tenant, oldest first.
    kept: Mutex<HashMap<String, VecDeque<Arc<Run>>>>,
}

struct Run {
    session_id: String,
    request_id: String,
    idempotency_key: String,
    prompt: Option<String>,
    events: Mutex<Vec<StoredEvent>>,
    outcome: OnceLock<Result<PromptResult>>,
}

impl Runs {
    pub fn new(stop: CancellationToken) -> Self {
        Self { stop, kept: Mutex::default() }
    }

    pub fn wait_for_all(&self) {
        let runs: Vec<_> = locked(&self.kept).values().flatten().cloned().collect();
        for run in runs {
            run.outcome.wait();
        }
    }

    /// Starts a run, unless this idempotency key has started it already.
    pub fn start(&self, tenant: &str, hosted: &Arc<Hosted>, job: Job, idempotency_key: &str) -> Result {
        if idempotency_key.is_empty() {
            return Err(Fault::new(Code::InvalidParams, "meta.idempotencyKey is empty; give each prompt its own"));
        }
        let prompt = job.operation.request().map(|request| request.prompt.clone());
        let mut tenants = locked(&self.kept);
        let runs = tenants.entry(tenant.to_owned()).or_default();
        if let Some(run) =
            runs.iter().find(|run| run.session_id == hosted.id() && run.idempotency_key == idempotency_key)
        {
            return run.repeat(prompt.as_deref());
        }
        let (session_id, request_id) =
            (hosted.id().to_owned(), format!("request-{}", random_hex::<8>().or_fault(Code::SessionError)?));
        let job = hosted.begin(request_id.clone(), job, &self.stop).or_fault(Code::SessionError)?;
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

    pub fn replay(&self, hosted: &Hosted, params: &ReplayParams) -> Result {
        let is_wanted = |run: &&Arc<Run>| run.session_id == hosted.id() && run.request_id == params.request_id;
        let run = locked(&self.kept).values().flatten().find(is_wanted).cloned();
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
