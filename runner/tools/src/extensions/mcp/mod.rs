//! MCP servers. Each starts when it is first needed and is gone when the registry is.

mod connection;
mod content;
mod settings;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::connection::Server;
pub use self::settings::Transport as McpTransport;
use self::tools::NativeTool;
use super::{ExtensionError, ExtensionSources, Files};
use crate::context::Context;
use crate::error::{Result, refused};
use crate::tool::Callable;

pub(crate) struct Servers(BTreeMap<String, Arc<Server>>);

impl Servers {
    pub(super) fn load(files: &Files<'_>, sources: &ExtensionSources) -> Result<Self, ExtensionError> {
        let servers = settings::load(files, sources)?.into_iter();
        Ok(Self(servers.map(|(name, settings)| (name.clone(), Arc::new(Server::new(name, settings)))).collect()))
    }

    /// The tools that work with any server, if there is one.
    pub(super) fn generic_tools(&self) -> Vec<Arc<dyn Callable>> {
        if self.0.is_empty() { Vec::new() } else { tools::generic() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The tool that `mcp__SERVER__TOOL` names. Its server is not asked yet whether it has one.
    pub fn native(&self, name: &str) -> Option<Arc<dyn Callable>> {
        let rest = name.strip_prefix("mcp__")?;
        let split =
            |(id, server): (&String, &Arc<Server>)| Some((server.clone(), rest.strip_prefix(id)?.strip_prefix("__")?));
        let (server, tool) = self.0.iter().rev().find_map(split)?;
        Some(Arc::new(NativeTool::new(server, tool, None)))
    }

    /// Starts a server and asks for its tools.
    pub fn tools_of(&self, name: &str, cx: &Context<'_>) -> Result<Vec<Arc<dyn Callable>>> {
        let server = self.get(name)?;
        let native = |tool: &rmcp::model::Tool| Arc::new(NativeTool::new(server.clone(), &tool.name, Some(tool))) as _;
        Ok(server.tools(cx)?.iter().map(native).collect())
    }

    fn get(&self, name: &str) -> Result<&Arc<Server>> {
        let known = || self.names().collect::<Vec<_>>().join(", ");
        self.0.get(name).ok_or_else(|| refused(format!("there is no MCP server `{name}`. Use one of: {}", known())))
    }
}
