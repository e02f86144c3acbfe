//! The MCP servers that an editor offers for a session.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agent_client_protocol_schema::v1::McpServer;
use jeden_home::OperationError;
use jeden_tools::McpTransport;

pub fn by_name(offered: &[McpServer]) -> Result<BTreeMap<String, McpTransport>, OperationError> {
    offered.iter().map(named_transport).collect()
}

fn named_transport(server: &McpServer) -> Result<(String, McpTransport), OperationError> {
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

fn unsupported(server: &str) -> OperationError {
    OperationError::Usage(format!("{server} uses neither stdio nor streamable HTTP; turn it off in the editor"))
}
