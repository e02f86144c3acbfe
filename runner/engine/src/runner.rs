//! An invocation that is ready to start: its settings are read and its endpoint is known.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jeden_config::{ApprovalMode, SecretsMode, Settings};
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Summary;
use jeden_ledger::Session;
use jeden_model::{Client, Endpoint};
use jeden_secrets::{ENDPOINT_CREDENTIALS, Redactor, Secrets};
use jeden_workspace::Policy;
use tokio_util::sync::CancellationToken;

use crate::presenting::Presenter;
use crate::run::Run;
use crate::{Engine, EngineError, Frontend, Operation, RunOptions};

pub struct Runner {
    pub(crate) engine: Engine,
    pub(crate) workspace: PathBuf,
    pub(crate) options: RunOptions,
    pub(crate) settings: Settings,
    pub(crate) warnings: Vec<String>,
    pub(crate) client: Client,
    model: String,
    review_model: String,
}

impl Runner {
    pub(crate) fn new(engine: Engine, workspace: PathBuf, mut options: RunOptions) -> Result<Self, EngineError> {
        let config = engine.sources(&workspace).load()?;
        let (settings, warnings) = (config.settings, config.warnings);
        options.grants.write |= settings.tools.approval_mode != ApprovalMode::AlwaysAsk;
        options.grants.command |= settings.tools.approval_mode == ApprovalMode::Yolo;

        let mut environment = engine.environment().clone();
        if let Some(id) = &settings.agent_id {
            environment.entry("WISENT_APP_AGENT_ID".into()).or_insert_with(|| id.clone());
        }
        let client = Client::new(Endpoint::from_env(&environment)?, client_policy(&settings));
        let model = options.model.clone().or_else(|| settings.model.clone()).filter(|name| !name.trim().is_empty());
        let model =
            model.ok_or_else(|| EngineError::Usage("no model is named; set JEDEN_MODEL or pass --model".into()))?;
        let review_model = options.review_model.clone().or_else(|| settings.review_model.clone());
        let review_model = review_model.unwrap_or_else(|| model.clone());

        if options.limits.max_cost.is_some()
            && let Some(unpriced) = [&model, &review_model].into_iter().find(|model| client.price(model).is_none())
        {
            return Err(EngineError::Usage(format!(
                "--max-cost needs a price for {unpriced}, and the endpoint lists none; set prices.{unpriced}.input and \
                 prices.{unpriced}.output (US dollars per million tokens) with `jeden config set`"
            )));
        }
        Ok(Self { engine, workspace, options, settings, warnings, client, model, review_model })
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn options(&self) -> &RunOptions {
        &self.options
    }

    /// Works until all is verified or something stops it. Cancelling the token records `interrupted`.
    pub fn run(
        &self,
        session: &mut Session,
        operation: Operation,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Result<Summary, EngineError> {
        if let Operation::Request(request) = &operation {
            request.validate(&self.options.grants)?;
        }
        let _lease = session.lease()?;
        let shown = self.settings.communication.effective();
        let frontend = &Presenter::new(frontend, shown);
        let mut summary = Run::new(self, session, &operation, frontend, cancel)?.perform(operation)?;
        summary.completion.text = shown.present(&summary.completion.text);
        Ok(summary)
    }

    pub(crate) fn model(&self, stage: Stage) -> &str {
        if stage == Stage::Review { &self.review_model } else { &self.model }
    }

    pub(crate) fn redactor(&self) -> Redactor {
        let (settings, environment) = (&self.settings.secrets, self.engine.environment());
        let mut secrets = Secrets::new(settings.min_length);
        if settings.mode == SecretsMode::Redact {
            let named = settings.names.iter().filter_map(|name| environment.get(name));
            settings.values.iter().chain(named).for_each(|value| secrets.add(value));
            secrets.discover(environment.iter().filter(|_| settings.discover_environment));
            secrets.discover_folder(&self.workspace);
        }
        secrets.redactor()
    }

    pub(crate) fn sandbox_policy(&self, masked: Vec<PathBuf>) -> Policy {
        let (configured, ordered) = (&self.settings.sandbox, &self.options.confinement);
        let mut policy = Policy::new(&self.workspace);
        policy.masked = masked;
        policy.read_only.push(self.engine.home().to_owned());
        policy.writable.extend(configured.writable.iter().chain(&ordered.writable).cloned());
        policy.network = configured.network && !ordered.no_network;
        let inherited =
            self.engine.environment().iter().filter(|(name, _)| !ENDPOINT_CREDENTIALS.contains(&name.as_str()));
        policy.environment = inherited.map(|(name, value)| (name.into(), value.into())).collect();
        policy
    }
}

fn client_policy(settings: &Settings) -> jeden_model::Policy {
    let (retry, default) = (&settings.model_routing.retry, jeden_model::Policy::default());
    let millis = |configured: Option<u64>, default| configured.map_or(default, Duration::from_millis);
    jeden_model::Policy {
        retries: retry.max_attempts.map_or(default.retries, |attempts| attempts.get() - 1),
        first_delay: millis(retry.base_delay_ms, default.first_delay),
        max_delay: millis(retry.max_delay_ms, default.max_delay),
        connect_timeout: millis(retry.connect_timeout_ms.map(u64::from), default.connect_timeout),
        idle_timeout: millis(retry.idle_timeout_ms.map(u64::from), default.idle_timeout),
        fallbacks: settings.model_routing.fallbacks.clone(),
        prices: settings.prices.clone(),
        ..default
    }
}
