//! The tools through which a model uses MCP servers.

use std::sync::Arc;

use jeden_contracts::tool::ToolOutcome;
use rmcp::model::{CallToolRequestParams, GetPromptRequestParams, ReadResourceRequestParams};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::connection::Server;
use super::hints::Hint;
use super::{Servers, content};
use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::gate;
use crate::grants::{Need, require};
use crate::outcome::said;
use crate::schema::Manual;
use crate::tool::{Callable, Effect, Tool, builtin};

/// The tools that work with any server, if there is one.
pub(crate) fn generic_tools(servers: &Servers) -> Vec<Arc<dyn Callable>> {
    if servers.by_name.is_empty() {
        return Vec::new();
    }
    vec![
        builtin::<ListTools>(),
        builtin::<CallTool>(),
        builtin::<ListResources>(),
        builtin::<ReadResource>(),
        builtin::<ListPrompts>(),
        builtin::<GetPrompt>(),
    ]
}

/// The tool that `mcp__SERVER__TOOL` names. Its server is not asked yet whether it has one.
pub(crate) fn native(servers: &Servers, name: &str) -> Option<Arc<dyn Callable>> {
    let rest = name.strip_prefix("mcp__")?;
    let split =
        |(id, server): (&String, &Arc<Server>)| Some((server.clone(), rest.strip_prefix(id)?.strip_prefix("__")?));
    let (server, tool) = servers.by_name.iter().rev().find_map(split)?;
    Some(Arc::new(NativeTool::new(server, tool, None)))
}

/// Starts a server and asks for its tools.
pub(crate) fn tools_of(name: &str, cx: &Context<'_>) -> Result<Vec<Arc<dyn Callable>>> {
    let server = cx.servers.get(name)?;
    let native = |tool: &rmcp::model::Tool| Arc::new(NativeTool::new(server.clone(), &tool.name, Some(tool))) as _;
    Ok(server.tools(cx.setup, cx.cancel)?.iter().map(native).collect())
}

/// Lists the tools of an MCP server, or of every one
#[derive(Deserialize, JsonSchema)]
struct ListTools {
    server: Option<String>,
}

impl Tool for ListTools {
    const NAME: &str = "mcp_list_tools";
    const EFFECT: Effect = Effect::Extension;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        each_server(self.server, cx, |server| {
            let line = |tool: &rmcp::model::Tool| {
                let (name, manual) = (format!("mcp__{}__{}", server.name, tool.name), manual(tool));
                format!("{}: {}", manual.signature(&name), manual.summary())
            };
            Ok(server.fresh_tools(cx.setup, cx.cancel)?.iter().map(line).collect())
        })
    }
}

/// Calls a tool of an MCP server
#[derive(Deserialize, JsonSchema)]
struct CallTool {
    server: String,
    tool: String,
    args: Option<Map<String, Value>>,
}

impl Tool for CallTool {
    const NAME: &str = "mcp_call_tool";
    const EFFECT: Effect = Effect::Extension;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let tool = NativeTool::new(cx.servers.get(&self.server)?.clone(), &self.tool, None);
        // Through the gate again, so that a guard on the native name holds here too.
        gate::pass(&tool, self.args.unwrap_or_default().into(), cx)
    }
}

/// Lists the resources of an MCP server, or of every one
#[derive(Deserialize, JsonSchema)]
struct ListResources {
    server: Option<String>,
}

impl Tool for ListResources {
    const NAME: &str = "mcp_list_resources";
    const EFFECT: Effect = Effect::Extension;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        each_server(self.server, cx, |server| {
            let (resources, templates) = server.ask(cx.setup, cx.cancel, async |client| {
                Ok((client.list_all_resources().await?, client.list_all_resource_templates().await.unwrap_or_default()))
            })?;
            Ok([json_lines(&resources)?, json_lines(&templates)?].concat())
        })
    }
}

/// Reads a resource of an MCP server
#[derive(Deserialize, JsonSchema)]
struct ReadResource {
    server: String,
    uri: String,
}

impl Tool for ReadResource {
    const NAME: &str = "mcp_read_resource";
    const EFFECT: Effect = Effect::Extension;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let request = ReadResourceRequestParams::new(self.uri);
        let server = cx.servers.get(&self.server)?;
        content::outcome(server.ask(cx.setup, cx.cancel, async |client| client.read_resource(request).await)?)
    }
}

/// Lists the prompts of an MCP server, or of every one
#[derive(Deserialize, JsonSchema)]
struct ListPrompts {
    server: Option<String>,
}

