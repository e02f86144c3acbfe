//! One call, seen through: adapted, retried, handed to a fallback or held for a quota.

mod attempt;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use jeden_contracts::chat::Price;
use reqwest::header::{HeaderMap, HeaderValue};
use tokio_util::sync::CancellationToken;

use crate::body::Body;
use crate::quirks::Quirks;
use crate::transport::{Call, Transport};
use crate::{
    Catalog, Completion, Dialect, Endpoint, Failure, FailureKind, ModelError, ModelInfo, Policy, Progress, Request,
    catalog, refusal,
};

const CATALOG_PATIENCE: Duration = Duration::from_secs(5);
const MAX_CATALOG_BYTES: usize = 16 << 20;
/// How long a model that failed stays behind its fallbacks.
const COOL_DOWN: Duration = Duration::from_secs(300);
/// An address that has never answered is more likely wrong than busy.
const RETRIES_BEFORE_FIRST_CONTACT: u32 = 2;
const MAX_ADAPTATIONS: u32 = 8;

pub struct Client {
    endpoint: Endpoint,
    policy: Policy,
    transport: OnceLock<Result<Transport, Failure>>,
    catalog: OnceLock<Result<Catalog, Failure>>,
    learned: Mutex<Learned>,
}

#[derive(Default)]
struct Learned {
    quirks: HashMap<String, Quirks>,
    failed_at: HashMap<String, Instant>,
    has_answered: bool,
    /// Answers in a row that gave no finish reason.
    unfinished_answers: u32,
    warned_of_truncation: bool,
}

/// Who is told about a call, and what can stop it.
struct Caller<'a> {
    listener: &'a mut dyn FnMut(Progress<'_>),
    cancel: &'a CancellationToken,
}

impl Caller<'_> {
    fn retrying(&mut self, failure: &Failure, next: std::fmt::Arguments<'_>) {
        let message = format!("{}; {next}", failure.message.trim_end_matches('.'));
        tracing::debug!("{message}");
        (self.listener)(Progress::Retrying(&message));
    }
}

