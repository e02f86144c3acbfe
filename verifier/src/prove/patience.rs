//! How often a failing test is run again, to see whether it fails always, sometimes or never.

use std::time::Duration;

use jeden_contracts::proof::CheckRun;

pub const MOST_RERUNS: u32 = 8;
/// Most failures repeat, so this is what a refusal costs. With less, a test that fails every other time is often misjudged.
const LEAST_TIME: Duration = Duration::from_secs(3);

pub struct Patience {
    runs_left: u32,
    time_left: Duration,
}

impl Patience {
    pub fn new(most_runs: u32, whole_run: Duration) -> Self {
        Self { runs_left: most_runs, time_left: LEAST_TIME.max(whole_run / 3) }
    }

    /// Counts a rerun, and says whether there is room for another like it.
    pub fn outlasts(&mut self, rerun: &CheckRun) -> bool {
        let took = Duration::from_millis(rerun.duration_ms);
        self.runs_left = self.runs_left.saturating_sub(1);
        self.time_left = self.time_left.saturating_sub(took);
        self.runs_left > 0 && self.time_left >= took
    }
}
