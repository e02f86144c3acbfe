//! The two endings that the user did not type: a signal, and a terminal that was closed.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{process, thread};

use jeden_engine::CancellationToken;

use crate::error::INTERRUPTED;
use crate::signals;

pub const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Set by a signal. In raw mode Ctrl-C is a key, so a signal comes from outside and means that jeden should end.
pub static TOLD_TO_END: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// Set by a signal too, and by a guest who wants something. The editor clears it.
pub static WAKE_THE_PROMPT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
pub static CLOSED: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
/// Held while the engine works, so that the process does not end before the record does.
pub static AT_WORK: Mutex<()> = Mutex::new(());

pub fn watch() -> io::Result<()> {
    signals::raise_on_signal(&TOLD_TO_END)?;
    signals::raise_on_signal(&WAKE_THE_PROMPT)?;
    // Crossterm reads a closed terminal for ever, so the thread that reads the keys cannot be the one to notice.
    let outlive_the_terminal = || {
        while io::stdin().is_terminal() {
            thread::sleep(LOOK_EVERY);
        }
        CLOSED.cancel();
        let _idle = AT_WORK.lock();
        process::exit(INTERRUPTED.into());
    };
    thread::Builder::new().name("terminal".into()).spawn(outlive_the_terminal).map(drop)
}

pub fn is_told_to_end() -> bool {
    TOLD_TO_END.load(Ordering::Relaxed) || !io::stdin().is_terminal()
}
