//! What users add: hooks, MCP servers and custom tools, from their home folder and from the workspace.

mod custom;
pub mod hooks;
mod mcp;
mod pins;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeden_secrets::endpoint_credentials;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use self::hooks::Hooks;
use self::mcp::Servers;
pub use self::mcp::{McpTransport, UnhintedTools};
use self::pins::Pins;
use crate::registry::Setup;
use crate::tool::Callable;

/// Where extensions come from.
#[derive(Debug, Clone, Default)]
pub struct ExtensionSources {
    /// The user's `.jeden` folder.
    pub own_folder: Option<PathBuf>,
    pub environment: BTreeMap<String, String>,
    /// The setting `hooks.tamaRegistry`.
    pub tama_registry: Option<String>,
    /// The MCP servers that a front end offers, by name.
    pub servers: BTreeMap<String, McpTransport>,
    /// Whether the workspace's own extensions may start, which takes `--allow-command`.
    pub trust_workspace: bool,
    /// The setting `tools.gateUnhintedMcp`.
    pub gate_unhinted_mcp: bool,
    pub session: Option<SessionFacts>,
}

#[derive(Debug, Clone)]
pub struct SessionFacts {
    pub id: String,
    pub transcript: PathBuf,
    /// The file in which the session remembers which of the workspace's extensions are the operator's.
    pub pins: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum ExtensionError {
    #[error(transparent)]
    Unreadable(#[from] jeden_config::Error),
    #[error("{path}: {fault}")]
    Invalid { path: PathBuf, fault: String },
}

impl ExtensionError {
    fn invalid(path: &Path, fault: impl ToString) -> Self {
        Self::Invalid { path: path.to_owned(), fault: fault.to_string() }
    }
}

/// Whose an extension is. The workspace's run in the sandbox, like any command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    User,
    Workspace,
}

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
        Ok(Self { hooks, tools: servers.generic_tools(), servers, warnings, pins })
    }
}

/// The two `.jeden` folders.
struct Files<'a> {
    own: Option<&'a Path>,
    theirs: Option<&'a Pins>,
}

impl<'a> Files<'a> {
    fn new(sources: &'a ExtensionSources, pins: Option<&'a Pins>) -> Self {
        Self { own: sources.own_folder.as_deref(), theirs: pins.filter(|_| sources.trust_workspace) }
    }

    /// The user's file of that name, then the workspace's.
    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<(Owner, PathBuf, T)>, ExtensionError> {
        let mut found = Vec::new();
        if let Some(path) = self.own.map(|own| own.join(name)) {
            found.extend(jeden_config::read_json(&path)?.map(|content| (Owner::User, path, content)));
        }
        if let Some((path, text)) = self.theirs.and_then(|pins| pins.get(name)) {
            found.extend(jeden_config::parse_json(&path, text)?.map(|content| (Owner::Workspace, path, content)));
        }
        Ok(found)
    }
}

/// The user's environment, as their own extensions get it.
pub(crate) fn without_credentials(environment: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let credentials = endpoint_credentials(environment);
    let mut environment = environment.clone();
    environment.retain(|name, _| !credentials.contains(&name.as_str()));
    environment
}
