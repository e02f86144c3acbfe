//! Totals as people read them. `jeden stats` and the page lay out the same rows and remarks.

use serde::Serialize;

use super::totals::{Tally, UsageTotals};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    pub period: String,
    pub total: Row,
    pub models: Vec<Row>,
    /// Oldest first, with a row for each model that was called on a day.
    pub days: Vec<Row>,
    /// What the figures leave out.
    pub remarks: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub day: Option<jiff::civil::Date>,
    /// `None` for the sum of all.
    pub model: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
    pub cost_in_words: String,
}

impl Statement {
    pub fn of(totals: &UsageTotals) -> Self {
        let mut days = Vec::new();
        for (&day, models) in &totals.by_day_and_model {
            days.extend(models.iter().map(|(model, tally)| Row::new(Some(day), Some(model), tally)));
            days.extend(totals.by_day.get(&day).filter(|_| models.len() > 1).map(|sum| Row::new(Some(day), None, sum)));
        }
        let (unpriced, unreadable) = (totals.all.unpriced_calls, totals.unreadable);
        let remarks = [
            (unpriced > 0).then(|| {
                format!("Calls without a price: {unpriced}. Set prices.MODEL.input and .output to price later ones.")
            }),
            (unreadable > 0).then(|| format!("Records that are torn or damaged, and not counted: {unreadable}.")),
        ];
        Self {
            period: totals.since.map_or("All time".to_owned(), |start| start.strftime("Since %F %R UTC").to_string()),
            total: Row::new(None, None, &totals.all),
            models: totals.by_model.iter().map(|(model, tally)| Row::new(None, Some(model), tally)).collect(),
            days,
            remarks: remarks.into_iter().flatten().collect(),
        }
    }
}

impl Row {
    fn new(day: Option<jiff::civil::Date>, model: Option<&String>, tally: &Tally) -> Self {
        let cost_in_words = match tally.unpriced_calls {
            0 => format!("${:.4}", tally.cost),
            unpriced if unpriced == tally.calls => "no price".to_owned(),
            _ => format!("at least ${:.4}", tally.cost),
        };
        Self { day, model: model.cloned(), tally: tally.clone(), cost_in_words }
    }
}
