//! An endpoint on trial, so that a front end can see it answer before anything is stored.

use std::collections::BTreeMap;

use jeden_contracts::chat::{Api, Stage, ToolSpec};
use jeden_home::OperationError;
pub use jeden_model::Service;
use jeden_model::{Client, Completion, Endpoint, History, ModelError, Policy, Request};
use tokio_util::sync::CancellationToken;

pub struct Trial(Client);

impl Trial {
    /// Nothing is sent yet.
    pub fn new(environment: &BTreeMap<String, String>) -> Result<Self, OperationError> {
        Ok(Self(Client::new(Endpoint::from_env(environment)?, Policy { retries: 0, ..Policy::default() })))
    }

    pub fn address(&self) -> String {
        self.0.endpoint().to_string()
    }

    pub fn api(&self) -> Api {
        self.0.endpoint().api()
    }

    /// Empty where the endpoint lists none.
    pub fn models(&self) -> Vec<String> {
        self.0.catalog().into_iter().flat_map(|catalog| catalog.keys().cloned()).collect()
    }

    pub fn greet(&self, model: &str, cancel: &CancellationToken) -> Result<(), OperationError> {
        ask_once(&self.0, model, "Reply with the word ready.", &[], cancel).map(drop).map_err(OperationError::machine)
    }
}

/// One prompt, outside any session.
pub(crate) fn ask_once(
    client: &Client,
    model: &str,
    prompt: &str,
    tools: &[ToolSpec],
    cancel: &CancellationToken,
) -> Result<Completion, ModelError> {
    let mut history = History::default();
    history.add_prompt(prompt.into(), Vec::new());
    let request = Request {
        stage: Stage::Execution,
        session: None,
        model,
        history: &history,
        tools,
        response_schema: None,
        // A model may reason at length before it calls a tool, while of a greeting any beginning will do.
        max_tokens: if tools.is_empty() { 512 } else { 4096 },
        temperature: None,
        effort: None,
    };
    client.complete(&request, &mut |_| {}, cancel)
}
