//! Where tools and their extensions come from.

use std::path::Path;

use jeden_config::Settings;
use jeden_contracts::job::Confinement;
use jeden_secrets::Redactor;
use jeden_tools::{ExtensionSources, Registry, Setup};
use jeden_workspace::Sandbox;
use jeden_workspace::jail::Jail;
use tokio_util::sync::CancellationToken;

use crate::error::OperationError;
use crate::home::Home;
use crate::sandbox;

impl Home {
    /// A workspace's tools and hooks, to be looked at. It needs no endpoint and no session.
    pub fn tools(&self, workspace: &Path, trust: bool, cancel: &CancellationToken) -> Result<Registry, OperationError> {
        let settings = self.sources(workspace).load()?.settings;
        let policy = sandbox::policy(self, workspace, &settings.sandbox, &Confinement::default(), self.record_paths());
        let jail = Jail::new(workspace, &policy.masked).map_err(OperationError::machine)?;
        let setup = Setup::new(jail, Sandbox::new(policy), Redactor::default());
        Ok(Registry::load(setup, &self.extension_sources(&settings, trust), cancel)?)
    }

    pub fn describe_hooks(&self, workspace: &Path) -> Result<String, OperationError> {
        let settings = self.sources(workspace).load()?.settings;
        Ok(self.extension_sources(&settings, true).describe_hooks(workspace)?)
    }

    pub fn extension_sources(&self, settings: &Settings, trust_workspace: bool) -> ExtensionSources {
        ExtensionSources {
            own_folder: Some(self.folder().to_owned()),
            environment: self.environment().clone(),
            tama_registry: settings.hooks.tama_registry.as_ref().map(|path| path.to_string_lossy().into_owned()),
            trust_workspace,
            servers: self.servers.clone(),
            gate_unhinted_mcp: settings.tools.gate_unhinted_mcp,
            ..ExtensionSources::default()
        }
    }
}