impl Tool for ListPrompts {
    const NAME: &str = "mcp_list_prompts";
    const EFFECT: Effect = Effect::Extension;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        each_server(self.server, cx, |server| {
            json_lines(&server.ask(cx.setup, cx.cancel, async |client| client.list_all_prompts().await)?)
        })
    }
}

/// Gets a prompt of an MCP server
#[derive(Deserialize, JsonSchema)]
struct GetPrompt {
    server: String,
    name: String,
    args: Option<Map<String, Value>>,
}

impl Tool for GetPrompt {
    const NAME: &str = "mcp_get_prompt";
    const EFFECT: Effect = Effect::Extension;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let request = GetPromptRequestParams::new(self.name).with_arguments(self.args.unwrap_or_default());
        let server = cx.servers.get(&self.server)?;
        content::outcome(server.ask(cx.setup, cx.cancel, async |client| client.get_prompt(request).await)?)
    }
}

/// Lists something of the named server, or else of each, where one that fails does not hide the others.
fn each_server(
    name: Option<String>,
    cx: &Context<'_>,
    list: impl Fn(&Server) -> Result<Vec<String>>,
) -> Result<ToolOutcome> {
    let section = |server: &Server| Ok(format!("{} offers {}", server.name, listed(list(server)?)));
    if let Some(name) = name.filter(|name| !name.is_empty()) {
        return section(cx.servers.get(&name)?).map(said);
    }
    let sections = cx.servers.by_name.values().map(|server| section(server).unwrap_or_else(|error| error.to_string()));
    Ok(said(sections.collect::<Vec<_>>().join("\n\n")))
}

fn listed(lines: Vec<String>) -> String {
    if lines.is_empty() { "none.".into() } else { format!("these:\n{}", lines.join("\n")) }
}

fn json_lines(items: &[impl Serialize]) -> Result<Vec<String>> {
    items.iter().map(|item| serde_json::to_string(item).map_err(failed)).collect()
}

fn manual(tool: &rmcp::model::Tool) -> Manual {
    let description = tool.description.as_deref().unwrap_or_default().trim().to_owned();
    Manual { description, schema: tool.input_schema.as_ref().clone().into() }
}

/// A server's tool under the name `mcp__SERVER__TOOL`.
struct NativeTool {
    name: String,
    tool: String,
    server: Arc<Server>,
    manual: Manual,
}

impl NativeTool {
    pub fn new(server: Arc<Server>, tool: &str, listed: Option<&rmcp::model::Tool>) -> Self {
        let unknown = || Manual { description: String::new(), schema: json!({"type": "object"}) };
        let name = format!("mcp__{}__{tool}", server.name);
        Self { name, tool: tool.to_owned(), server, manual: listed.map_or_else(unknown, manual) }
    }

    fn listed(&self, cx: &Context<'_>) -> Result<rmcp::model::Tool> {
        let find = |tools: &[rmcp::model::Tool]| tools.iter().find(|tool| tool.name == self.tool).cloned();
        if let Some(tool) = find(&self.server.tools(cx.setup, cx.cancel)?) {
            return Ok(tool);
        }
        let tools = self.server.fresh_tools(cx.setup, cx.cancel)?;
        find(&tools).ok_or_else(|| {
            let names = tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", ");
            refused(format!("the MCP server `{}` has no tool `{}`. It has: {names}", self.server.name, self.tool))
        })
    }
}

impl Callable for NativeTool {
    fn name(&self) -> &str {
        &self.name
    }

    fn effect(&self) -> Effect {
        Effect::Extension
    }

    fn manual(&self) -> &Manual {
        &self.manual
    }

    fn look_up(&self, cx: &Context<'_>) -> Result<Option<Manual>> {
        Ok(Some(manual(&self.listed(cx)?)))
    }

    fn call(&self, input: &Value, cx: &Context<'_>) -> Result<ToolOutcome> {
        let needs_a_grant = match Hint::of(&self.listed(cx)?) {
            Hint::Reads => false,
            Hint::Writes => true,
            Hint::None => cx.servers.gates_unhinted_tools,
        };
        if needs_a_grant {
            require(&Need::Write, || input.to_string(), cx)?;
        }
        let arguments = input.as_object().cloned().unwrap_or_default();
        let request = CallToolRequestParams::new(self.tool.clone()).with_arguments(arguments);
        content::outcome(self.server.ask(cx.setup, cx.cancel, async |client| client.call_tool(request).await)?)
    }
}
