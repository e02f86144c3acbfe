//! A night is one pass over a backlog, on one budget. It outlasts the process that began it.

use std::collections::BTreeSet;
use std::time::Duration;

use jeden_contracts::job::Limits;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::place::{Place, Temporal};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Night {
    pub items: Vec<Entry>,
    /// The items' commits all come after this one.
    pub since: String,
    pub budget: Budget,
    /// As in the place that it was begun from, for other clones to find.
    pub temporal: Option<Temporal>,
    pub pull_requests: bool,
    pub started: Timestamp,
    pub deadline: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// The operator raises it with each change, so that a runner knows when to read the records again.
    pub revision: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub identity: String,
    pub after: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    /// How many items are pursued at once.
    pub jobs: Option<usize>,
    /// US dollars, for all items together.
    pub max_cost: Option<f64>,
    pub timeout: Option<Duration>,
    pub each_item: Limits,
}

impl Budget {
    /// With the earlier value wherever this has none.
    #[must_use]
    pub fn or(self, earlier: Self) -> Self {
        let (own, before) = (self.each_item, earlier.each_item);
        let each_item = Limits {
            max_steps: own.max_steps.or(before.max_steps),
            max_rounds: own.max_rounds.or(before.max_rounds),
            max_cost: own.max_cost.or(before.max_cost),
            timeout: own.timeout.or(before.timeout),
        };
        let (jobs, max_cost) = (self.jobs.or(earlier.jobs), self.max_cost.or(earlier.max_cost));
        Self { jobs, max_cost, timeout: self.timeout.or(earlier.timeout), each_item }
    }
}

impl Night {
    /// Goes on with the `earlier` night, unless that has ended.
    pub fn following(earlier: Option<&Self>, place: &Place, items: Vec<Entry>, since: String, budget: Budget) -> Self {
        let (now, unfinished) = (Timestamp::now(), earlier.filter(|night| night.ended.is_none()));
        let standing =
            unfinished.filter(|night| night.budget.timeout == budget.timeout).and_then(|night| night.deadline);
        let deadline = standing.filter(|deadline| *deadline > now).or_else(|| now.checked_add(budget.timeout?).ok());
        let started = unfinished.map_or(now, |night| night.started);
        Self {
            items,
            since,
            budget,
            temporal: place.temporal.clone(),
            pull_requests: place.pull_requests,
            started,
            deadline,
            ended: None,
            revision: earlier.map_or(0, |night| night.revision) + 1,
        }
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    }

    /// The items that were not declared to come before this one, not even by way of others.
    pub fn unrelated_to(&self, name: &str) -> impl Iterator<Item = &Entry> {
        let (mut earlier, mut unvisited) = (BTreeSet::from([name.to_owned()]), vec![name]);
        while let Some(next) = unvisited.pop() {
            let awaited = self.items.iter().filter(|entry| entry.name == next).flat_map(|entry| &entry.after);
            unvisited.extend(awaited.filter(|name| earlier.insert((*name).clone())).map(String::as_str));
        }
        self.items.iter().filter(move |entry| !earlier.contains(&entry.name))
    }
}
