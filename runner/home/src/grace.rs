//! When a snapshot gives way to an interrupt or to the time limit.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

/// Enough to record how an ordinary workspace was left.
const GRACE: Duration = Duration::from_secs(2);

/// Says `true` from a little after the token is first seen cancelled.
pub fn is_over(cancel: &CancellationToken) -> impl Fn() -> bool + Send + Sync + use<> {
    let (cancel, noticed) = (cancel.clone(), OnceLock::new());
    move || cancel.is_cancelled() && noticed.get_or_init(Instant::now).elapsed() > GRACE
}
