//! What the page is told.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use jeden_config::ApprovalMode;
use jeden_contracts::completion::Summary;
use jeden_contracts::job::RunOptions;
use jeden_contracts::view::SummaryView;
use jeden_home::Home;
use jeden_home::settings::{CommunicationReport, ContractsReport};
use jeden_ledger::browse::{Found, Item, Kind, Listed};
use jeden_ledger::usage::UsageTotals;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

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
    pub fn of(home: &Home, workspace: &Path, options: &RunOptions) -> Result<Self> {
        let mode = home.sources(workspace).load().unwrap_or_default().settings.tools.approval_mode;
        let grants = [
            ("change files", options.grants.write || mode != ApprovalMode::AlwaysAsk),
            ("run commands", options.grants.command || mode == ApprovalMode::Yolo),
        ];
        Ok(Self {
            workspace: workspace.file_name().unwrap_or_default().to_string_lossy().into(),
            grants: grants.into_iter().filter_map(|(name, is_given)| is_given.then_some(name)).collect(),
            found: home.sessions().list(Some(workspace))?,
        })
    }
}

#[derive(Serialize)]
pub struct Detail {
    summary: Summary,
    /// The [`SummaryView`] of that.
    view: Box<RawValue>,
    activity: Vec<Item>,
    length: u64,
}

impl Detail {
    pub fn unless_known(home: &Home, id: &str, known_length: Option<u64>) -> Result<Option<Self>> {
        let length = fs::metadata(home.sessions().path().join(id).join("transcript.jsonl"))?.len();
        if known_length == Some(length) {
            return Ok(None);
        }
        let mut session = home.sessions().open(id)?;
        let mut activity = session.history(|kind| !matches!(kind, Kind::Internal | Kind::ToolResult))?;
        activity.drain(..activity.len().saturating_sub(ACTIVITY_ITEMS));
        activity.iter_mut().for_each(|item| item.text.truncate(item.text.floor_char_boundary(ACTIVITY_CHARS)));
        let summary = jeden_changes::vouching::present_summary(home, &mut session)?;
        Ok(Some(Self { view: to_raw_value(&SummaryView::of(&summary))?, summary, activity, length }))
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
    pub fn of(home: &Home, workspace: &Path) -> Result<Self> {
        let mut quarters = BTreeMap::<i64, Spent>::new();
        let totals = home.sessions().spending(workspace, |at, spend| {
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
    pub fn of(home: &Home, workspace: &Path) -> Result<Self> {
        Ok(Self { contracts: home.contracts(workspace)?, communication: home.communication(workspace)? })
    }
}
