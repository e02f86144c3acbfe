//! An invocation that is ready to start: its settings are read and its endpoint is known.

use std::path::{Path, PathBuf};

use jeden_config::{ApprovalMode, Settings};
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Summary;
use jeden_ledger::Session;
use jeden_model::Client;
use jeden_secrets::{Redactor, endpoint_credentials};
use jeden_workspace::{Level, Policy};
use tokio_util::sync::CancellationToken;

use crate::confinement;
use crate::presenting::Presenter;
use crate::run::{Run, secrets};
use crate::{Confinement, Engine, EngineError, Frontend, Operation, RunOptions, proving, routing};

pub struct Runner {
    pub(crate) engine: Engine,
    pub(crate) workspace: PathBuf,
    pub(crate) options: RunOptions,
    pub(crate) settings: Settings,
    pub(crate) warnings: Vec<String>,
    /// `None` when no stage will ask a model.
    pub(crate) client: Option<Client>,
    ceiling: Level,
    model: String,
    review_model: String,
}

impl Runner {
    pub(crate) fn new(engine: Engine, workspace: PathBuf, mut options: RunOptions) -> Result<Self, EngineError> {
        let config = if options.only_proves { engine.user_sources() } else { engine.sources(&workspace) }.load()?;
        let (settings, warnings) = (config.settings, config.warnings);
        options.grants.write |= settings.tools.approval_mode != ApprovalMode::AlwaysAsk;
        options.grants.command |= settings.tools.approval_mode == ApprovalMode::Yolo;
        if !options.only_proves {
            engine.extension_sources(&settings, options.grants.command).check(&workspace)?;
        }

        let policy = routing::policy(&settings, &options)?;
        let (client, model) = match options.without_model {
            true => (None, String::new()),
            false => (
                Some(Client::new(routing::endpoint(&engine, &settings)?, policy)),
                routing::model(options.model.as_ref(), &settings)?,
            ),
        };
        let review_model = options.review_model.clone().or_else(|| settings.review_model.clone());
        let review_model = review_model.unwrap_or_else(|| model.clone());

        if let Some(client) = client.as_ref().filter(|_| options.limits.max_cost.is_some()) {
            routing::require_prices(client, [&model, &review_model])?;
        }
        let ceiling = confinement::ceiling(engine.environment())?;
        let runner = Self { engine, workspace, options, settings, warnings, client, ceiling, model, review_model };
        confinement::vet(
            runner.sandbox_policy(Vec::new()),
            runner.options.confinement.required || runner.settings.sandbox.require,
        )?;
        Ok(runner)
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
        proving::refuse_if_only_proved(session, "continued")?;
        if let Some(request) = operation.request() {
            request.validate(&self.options.grants)?;
        }
        let _lease = session.lease()?;
        self.engine.finish_pending(session)?;
        let shown = self.settings.communication.effective();
        let frontend = &Presenter::new(frontend, shown);
        let mut summary = Run::new(self, session, &operation, frontend, cancel)?.perform(operation)?;
        summary.completion.text = shown.present(&summary.completion.text);
        Ok(summary)
    }

    /// For text that leaves the session, such as a report.
    pub fn redactor(&self) -> Redactor {
        secrets::current(&self.settings.secrets, &self.engine, &self.workspace)
    }

    pub(crate) fn client(&self) -> Result<&Client, EngineError> {
        self.client
            .as_ref()
            .ok_or_else(|| EngineError::Usage("this work needs a model; run it without --executor".into()))
    }

    pub(crate) fn model(&self, stage: Stage) -> &str {
        if stage == Stage::Review { &self.review_model } else { &self.model }
    }

    pub(crate) fn sandbox_policy(&self, masked: Vec<PathBuf>) -> Policy {
        let policy = sandbox_policy(&self.engine, &self.workspace, &self.settings, &self.options.confinement, masked);
        Policy { ceiling: self.ceiling, ..policy }
    }
}

pub(crate) fn sandbox_policy(
    engine: &Engine,
    workspace: &Path,
    settings: &Settings,
    ordered: &Confinement,
    masked: Vec<PathBuf>,
) -> Policy {
    let configured = &settings.sandbox;
    let mut policy = Policy::new(workspace);
    policy.masked = masked;
    policy.read_only.push(engine.home().to_owned());
    policy.writable.extend(configured.writable.iter().chain(&ordered.writable).cloned());
    policy.network = configured.network && !ordered.no_network;
    policy.limits = confinement::limits(configured);
    let credentials = endpoint_credentials(engine.environment());
    let inherited = engine.environment().iter().filter(|(name, _)| !credentials.contains(&name.as_str()));
    policy.environment = inherited.map(|(name, value)| (name.into(), value.into())).collect();
    policy
}
