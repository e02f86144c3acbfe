//! The MCP servers that an editor offers for a session.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agent_client_protocol_schema::v1::McpServer;
use jeden_tools::McpTransport;

/// Those that can be used, and a warning for each of the others.
pub fn by_name(offered: &[McpServer]) -> (BTreeMap<String, McpTransport>, Vec<String>) {
    let mut warnings = Vec::new();
    let usable = offered.iter().filter_map(|server| named_transport(server).map_err(|why| warnings.push(why)).ok());
    (usable.collect(), warnings)
}

fn named_transport(server: &McpServer) -> Result<(String, McpTransport), String> {
    match server.clone() {
        McpServer::Stdio(server) => {
            let command = server.command.to_string_lossy().into_owned();
            let env = server.env.into_iter().map(|variable| (variable.name, variable.value)).collect();
            Ok((server.name, McpTransport::Stdio { command, args: server.args, env, cwd: PathBuf::new() }))
        }
        McpServer::Http(server) => {
            let headers = server.headers.into_iter().map(|header| (header.name, header.value)).collect();
            Ok((server.name, McpTransport::Http { url: server.url, headers }))
        }
        McpServer::Sse(server) => Err(unsupported(&format!("the MCP server `{}`", server.name))),
        _ => Err(unsupported("an MCP server")),
    }
}

fn unsupported(server: &str) -> String {
    format!("{server} is left out, because it uses neither stdio nor streamable HTTP")
}
