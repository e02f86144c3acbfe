//! SIGINT and SIGTERM end a run in a recorded state.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{io, process, thread};

use jeden_engine::CancellationToken;
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// The first signal cancels the token. Two, as when a supervisor signals both a process and its group, are no reason
/// to lose the record; a third leaves at once.
pub fn cancel_on_signal() -> io::Result<CancellationToken> {
    // Handled, a limit on file size fails the write as a full disk does, where it would kill.
    signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let token = CancellationToken::new();
    let cancel = token.clone();
    thread::Builder::new().name("signals".into()).spawn(move || {
        signals.forever().take(3).for_each(|_| cancel.cancel());
        process::exit(130);
    })?;
    Ok(token)
}
