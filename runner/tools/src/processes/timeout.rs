//! How long a program may run.

use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
pub(super) const LONGEST_TIMEOUT: Duration = Duration::from_secs(4 * 60 * 60);

pub(crate) fn timeout(milliseconds: Option<i64>) -> Duration {
    let given = milliseconds.filter(|ms| *ms > 0).map(|ms| Duration::from_millis(ms.unsigned_abs()));
    given.unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT)
}
