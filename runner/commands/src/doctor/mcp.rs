//! What `doctor` says of the MCP servers: whether they start, and which of their tools run without a grant.

use std::path::Path;

use jeden_config::Settings;
use jeden_home::{Home, OperationError};
use jeden_tools::UnhintedTools;
use tokio_util::sync::CancellationToken;

use super::diagnosis::Diagnosis;

const NAME: &str = "mcp";
const MOST_NAMES: usize = 8;
const GATE_THEM: &str = "`jeden config set tools.gateUnhintedMcp true` makes such tools need --allow-write";

/// `None` without a server. The user's servers are started; a workspace's own need a grant, which `doctor` lacks.
pub(crate) fn diagnose_mcp(home: &Home, workspace: &Path, settings: &Settings) -> Option<Diagnosis> {
    let (asked, unasked) = match survey_servers(home, workspace, settings) {
        Ok((asked, unasked)) if asked.is_empty() && unasked.is_empty() => return None,
        Ok(survey) => survey,
        Err(error) => return Some(Diagnosis::warning(NAME, error, "Correct that file")),
    };
    let mut lines: Vec<_> = asked.iter().map(describe).collect();
    lines.extend(unasked.iter().map(|name| format!("`{name}` is the workspace's own, so it was not started")));

    let may_be_unhinted = !unasked.is_empty() || asked.iter().any(|server| server.tools != Ok(Vec::new()));
    let is_gated = settings.tools.gate_unhinted_mcp;
    lines.extend(may_be_unhinted.then(|| match is_gated {
        true => "a tool with no hints needs --allow-write".to_owned(),
        false => "a tool with no hints runs without a grant, though MCP's default is \"not read-only\"".to_owned(),
    }));
    let detail = lines.join("\n");
    Some(if may_be_unhinted && !is_gated {
        Diagnosis::warning(NAME, detail, GATE_THEM)
    } else if asked.iter().any(|server| server.tools.is_err()) {
        Diagnosis::warning(NAME, detail, "Correct its entry in mcp.json")
    } else {
        Diagnosis::ok(NAME, detail)
    })
}

/// What the servers that were started said, and the names of the others.
fn survey_servers(
    home: &Home,
    workspace: &Path,
    settings: &Settings,
) -> Result<(Vec<UnhintedTools>, Vec<String>), OperationError> {
    let mut names = home.extension_sources(settings, true).server_names(workspace)?;
    if names.is_empty() {
        return Ok(Default::default());
    }
    let cancel = CancellationToken::new();
    let asked = home.tools(workspace, false, &cancel)?.unhinted_mcp_tools(&cancel);
    names.retain(|name| asked.iter().all(|server| server.server != *name));
    Ok((asked, names))
}

fn describe(UnhintedTools { server, tools }: &UnhintedTools) -> String {
    match tools {
        Err(why) => why.trim_start_matches("Failed: ").to_owned(),
        Ok(names) if names.is_empty() => format!("`{server}` says of each tool whether it writes"),
        Ok(names) if names.len() <= MOST_NAMES => format!("`{server}` gives no hints for {}", names.join(", ")),
        Ok(names) => format!("`{server}` gives no hints for {} of its tools", names.len()),
    }
}
