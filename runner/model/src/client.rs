//! The client, and what it has learned of its endpoint.

mod attempt;
mod bill;
mod listing;
mod payer;
mod persistence;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use jeden_contracts::chat::Api;
use reqwest::header::{HeaderMap, HeaderValue};

use crate::payers::Payers;
use crate::quirks::Quirks;
use crate::transport::Transport;
use crate::{Catalog, Endpoint, Failure, ModelInfo, Policy, bundled, format};

pub struct Client {
    endpoint: Endpoint,
    policy: Policy,
    transport: OnceLock<Result<Transport, Failure>>,
    catalog: OnceLock<Result<Catalog, Failure>>,
    learned: Mutex<Learned>,
    payers: Mutex<Payers>,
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

impl Client {
    pub fn new(endpoint: Endpoint, policy: Policy) -> Self {
        let (transport, catalog, learned, payers) = Default::default();
        Self { endpoint, policy, transport, catalog, learned, payers }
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

    /// What is known of a model: from the settings and past refusals, else the catalog, else the bundled table.
    pub fn describe(&self, model: &str) -> ModelInfo {
        self.describe_as_stated(model).or(bundled::find(model).unwrap_or_default())
    }

    /// The same, without the bundled table.
    pub fn describe_as_stated(&self, model: &str) -> ModelInfo {
        let listed = self.catalog().ok().and_then(|catalog| catalog.get(model)).copied();
        let own = ModelInfo {
            context_window: self.learned().quirks.get(model).and_then(|quirks| quirks.stated_window),
            rates: self.policy.prices.get(model).copied().unwrap_or_default(),
            ..ModelInfo::default()
        };
        own.or(listed.unwrap_or_default())
    }

    /// The format in which a model is asked, which a refusal may have changed.
    pub fn api(&self, model: &str) -> Api {
        self.learned().quirks.get(model).map_or(self.endpoint.api(), |quirks| quirks.api)
    }

    fn quirks(&self, model: &str) -> Quirks {
        let known = self.learned().quirks.get(model).copied();
        known.unwrap_or_else(|| Quirks::new(&self.endpoint, &self.describe(model)))
    }

    fn transport(&self) -> Result<&Transport, Failure> {
        self.transport.get_or_init(|| Transport::new(&self.endpoint, &self.policy)).as_ref().map_err(Failure::clone)
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn headers_of(api: Api) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for (name, value) in format::of(api).headers() {
        headers.insert(*name, HeaderValue::from_static(value));
    }
    headers
}
