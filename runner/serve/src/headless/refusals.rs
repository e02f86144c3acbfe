//! Logs refused connections, without letting a flood of them fill the log.

use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::locked;

const PERIOD: Duration = Duration::from_secs(60);
const LINES_PER_PERIOD: usize = 30;

#[derive(Default)]
pub struct RefusalLog(Mutex<Option<Period>>);

struct Period {
    began: Instant,
    refusals: usize,
}

impl RefusalLog {
    pub fn add(&self, peer: SocketAddr, reason: impl Display) {
        let (count, unlogged) = self.count();
        if unlogged > 0 {
            tracing::warn!("{unlogged} more connections were refused");
        }
        if count <= LINES_PER_PERIOD {
            tracing::warn!("refused {peer}: {reason}");
        }
        if count == LINES_PER_PERIOD {
            tracing::warn!("further refusals in this minute are only counted");
        }
    }

    /// This refusal's number in its period, and how many went unlogged in a period that has just ended.
    fn count(&self) -> (usize, usize) {
        let mut current = locked(&self.0);
        let ended = current.take_if(|period| period.began.elapsed() > PERIOD);
        let period = current.get_or_insert_with(|| Period { began: Instant::now(), refusals: 0 });
        period.refusals += 1;
        (period.refusals, ended.map_or(0, |ended| ended.refusals.saturating_sub(LINES_PER_PERIOD)))
    }
}
