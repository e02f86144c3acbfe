//! What the Cost tab is told.

use std::collections::BTreeMap;

use jeden_ledger::usage::{Statement, UsageTotals};
use serde::Serialize;

use super::site::{Result, Site};

const QUARTER_HOUR: i64 = 900;

#[derive(Serialize)]
pub struct Spending {
    statement: Statement,
    totals: UsageTotals,
    /// By the quarter hour's start in Unix seconds.
    quarters: BTreeMap<i64, Spent>,
}

#[derive(Default, Serialize)]
struct Spent {
    cost: f64,
    tokens: u64,
}

impl Spending {
    /// `since` is what `jeden stats --since` takes.
    pub fn of(site: &Site, since: Option<&str>) -> Result<Self> {
        let mut quarters = BTreeMap::<i64, Spent>::new();
        let totals =
            site.home.sessions().spending(&site.workspace, since.map(str::parse).transpose()?, |at, spend| {
                let spent = quarters.entry(at.as_second() / QUARTER_HOUR * QUARTER_HOUR).or_default();
                spent.cost += spend.cost.map_or(0.0, |cost| cost.total);
                spent.tokens = spent.tokens.saturating_add(spend.tokens.total());
            })?;
        Ok(Self { statement: Statement::of(&totals), totals, quarters })
    }
}
