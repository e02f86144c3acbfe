//! What the Settings tab is told.

use std::collections::BTreeMap;

use jeden_config::Origin;
use jeden_home::settings::{CommunicationReport, ContractsReport};
use serde::Serialize;

use super::site::{Result, Site};

const KEYS: [&str; 7] = [
    "communication.mode",
    "communication.toolCalls",
    "communication.toolResults",
    "communication.reasoning",
    "communication.code",
    "contracts.communication",
    "contracts.functionality",
];

#[derive(Serialize)]
pub struct SettingsReport {
    fields: BTreeMap<&'static str, Field>,
    contracts: ContractsReport,
    communication: CommunicationReport,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    /// What the user's own files say, which is what the page edits. A contract that they lack is empty.
    own: String,
    in_force: String,
    origin: String,
    /// The project or a variable wins over the user's own.
    is_overridden: bool,
}

impl SettingsReport {
    pub fn of(Site { home, workspace, .. }: &Site) -> Result<Self> {
        let sources = home.sources(workspace);
        let (config, mut fields) = (sources.load()?, BTreeMap::new());
        for key in KEYS {
            let (own, entry) = (sources.user_entry(key)?, config.get(key)?);
            let field = Field {
                own: if own.origin == Origin::Default && key.starts_with("contracts.") {
                    String::new()
                } else {
                    own.text()
                },
                in_force: entry.text(),
                origin: entry.origin.to_string(),
                is_overridden: matches!(entry.origin, Origin::Project(_) | Origin::Environment(_)),
            };
            fields.insert(key, field);
        }
        Ok(Self { fields, contracts: home.contracts(workspace)?, communication: home.communication(workspace)? })
    }
}
