//! The limits of one invocation. Each is checked before the call that it would pay for.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use jeden_contracts::chat::{Spend, Stage};
use tokio_util::sync::CancellationToken;

use super::locked;
use crate::Limits;

pub struct Budget {
    limits: Limits,
    used: Mutex<Used>,
}

#[derive(Default)]
struct Used {
    steps: u64,
    rounds: u64,
    cost: f64,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, used: Mutex::default() }
    }

    /// Takes one model call from the budget, or says which limit forbids it.
    pub fn admit(&self, stage: Stage) -> Result<(), String> {
        let (limits, mut used) = (self.limits, locked(&self.used));
        if let Some(max) = limits.max_cost.filter(|&max| used.cost >= max) {
            return Err(format!("stopped at --max-cost {max}, with ${:.4} spent", used.cost));
        }
        if stage == Stage::Execution {
            if let Some(max) = limits.max_rounds.filter(|&max| used.rounds >= max) {
                return Err(format!("stopped at --max-rounds {max}"));
            }
            if let Some(max) = limits.max_steps.filter(|&max| used.steps >= max) {
                return Err(format!("stopped at --max-steps {max}"));
            }
            used.steps += 1;
        }
        Ok(())
    }

    pub fn has_steps(&self) -> bool {
        self.limits.max_steps.is_none_or(|max| locked(&self.used).steps < max)
    }

    pub fn end_round(&self) {
        locked(&self.used).rounds += 1;
    }

    pub fn spend(&self, spend: &Spend) {
        locked(&self.used).cost += spend.cost.map_or(0.0, |cost| cost.total);
    }

    /// Does `work`, and cancels the token if that outlasts the time limit.
    pub fn watching_the_clock<T>(&self, cancel: &CancellationToken, work: impl FnOnce() -> T) -> T {
        let Some(timeout) = self.limits.timeout else { return work() };
        thread::scope(|scope| {
            let (_working, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                if finished.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                    cancel.cancel();
                }
            });
            work()
        })
    }

    pub fn time_is_up(&self) -> String {
        format!("stopped at --timeout {}", humantime::format_duration(self.limits.timeout.unwrap_or_default()))
    }
}
