//! Where tools and their extensions come from.

use std::path::Path;

use jeden_config::Settings;
use jeden_ledger::Session;
use jeden_secrets::Redactor;
use jeden_tools::{ExtensionSources, Registry, SessionFacts, Setup};
use jeden_workspace::Sandbox;
use jeden_workspace::jail::Jail;
use tokio_util::sync::CancellationToken;

use crate::runner::sandbox_policy;
use crate::{Confinement, Engine, EngineError, Runner};

impl Engine {
    /// A workspace's tools and hooks, to be looked at. It needs no endpoint and no session.
    pub fn tools(&self, workspace: &Path, trust: bool, cancel: &CancellationToken) -> Result<Registry, EngineError> {
        let settings = self.sources(workspace).load()?.settings;
        let policy = sandbox_policy(self, workspace, &settings, &Confinement::default(), self.record_paths());
        let jail = Jail::new(workspace, &policy.masked).map_err(EngineError::machine)?;
        let setup = Setup::new(jail, Sandbox::new(policy), Redactor::default());
        Ok(Registry::load(setup, &self.extension_sources(&settings, trust), cancel)?)
    }

    pub fn describe_hooks(&self, workspace: &Path) -> Result<String, EngineError> {
        let settings = self.sources(workspace).load()?.settings;
        Ok(self.extension_sources(&settings, true).describe_hooks(workspace)?)
    }

    pub(crate) fn extension_sources(&self, settings: &Settings, trust_workspace: bool) -> ExtensionSources {
        ExtensionSources {
            own_folder: Some(self.home().to_owned()),
            environment: self.environment().clone(),
            tama_registry: settings.hooks.tama_registry.as_ref().map(|path| path.to_string_lossy().into_owned()),
            trust_workspace,
            gate_unhinted_mcp: settings.tools.gate_unhinted_mcp,
            ..ExtensionSources::default()
        }
    }
}

impl Runner {
    pub(crate) fn tools(
        &self,
        setup: Setup,
        session: &Session,
        cancel: &CancellationToken,
    ) -> Result<Registry, EngineError> {
        let setup = setup.with_parser(self.engine.parser.clone());
        if self.options.only_proves {
            return Ok(Registry::load(setup, &ExtensionSources::default(), cancel)?);
        }
        let (id, transcript, pins) = (session.id().to_owned(), session.transcript_path(), session.extensions_path());
        let mut sources = self.engine.extension_sources(&self.settings, self.options.grants.command);
        sources.servers.clone_from(&self.options.servers);
        sources.session = Some(SessionFacts { id, transcript, pins });
        Ok(Registry::load(setup, &sources, cancel)?)
    }
}
