//! MCP servers. Each starts when it is first needed and is gone when the registry is.

mod connection;
mod content;
mod hints;
mod settings;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::connection::Server;
use self::hints::Hint;
pub use self::settings::Transport as McpTransport;
use self::tools::NativeTool;
use super::{ExtensionError, ExtensionSources, Files};
use crate::context::Context;
use crate::error::{Result, refused};
use crate::tool::Callable;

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

    /// The tools that work with any server, if there is one.
    pub(super) fn generic_tools(&self) -> Vec<Arc<dyn Callable>> {
        if self.by_name.is_empty() { Vec::new() } else { tools::generic() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// The tool that `mcp__SERVER__TOOL` names. Its server is not asked yet whether it has one.
    pub fn native(&self, name: &str) -> Option<Arc<dyn Callable>> {
        let rest = name.strip_prefix("mcp__")?;
        let split =
            |(id, server): (&String, &Arc<Server>)| Some((server.clone(), rest.strip_prefix(id)?.strip_prefix("__")?));
        let (server, tool) = self.by_name.iter().rev().find_map(split)?;
        Some(Arc::new(NativeTool::new(server, tool, None)))
    }

    /// Starts a server and asks for its tools.
    pub fn tools_of(&self, name: &str, cx: &Context<'_>) -> Result<Vec<Arc<dyn Callable>>> {
        let server = self.get(name)?;
        let native = |tool: &rmcp::model::Tool| Arc::new(NativeTool::new(server.clone(), &tool.name, Some(tool))) as _;
        Ok(server.tools(cx)?.iter().map(native).collect())
    }

    /// Starts every server.
    pub fn unhinted_tools(&self, cx: &Context<'_>) -> Vec<UnhintedTools> {
        let names_in = |tools: Arc<[rmcp::model::Tool]>| {
            tools.iter().filter(|tool| Hint::of(tool) == Hint::None).map(|tool| tool.name.to_string()).collect()
        };
        let survey = |server: &Arc<Server>| UnhintedTools {
            server: server.name.clone(),
            tools: server.tools(cx).map(names_in).map_err(|error| error.to_string()),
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
