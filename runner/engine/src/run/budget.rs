//! The limits of one invocation. Each is checked before the call that it would pay for.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use jeden_contracts::chat::{Spend, Stage};
use jeden_contracts::job::Limits;
use tokio_util::sync::CancellationToken;

use super::halt::{Flow, Halt};

/// Sums of prices are not exact, and a limit that is met exactly is not exceeded.
const ROUNDING: f64 = 1e-9;

pub struct Budget {
    limits: Limits,
    /// Shared with the sessions that this one delegates to.
    used: Arc<Mutex<Used>>,
    rounds: Arc<Mutex<i64>>,
    started: Instant,
}

/// What has been spent, and since when. The attempts of a race share one.
#[derive(Debug, Clone)]
pub struct Spending {
    used: Arc<Mutex<Used>>,
    rounds: Arc<Mutex<i64>>,
    started: Instant,
}

impl Spending {
    pub fn begin() -> Self {
        Self { used: Arc::default(), rounds: Arc::default(), started: Instant::now() }
    }

    /// US dollars.
    pub fn cost(&self) -> f64 {
        locked(&self.used).cost
    }

    /// For a claim that no executor made, which does not count against `--max-rounds`.
    pub fn grant_a_round(&self) {
        *locked(&self.rounds) -= 1;
    }

    /// Whether a call was refused for its cost.
    pub fn has_run_out(&self) -> bool {
        locked(&self.used).has_run_out
    }

    /// The limit at which a run has stopped.
    pub fn limit_reached(&self) -> Option<Limit> {
        let used = locked(&self.used);
        used.is_at_limit.then_some(if used.has_run_out { Limit::Cost } else { Limit::Length })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Cost,
    /// Steps, rounds or time.
    Length,
}

#[derive(Debug, Default)]
struct Used {
    steps: u64,
    cost: f64,
    last_call_cost: f64,
    has_run_out: bool,
    is_at_limit: bool,
}

impl Budget {
    pub fn new(limits: Limits, shared: Option<Spending>) -> Self {
        let Spending { used, rounds, started } = shared.unwrap_or_else(Spending::begin);
        Self { limits, used, rounds, started }
    }

    /// A child's budget. Its rounds are its own, and its parent watches the clock.
    pub fn share(&self) -> Self {
        Self { used: self.used.clone(), ..Self::new(Limits { timeout: None, ..self.limits }, None) }
    }

    /// Takes one model call from the budget, unless a limit forbids it.
    pub fn admit(&self, stage: Stage) -> Flow<()> {
        self.afford(stage)?;
        let (limits, mut used) = (self.limits, locked(&self.used));
        if matches!(stage, Stage::Execution | Stage::Ask) {
            if let Some(max) = limits.max_rounds.filter(|&max| i128::from(*locked(&self.rounds)) >= max.into()) {
                return Err(Halt::Limit(stage.into(), format!("stopped at --max-rounds {max}")));
            }
            if let Some(max) = limits.max_steps.filter(|&max| used.steps >= max) {
                return Err(Halt::Limit(stage.into(), format!("stopped at --max-steps {max}")));
            }
            used.steps += 1;
        }
        Ok(())
    }

    /// Only its bill tells what a call costs, so the next is taken to cost what the last did.
    pub fn afford(&self, stage: Stage) -> Flow<()> {
        let Used { cost, last_call_cost, has_run_out, .. } = &mut *locked(&self.used);
        let Some(max) = self.limits.max_cost.filter(|max| *cost + *last_call_cost > max * (1.0 + ROUNDING)) else {
            return Ok(());
        };
        *has_run_out = true;
        let spent = format!("with ${cost:.4} spent and about ${last_call_cost:.4} to pay for the next call");
        Err(Halt::Limit(stage.into(), format!("stopped at --max-cost {max}, {spent}")))
    }

    pub fn note_limit(&self) {
        locked(&self.used).is_at_limit = true;
    }

    pub fn has_steps(&self) -> bool {
        self.limits.max_steps.is_none_or(|max| locked(&self.used).steps < max)
    }

    pub fn end_round(&self) {
        *locked(&self.rounds) += 1;
    }

    pub fn spend(&self, spend: &Spend) {
        let mut used = locked(&self.used);
        used.last_call_cost = spend.cost.map_or(0.0, |cost| cost.total);
        used.cost += used.last_call_cost;
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.limits.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()))
    }

    pub fn time_is_up(&self) -> String {
        format!("stopped at --timeout {}", humantime::format_duration(self.limits.timeout.unwrap_or_default()))
    }
}

/// Does `work`, and cancels the token if that outlasts the time that is left.
pub fn watching_the_clock<T>(time_left: Option<Duration>, cancel: &CancellationToken, work: impl FnOnce() -> T) -> T {
    let Some(time_left) = time_left else { return work() };
    thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            if finished.recv_timeout(time_left) == Err(RecvTimeoutError::Timeout) {
                cancel.cancel();
            }
        });
        work()
    })
}

/// A panic leaves no count half-changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
