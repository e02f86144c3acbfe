//! Calls added up.

use std::collections::BTreeMap;

use jeden_contracts::chat::{Spend, Tokens};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub calls: u64,
    #[serde(flatten)]
    pub tokens: Tokens,
    pub total_tokens: u64,
    /// US dollars, for the calls that had a price.
    pub cost: f64,
    pub unpriced_calls: u64,
}

impl Tally {
    fn add(&mut self, spend: &Spend) {
        self.calls += 1;
        self.tokens += spend.tokens;
        self.total_tokens = self.tokens.total();
        self.cost += spend.cost.map_or(0.0, |cost| cost.total);
        self.unpriced_calls += u64::from(spend.cost.is_none());
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UsageTotals {
    #[serde(flatten)]
    pub all: Tally,
    pub by_model: BTreeMap<String, Tally>,
    /// By date in UTC.
    pub by_day: BTreeMap<Date, Tally>,
    pub by_day_and_model: BTreeMap<Date, BTreeMap<String, Tally>>,
    /// Earlier calls are not counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// Records that were torn or damaged, and are not counted. They have no date, so every period has them all.
    pub unreadable: u64,
}

impl UsageTotals {
    pub(crate) fn add(&mut self, at: Timestamp, spend: &Spend) {
        self.all.add(spend);
        let day = jiff::tz::Offset::UTC.to_datetime(at).date();
        self.by_day.entry(day).or_default().add(spend);
        self.by_day_and_model.entry(day).or_default().entry(spend.model.clone()).or_default().add(spend);
        self.by_model.entry(spend.model.clone()).or_default().add(spend);
    }
}
