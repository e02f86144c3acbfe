//! What to start next. It reads no clock and no file, so a workflow can replay it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::record::Stage;

/// A smaller part of the night's budget would pay for little more than finding out where the work stood.
const LEAST_SHARE: f64 = 0.01;

/// The night, as far as scheduling needs to know it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    pub revision: u64,
    pub jobs: usize,
    pub max_cost: Option<f64>,
    /// Each with the items that it waits for, by their place in this list.
    pub items: Vec<(Standing, Vec<usize>)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub name: String,
    pub stage: Stage,
    /// US dollars, tonight.
    pub cost: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub task: Task,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    /// An item that uses up its share of the night's dollars waits for another.
    Pursue {
        share: Option<f64>,
    },
    Land,
}

#[derive(Debug, Default)]
pub struct Schedule {
    night: Survey,
    running: BTreeMap<String, Task>,
}

impl Schedule {
    /// Returns the running items that are no longer wanted.
    pub fn adopt(&mut self, survey: Survey) -> Vec<String> {
        self.night = survey;
        let wanted: BTreeSet<_> =
            self.standings().filter(|it| it.stage != Stage::Cancelled).map(|it| &it.name).collect();
        self.running.keys().filter(|name| !wanted.contains(name)).cloned().collect()
    }

    pub fn revision(&self) -> u64 {
        self.night.revision
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// The steps that may start now. Each counts as running until it is finished.
    pub fn start(&mut self) -> Vec<Step> {
        let steps: Vec<Step> = self.landing().into_iter().chain(self.pursuits()).collect();
        self.running.extend(steps.iter().map(|step| (step.name.clone(), step.task)));
        steps
    }

    pub fn finish(&mut self, standing: Standing) {
        self.running.remove(&standing.name);
        if let Some((own, _)) = self.night.items.iter_mut().find(|(own, _)| own.name == standing.name) {
            *own = standing;
        }
    }

    /// For a step that could not say where its item stands.
    pub fn finish_as(&mut self, name: &str, stage: Stage) {
        let cost = self.standings().find(|own| own.name == name).map_or(0.0, |own| own.cost);
        self.finish(Standing { name: name.to_owned(), stage, cost });
    }

    fn standings(&self) -> impl Iterator<Item = &Standing> {
        self.night.items.iter().map(|(standing, _)| standing)
    }

    /// The items at one of these stages that are not running, and wait for no other.
    fn ready(&self, stages: [Stage; 2]) -> impl Iterator<Item = &Standing> {
        let has_landed = |at: &usize| self.night.items.get(*at).is_some_and(|(other, _)| other.stage == Stage::Landed);
        let free = self.night.items.iter().filter(move |(_, after)| after.iter().all(has_landed)).map(|(own, _)| own);
        free.filter(move |own| stages.contains(&own.stage) && !self.running.contains_key(&own.name))
    }

    fn landing(&self) -> Option<Step> {
        let is_taken = self.running.values().any(|task| *task == Task::Land);
        let next = self.ready([Stage::Proved, Stage::Landing]).next().filter(|_| !is_taken)?;
        Some(Step { name: next.name.clone(), task: Task::Land })
    }

    fn pursuits(&self) -> Vec<Step> {
        let shares = || {
            self.running.values().filter_map(|task| if let Task::Pursue { share } = task { Some(share) } else { None })
        };
        let room = self.night.jobs.saturating_sub(shares().count());
        let mut next: Vec<_> = self.ready([Stage::Waiting, Stage::Working]).take(room).collect();
        let share = self.night.max_cost.map(|total| {
            let left = total - self.standings().map(|own| own.cost).sum::<f64>() - shares().flatten().sum::<f64>();
            next.truncate((left / (total * LEAST_SHARE)) as usize);
            left / next.len() as f64
        });
        next.into_iter().map(|own| Step { name: own.name.clone(), task: Task::Pursue { share } }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Steps end in any order and in any way, and each spends all of its share.
    #[test]
    fn no_order_of_endings_breaks_the_order_the_limits_or_the_budget() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let item = |at: usize| {
                let after = (0..at).filter(|_| random.u8(..5) == 0).collect();
                (Standing { name: at.to_string(), stage: Stage::Waiting, cost: 0.0 }, after)
            };
            let items: Vec<(Standing, Vec<usize>)> = (0..12).map(item).collect();
            let max_cost = (seed % 2 == 0).then_some(10.0);
            let mut schedule = Schedule::default();
            schedule.adopt(Survey { revision: 1, jobs: 3, max_cost, items: items.clone() });

            let (mut now, mut running) = (Vec::from_iter(items.iter().map(|it| it.0.clone())), Vec::new());
            let may_start =
                |at: usize, now: &[Standing]| items[at].1.iter().all(|&other| now[other].stage == Stage::Landed);
            loop {
                running.extend(schedule.start());
                let landings = running.iter().filter(|step| step.task == Task::Land).count();
                assert!(landings <= 1 && running.len() - landings <= 3, "seed {seed}");
                if running.is_empty() {
                    break;
                }
                let Step { name, task } = running.swap_remove(random.usize(..running.len()));
                let at: usize = name.parse().unwrap();
                assert!(may_start(at, &now), "seed {seed}");
                let endings = match task {
                    Task::Land => [Stage::Landed, Stage::Landed, Stage::Landed, Stage::Waiting],
                    Task::Pursue { .. } => [Stage::Proved, Stage::Proved, Stage::Waiting, Stage::Blocked],
                };
                now[at].stage = endings[random.usize(..4)];
                now[at].cost +=
                    if let Task::Pursue { share } = task { share.unwrap_or(1.0) * random.f64() } else { 0.0 };
                schedule.finish(now[at].clone());
            }
            let spent: f64 = now.iter().map(|own| own.cost).sum();
            let is_left_behind =
                (0..12).any(|at| may_start(at, &now) && matches!(now[at].stage, Stage::Waiting | Stage::Proved));
            assert!(max_cost.is_none_or(|most| spent <= most), "seed {seed}");
            assert!(!is_left_behind || max_cost.is_some_and(|most| spent >= most * 0.99), "seed {seed}");
        }
    }
}
