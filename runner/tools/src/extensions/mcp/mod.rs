//! MCP servers. Each starts when it is first needed and is gone when the registry is, unless it is kept.

mod connection;
mod content;
mod hints;
mod kept;
mod settings;
mod tools;
mod transport;

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use self::connection::Server;
use self::hints::Hint;
pub use self::kept::KeptServers;
pub(super) use self::tools::generic_tools;
pub(crate) use self::tools::{native, tools_of};
pub use self::transport::Transport as McpTransport;
use super::error::ExtensionError;
use super::files::Files;
use super::sources::ExtensionSources;
use crate::error::{Result, refused};
use crate::setup::Setup;

pub(crate) struct Servers {
    by_name: BTreeMap<String, Arc<Server>>,
    gates_unhinted_tools: bool,
}

/// The tools of one server that do not say whether they write.
#[derive(Debug)]
pub struct UnhintedTools {
    pub server: String,
    /// The error says why the server could not be asked.
    pub tools: Result<Vec<String>, String>,
}

impl Servers {
    pub(super) fn load(files: &Files<'_>, sources: &ExtensionSources) -> Result<Self, ExtensionError> {
        let servers = settings::load(files, sources)?.into_iter();
        let by_name = servers.map(|(name, settings)| (name.clone(), Arc::new(Server::new(name, settings)))).collect();
        Ok(Self { by_name, gates_unhinted_tools: sources.gate_unhinted_mcp })
    }

    /// Goes on with those that an earlier invocation has left running, and leaves these for the next.
    pub fn keep_in(&mut self, kept: &KeptServers, setup: &Setup) {
        kept.exchange(&mut self.by_name, setup.sandbox.policy());
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Starts every server.
    pub fn unhinted_tools(&self, setup: &Setup, cancel: &CancellationToken) -> Vec<UnhintedTools> {
        let names_in = |tools: Arc<[rmcp::model::Tool]>| {
            tools.iter().filter(|tool| Hint::of(tool) == Hint::None).map(|tool| tool.name.to_string()).collect()
        };
        let survey = |server: &Arc<Server>| UnhintedTools {
            server: server.name.clone(),
            tools: server.tools(setup, cancel).map(names_in).map_err(|error| error.to_string()),
        };
        self.by_name.values().map(survey).collect()
    }

    fn get(&self, name: &str) -> Result<&Arc<Server>> {
        let known = || self.names().collect::<Vec<_>>().join(", ");
        self.by_name
            .get(name)
            .ok_or_else(|| refused(format!("there is no MCP server `{name}`. Use one of: {}", known())))
    }
}
