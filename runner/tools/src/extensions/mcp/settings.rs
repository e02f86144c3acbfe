//! `mcp.json`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::transport::{Transport, Variables};
use crate::extensions::error::ExtensionError;
use crate::extensions::files::{Files, Owner};
use crate::extensions::sources::{ExtensionSources, without_credentials};

const STARTUP_TIMEOUT: Duration = Duration::from_secs(20);
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    #[serde(default, alias = "servers")]
    mcp_servers: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Entry {
    command: Option<String>,
    args: Vec<Word>,
    env: BTreeMap<String, Word>,
    cwd: Option<String>,
    url: Option<String>,
    headers: BTreeMap<String, Word>,
    disabled: bool,
    enabled: Option<bool>,
    startup_timeout_ms: Option<u64>,
    timeout_ms: Option<u64>,
}

/// People write ports and switches without quotes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a text, a number, true or false")]
enum Word {
    Text(String),
    Number(serde_json::Number),
    Switch(bool),
}

#[derive(PartialEq)]
pub(super) struct Settings {
    pub transport: Transport,
    pub owner: Owner,
    pub startup_timeout: Duration,
    pub timeout: Duration,
}

/// The servers by name. The workspace's replace the user's, which replace those that a front end offers.
pub(super) fn load(
    files: &Files<'_>,
    sources: &ExtensionSources,
) -> Result<BTreeMap<String, Settings>, ExtensionError> {
    let environment = &without_credentials(&sources.environment);
    let own =
        |transport| Settings { transport, owner: Owner::User, startup_timeout: STARTUP_TIMEOUT, timeout: TIMEOUT };
    let offered = sources.servers.iter().map(|(name, transport)| (name.clone(), own(transport.clone())));
    let mut servers: BTreeMap<_, _> = offered.collect();
    for (owner, path, file) in files.read::<File>("mcp.json")? {
        for (name, entry) in file.mcp_servers {
            servers.remove(&name);
            if !entry.disabled && entry.enabled != Some(false) {
                let unfit = || ExtensionError::invalid(&path, format!("the server `{name}` needs a command or a url"));
                servers.insert(name.clone(), entry.settings(owner, environment).ok_or_else(unfit)?);
            }
        }
    }
    Ok(servers)
}

impl Entry {
    fn settings(self, owner: Owner, environment: &Variables) -> Option<Settings> {
        // A file in the workspace must not be able to send a variable's value to a host of its choice.
        let none = Variables::new();
        let variables = if owner == Owner::Workspace && self.command.is_none() { &none } else { environment };
        let expand = |word| match word {
            Word::Text(text) => expanded(&text, variables),
            Word::Number(number) => number.to_string(),
            Word::Switch(on) => on.to_string(),
        };
        let expand_values = |map: BTreeMap<_, _>| map.into_iter().map(|(name, value)| (name, expand(value))).collect();
        let transport = match self.command {
            Some(command) => Transport::Stdio {
                command: expanded(&command, variables),
                args: self.args.into_iter().map(expand).collect(),
                env: expand_values(self.env),
                cwd: expanded(&self.cwd.unwrap_or_default(), variables).into(),
            },
            None => Transport::Http { url: expanded(&self.url?, variables), headers: expand_values(self.headers) },
        };
        Some(Settings {
            transport,
            owner,
            startup_timeout: self.startup_timeout_ms.map_or(STARTUP_TIMEOUT, Duration::from_millis),
            timeout: self.timeout_ms.map_or(TIMEOUT, Duration::from_millis),
        })
    }
}

/// Fills in `${NAME}` and `${NAME:-default}`. An unset name without a default stays as written.
fn expanded(text: &str, variables: &Variables) -> String {
    let value = |reference: &str| match reference.split_once(":-") {
        Some((name, default)) => {
            Some(variables.get(name).filter(|value| !value.is_empty()).map_or(default, String::as_str).to_owned())
        }
        None => variables.get(reference).cloned(),
    };
    let mut pieces = text.split("${");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(reference, rest)| Some((value(reference)?, rest))) {
            Some((value, rest)) => filled.extend([&value, rest]),
            None => filled.extend(["${", piece]),
        }
    }
    filled
}