impl Client {
    pub fn new(endpoint: Endpoint, mut policy: Policy) -> Self {
        // A cache rate that was left out must not make those tokens free.
        for price in policy.prices.values_mut() {
            for rate in [&mut price.cache_read, &mut price.cache_write].into_iter().filter(|rate| **rate == 0.0) {
                *rate = price.input;
            }
        }
        Self { endpoint, policy, transport: OnceLock::new(), catalog: OnceLock::new(), learned: Mutex::default() }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The endpoint's models, or why it lists none. It is asked once.
    pub fn catalog(&self) -> Result<&Catalog, &Failure> {
        self.catalog.get_or_init(|| self.fetch_catalog()).as_ref()
    }

    /// What the settings, the catalog and past refusals say about a model, if anything.
    pub fn describe(&self, model: &str) -> Option<ModelInfo> {
        let listed = self.catalog().ok().and_then(|catalog| catalog.get(model)).copied();
        let learned_window = self.learned().quirks.get(model).and_then(|quirks| quirks.window);
        let mut info = listed.unwrap_or_default();
        info.price = self.policy.prices.get(model).copied().or(info.price);
        info.context_window = learned_window.or(info.context_window);
        (listed.is_some() || info != ModelInfo::default()).then_some(info)
    }

    pub fn price(&self, model: &str) -> Option<Price> {
        self.describe(model)?.price
    }

    pub fn complete(
        &self,
        request: &Request<'_>,
        listener: &mut dyn FnMut(Progress<'_>),
        cancel: &CancellationToken,
    ) -> Result<Completion, ModelError> {
        let caller = &mut Caller { listener, cancel };
        let started = Instant::now();
        let mut waits = 0;
        loop {
            let failure = match self.ask_each_model(request, caller) {
                Err(ModelError::Failed(failure)) => failure,
                settled => return settled,
            };
            let patience = self.policy.wait_for_quota.saturating_sub(started.elapsed());
            if failure.kind == FailureKind::Overflow {
                return Err(ModelError::ContextOverflow(failure.message));
            }
            if !may_lift(&failure) || patience.is_zero() || failure.retry_after.is_some_and(|wait| wait > patience) {
                return Err(failure.into());
            }
            let wait = failure.retry_after.unwrap_or_default().max(self.policy.backoff(waits + 1)).min(patience);
            caller.retrying(&failure, format_args!("waiting {} for the quota", rounded(wait)));
            self.transport()?.sleep(wait, cancel)?;
            waits += 1;
        }
    }

    fn ask_each_model(&self, request: &Request<'_>, caller: &mut Caller<'_>) -> Result<Completion, ModelError> {
        let fallbacks = self.policy.fallbacks.iter().map(String::as_str).filter(|model| *model != request.model);
        let mut models: Vec<_> = std::iter::once(request.model).chain(fallbacks).collect();
        models.sort_by_key(|model| self.learned().failed_at.get(*model).is_some_and(|at| at.elapsed() < COOL_DOWN));

        let mut models = models.into_iter().peekable();
        let mut worth_waiting_for = None;
        loop {
            let model = models.next().unwrap_or(request.model);
            let failure = match self.ask(&Request { model, ..*request }, caller) {
                Err(ModelError::Failed(failure)) if another_model_may_serve(&failure) => failure,
                settled => return settled,
            };
            self.learned().failed_at.insert(model.to_owned(), Instant::now());
            let Some(next) = models.peek() else { return Err(worth_waiting_for.unwrap_or(failure).into()) };
            caller.retrying(&failure, format_args!("falling back from {model} to {next}"));
            worth_waiting_for = worth_waiting_for.or(Some(failure).filter(may_lift));
        }
    }

    fn ask(&self, request: &Request<'_>, caller: &mut Caller<'_>) -> Result<Completion, ModelError> {
        let mut quirks = self.quirks(request.model);
        let (mut retries, mut adaptations) = (0, 0);
        loop {
            let sent = Request { max_tokens: quirks.budget(request), ..*request };
            let mut failure = match self.attempt(&sent, &quirks, caller) {
                Err(ModelError::Failed(failure)) => failure,
                settled => return settled,
            };
            failure.message = self.endpoint.without_credentials(&failure.message);

            let change = quirks.adapt(&failure, &sent, self.endpoint.dialect());
            self.learned().quirks.insert(request.model.to_owned(), quirks);
            if let Some(change) = change.filter(|_| adaptations < MAX_ADAPTATIONS) {
                caller.retrying(&failure, format_args!("asking again {change}"));
                adaptations += 1;
                continue;
            }
            if let Some(wait) = failure.retry_after.filter(|wait| *wait > self.policy.max_retry_after) {
                let message = format!("{} (it asks for a wait of {})", failure.message, rounded(wait));
                let failure = Failure { kind: FailureKind::Quota, message, ..failure };
                return Err(failure.with_fix("Continue later, or wait for it with --wait-for-quota DURATION").into());
            }
            let allowed = self.retries_for(&failure);
            if retries >= allowed {
                return Err(failure.into());
            }
            let wait = failure.retry_after.unwrap_or_default().max(self.policy.backoff(retries));
            retries += 1;
            caller.retrying(&failure, format_args!("retry {retries} of {allowed} in {}", rounded(wait)));
            self.transport()?.sleep(wait, caller.cancel)?;
        }
    }

    fn retries_for(&self, failure: &Failure) -> u32 {
        match failure.kind {
            FailureKind::Unreachable if !self.learned().has_answered => {
                self.policy.retries.min(RETRIES_BEFORE_FIRST_CONTACT)
            }
            FailureKind::Unreachable | FailureKind::Transient | FailureKind::RateLimited => self.policy.retries,
            FailureKind::Quota if failure.retry_after.is_some() => self.policy.retries,
            _ => 0,
        }
    }

    fn quirks(&self, model: &str) -> Quirks {
        let known = self.learned().quirks.get(model).copied();
        known.unwrap_or_else(|| {
            let info = self.describe(model).unwrap_or_default();
            let dialect = Quirks::of(self.endpoint.dialect());
            Quirks { max_output: info.max_output_tokens, window: info.context_window, ..dialect }
        })
    }

    fn fetch_catalog(&self) -> Result<Catalog, Failure> {
        let mut fetched = self.ask_for_catalog();
        // Every process signs this empty request alike, and the gateway takes a signature once.
        if self.endpoint.signs() && fetched.as_ref().is_err_and(|failure| failure.kind == FailureKind::Credentials) {
            fetched = self.ask_for_catalog();
        }
        fetched.map_err(|failure| Failure { message: self.endpoint.without_credentials(&failure.message), ..failure })
    }

    fn ask_for_catalog(&self) -> Result<Catalog, Failure> {
        let (transport, cancel) = (self.transport()?, &CancellationToken::new());
        let mut headers = HeaderMap::new();
        if self.endpoint.dialect() == Dialect::Gateway {
            headers.insert("x-jeden-schema-min", HeaderValue::from_static("1"));
        }
        let failure = |error| match error {
            ModelError::Failed(failure) => failure,
            other => Failure::transient(other.to_string()),
        };
        let call = Call { route: "models", headers, body: Body::default(), patience: CATALOG_PATIENCE };
        let response = transport.send(&self.endpoint, call, cancel).map_err(failure)?;
        let status = response.status();
        let body = transport.read_all(response, MAX_CATALOG_BYTES, CATALOG_PATIENCE, cancel).map_err(failure)?;
        if !status.is_success() {
            return Err(refusal::from_response(status.as_u16(), &HeaderMap::new(), &body, self.endpoint.dialect()));
        }
        catalog::parse(&body).ok_or_else(|| Failure::new(FailureKind::Rejected, "the list of models is unreadable"))
    }

    fn transport(&self) -> Result<&Transport, Failure> {
        self.transport.get_or_init(|| Transport::new(&self.endpoint, &self.policy)).as_ref().map_err(Failure::clone)
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn may_lift(failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::Quota | FailureKind::RateLimited)
}

fn another_model_may_serve(failure: &Failure) -> bool {
    may_lift(failure)
        || matches!(failure.kind, FailureKind::Transient | FailureKind::ModelUnavailable | FailureKind::NoToolCalls)
}

fn rounded(wait: Duration) -> String {
    match wait.as_secs() {
        0..10 => format!("{:.1}s", wait.as_secs_f64()),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}
