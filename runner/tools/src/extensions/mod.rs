//! What users add: hooks, MCP servers and custom tools, from their home folder and from the workspace.

mod custom;
mod error;
mod files;
pub mod hooks;
pub mod mcp;
mod pins;
mod sources;

use std::path::Path;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

pub use self::error::ExtensionError;
use self::files::Files;
use self::hooks::Hooks;
use self::mcp::Servers;
pub use self::mcp::{KeptServers, McpTransport, UnhintedTools};
use self::pins::Pins;
pub(crate) use self::sources::without_credentials;
pub use self::sources::{ExtensionSources, SessionFacts};
use crate::setup::Setup;
use crate::tool::Callable;

pub(crate) struct Extensions {
    pub hooks: Hooks,
    pub servers: Servers,
    pub tools: Vec<Arc<dyn Callable>>,
    /// What was left out, and why.
    pub warnings: Vec<String>,
    pins: Option<Pins>,
}

impl ExtensionSources {
    /// Finds the faults in the hook and server files without starting anything.
    pub fn check(&self, workspace: &Path) -> Result<(), ExtensionError> {
        Extensions::read(self, workspace).map(drop)
    }

    /// The names of the MCP servers. None is started.
    pub fn server_names(&self, workspace: &Path) -> Result<Vec<String>, ExtensionError> {
        Ok(Extensions::read(self, workspace)?.servers.names().map(str::to_owned).collect())
    }

    /// Lists the hooks, and runs none.
    pub fn describe_hooks(&self, workspace: &Path) -> Result<String, ExtensionError> {
        Ok(Extensions::read(self, workspace)?.hooks.listing())
    }
}

impl Extensions {
    pub fn load(sources: &ExtensionSources, setup: &Setup, cancel: &CancellationToken) -> Result<Self, ExtensionError> {
        let mut loaded = Self::read(sources, setup.jail.root())?;
        let files = Files::new(sources, loaded.pins.as_ref());
        loaded.tools.extend(custom::load(&files, setup, cancel, &mut loaded.warnings));
        Ok(loaded)
    }

    fn read(sources: &ExtensionSources, workspace: &Path) -> Result<Self, ExtensionError> {
        let own = sources.own_folder.as_deref();
        let theirs = workspace.join(".jeden");
        let mut warnings = Vec::new();
        // In the home folder itself, the workspace's files are the user's own.
        let at_home = own.and_then(|own| own.canonicalize().ok()).is_some_and(|own| own == theirs);
        let record = sources.session.as_ref().map(|session| session.pins.clone());
        let pins = (!at_home).then(|| Pins::open(theirs, record, &mut warnings)).transpose()?;
        if let Some(names) = pins.as_ref().and_then(Pins::names).filter(|_| !sources.trust_workspace) {
            warnings.push(format!("this workspace's extensions start only under --allow-command; skipped: {names}"));
        }
        let files = Files::new(sources, pins.as_ref());
        let hooks = Hooks::load(&files, sources, workspace, &mut warnings)?;
        let servers = Servers::load(&files, sources)?;
        Ok(Self { hooks, tools: mcp::generic_tools(&servers), servers, warnings, pins })
    }
}
