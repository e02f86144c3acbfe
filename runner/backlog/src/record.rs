//! All that is known of one item. It is enough for any machine to take the item further.

use std::collections::BTreeSet;
use std::ops::AddAssign;
use std::time::Duration;

use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::completion::Usage;
use jeden_contracts::rules::Grade;
use jeden_contracts::terms::{Allowances, Check, EarlierReview, PlannedTask, Terms};
use serde::{Deserialize, Serialize};

use crate::items::Item;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub item: Item,
    pub stage: Stage,
    /// The latest attempt to have taken the item up. Only that one may write here.
    pub fence: Fence,
    /// Why it has stopped.
    pub blocker: Option<Blocker>,
    pub waivers: Waivers,
    /// Frozen by its first session, and kept for all later ones.
    pub plan: Option<Plan>,
    pub session: Option<LatestSession>,
    pub work: Option<Work>,
    /// Why proved work went back to the executor.
    pub objection: Option<Objection>,
    /// The tip that it was on, each time that this has happened.
    pub returns: Vec<String>,
    /// The items whose checks it broke, and has been held to since.
    pub held_to: BTreeSet<String>,
    pub landed: Option<String>,
    pub pull_request: Option<String>,
    pub spent: Spent,
    /// The part of it that counts against the item's limits.
    pub spent_of_its_budget: Spent,
    /// US dollars that count against the night's.
    pub cost_tonight: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Waiting,
    Working,
    Proved,
    Landing,
    Landed,
    /// It has a pull request.
    Proposed,
    Blocked,
    Paused,
    Failed,
    Cancelled,
}

/// Orders the attempts at an item.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fence {
    /// When the step was scheduled, in milliseconds by the scheduler's clock.
    pub scheduled: u64,
    pub attempt: u32,
}

/// What the operator has supplied and allowed with `jeden backlog retry`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Waivers {
    pub answers: Vec<String>,
    pub allowed: Allowances,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub tasks: Vec<PlannedTask>,
    pub terms: Terms,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LatestSession {
    pub id: String,
    /// False once it has served its purpose.
    pub may_go_on: bool,
    /// Its revision when the backlog left it. A later one means that the operator has been there.
    pub revision: u64,
    /// How much of its usage the record holds already.
    pub counted: Spent,
}

/// The item's change, as one commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    pub commit: String,
    /// Its parent.
    pub base: String,
    pub session: String,
    /// It may pass as it is, so it is judged before an executor is asked for more.
    pub is_finished: bool,
    /// Present if it was proved on its parent.
    pub acceptance: Option<Acceptance>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Acceptance {
    pub session: String,
    pub grade: Grade,
    pub receipt: String,
    pub signature: String,
    /// In Markdown.
    pub summary: String,
    pub review: Option<EarlierReview>,
    /// Whether the checks of the items that landed before it were run on it too.
    pub suits_its_neighbours: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Objection {
    /// For the executor.
    pub message: String,
    /// Other items' checks that the work broke. They become its own.
    pub checks: Vec<Check>,
    /// Those items.
    pub owners: Vec<String>,
}

impl Objection {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), checks: Vec::new(), owners: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub calls: u64,
    pub tokens: u64,
    /// US dollars, where a price is known.
    pub cost: f64,
    pub seconds: f64,
}

impl Stage {
    /// Whether it needs nothing more.
    pub fn is_complete(self) -> bool {
        matches!(self, Self::Landed | Self::Proposed)
    }

    /// Whether it goes no further without the operator.
    pub fn is_stopped(self) -> bool {
        matches!(self, Self::Blocked | Self::Paused | Self::Failed | Self::Cancelled)
    }
}

impl Record {
    pub fn new(item: Item) -> Self {
        Self {
            item,
            stage: Stage::Waiting,
            fence: Fence::default(),
            blocker: None,
            waivers: Waivers::default(),
            plan: None,
            session: None,
            work: None,
            objection: None,
            returns: Vec::new(),
            held_to: BTreeSet::new(),
            landed: None,
            pull_request: None,
            spent: Spent::default(),
            spent_of_its_budget: Spent::default(),
            cost_tonight: 0.0,
        }
    }

    pub fn acceptance(&self) -> Option<&Acceptance> {
        self.work.as_ref()?.acceptance.as_ref()
    }

    pub fn stop(&mut self, stage: Stage, activity: Activity, cause: impl ToString) {
        (self.stage, self.blocker) = (stage, Some(Blocker::new(activity, cause)));
    }

    /// Gives it another go, on a new budget.
    pub fn reopen(&mut self) {
        self.stage = if self.acceptance().is_some() { Stage::Proved } else { Stage::Waiting };
        (self.blocker, self.landed, self.pull_request) = (None, None, None);
        (self.returns, self.spent_of_its_budget) = (Vec::new(), Spent::default());
    }

    /// Its work stays as a start for a new session, and its proof no longer counts.
    pub fn require_a_new_proof(&mut self) {
        self.work.iter_mut().for_each(|work| work.acceptance = None);
        self.end_session();
    }

    pub fn drop_its_work(&mut self) {
        (self.work, self.plan, self.objection, self.held_to) = Default::default();
        self.end_session();
    }

    pub fn end_session(&mut self) {
        self.session.iter_mut().for_each(|session| session.may_go_on = false);
    }

    /// `total` is all that the latest session has spent.
    pub fn count(&mut self, total: Spent) {
        let Some(LatestSession { counted, .. }) = &mut self.session else { return };
        let new = Spent {
            calls: total.calls.saturating_sub(counted.calls),
            tokens: total.tokens.saturating_sub(counted.tokens),
            cost: (total.cost - counted.cost).max(0.0),
            seconds: (total.seconds - counted.seconds).max(0.0),
        };
        *counted += new;
        self.spent += new;
        self.spent_of_its_budget += new;
        self.cost_tonight += new.cost;
    }
}

impl Spent {
    pub fn of(usage: &Usage) -> Self {
        Self { calls: usage.calls, tokens: usage.total_tokens, cost: usage.cost.unwrap_or_default(), seconds: 0.0 }
    }

    pub fn time(self) -> Duration {
        Duration::try_from_secs_f64(self.seconds).unwrap_or_default()
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.tokens += other.tokens;
        self.cost += other.cost;
        self.seconds += other.seconds;
    }
}
