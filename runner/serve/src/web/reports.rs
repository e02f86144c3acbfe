//! What the page is told.

use std::collections::BTreeMap;
use std::fs;

use jeden_config::ApprovalMode;
use jeden_contracts::completion::Summary;
use jeden_engine::{CommunicationReport, ContractsReport};
use jeden_ledger::browse::{Found, Item, Kind, Listed};
use jeden_ledger::usage::UsageTotals;
use serde::Serialize;

use super::api::{Api, Result};

const ACTIVITY_ITEMS: usize = 100;
const ACTIVITY_CHARS: usize = 2000;

#[derive(Serialize)]
pub struct Overview {
    workspace: String,
    /// What continued work may do.
    grants: Vec<&'static str>,
    #[serde(flatten)]
    found: Found<Listed>,
}

impl Overview {
    pub fn of(Api { engine, workspace, options }: &Api) -> Result<Self> {
        let mode = engine.sources(workspace).load().unwrap_or_default().settings.tools.approval_mode;
        let grants = [
            ("change files", options.grants.write || mode != ApprovalMode::AlwaysAsk),
            ("run commands", options.grants.command || mode == ApprovalMode::Yolo),
        ];
        Ok(Self {
            workspace: workspace.file_name().unwrap_or_default().to_string_lossy().into(),
            grants: grants.into_iter().filter_map(|(name, is_given)| is_given.then_some(name)).collect(),
            found: engine.sessions().list(Some(workspace))?,
        })
    }
}

#[derive(Serialize)]
pub struct Detail {
    summary: Summary,
    activity: Vec<Item>,
    length: u64,
}

impl Detail {
    pub fn unless_known(api: &Api, id: &str, known_length: Option<u64>) -> Result<Option<Self>> {
        let length = fs::metadata(api.engine.sessions().path().join(id).join("transcript.jsonl"))?.len();
        if known_length == Some(length) {
            return Ok(None);
        }
        let mut session = api.engine.sessions().open(id)?;
        let mut activity = session.history(|kind| !matches!(kind, Kind::Internal | Kind::ToolResult))?;
        activity.drain(..activity.len().saturating_sub(ACTIVITY_ITEMS));
        activity.iter_mut().for_each(|item| item.text.truncate(item.text.floor_char_boundary(ACTIVITY_CHARS)));
        Ok(Some(Self { summary: api.engine.standing(&mut session)?, activity, length }))
    }
}

#[derive(Serialize)]
pub struct Spending {
    totals: UsageTotals,
    /// By the quarter hour's start in Unix seconds, from which a page can make the hours and days of any time zone.
    quarters: BTreeMap<i64, Spent>,
}

#[derive(Default, Serialize)]
struct Spent {
    cost: f64,
    tokens: u64,
}

impl Spending {
    pub fn of(Api { engine, workspace, .. }: &Api) -> Result<Self> {
        let mut quarters = BTreeMap::<i64, Spent>::new();
        let totals = engine.sessions().spending(workspace, |at, spend| {
            let spent = quarters.entry(at.as_second() / 900 * 900).or_default();
            spent.cost += spend.cost.map_or(0.0, |cost| cost.total);
            spent.tokens = spent.tokens.saturating_add(spend.tokens.total());
        })?;
        Ok(Self { totals, quarters })
    }
}

#[derive(Serialize)]
pub struct SettingsReport {
    contracts: ContractsReport,
    communication: CommunicationReport,
}

impl SettingsReport {
    pub fn of(Api { engine, workspace, .. }: &Api) -> Result<Self> {
        Ok(Self { contracts: engine.contracts(workspace)?, communication: engine.communication(workspace)? })
    }
}
