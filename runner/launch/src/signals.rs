//! SIGINT, SIGTERM and SIGHUP end a run in a recorded state.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{io, mem, process, ptr, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use tokio_util::sync::CancellationToken;

/// The exit status after a signal.
pub const INTERRUPTED: u8 = 130;

/// The first signal cancels the token. Two, as when a supervisor signals both a process and its group, are no reason
/// to lose the record; a third leaves at once.
pub fn cancel_on_signal() -> io::Result<CancellationToken> {
    survive_size_limits()?;
    let mut signals = Signals::new(endings())?;
    let token = CancellationToken::new();
    let cancel = token.clone();
    thread::Builder::new().name("signals".into()).spawn(move || {
        // One closed terminal brings several hang-ups: from the kernel, and from each shell on the way.
        let insisting = signals.forever().inspect(|_| cancel.cancel()).filter(|signal| *signal != SIGHUP);
        insisting.take(3).for_each(drop);
        process::exit(INTERRUPTED.into());
    })?;
    Ok(token)
}

pub fn raise_on_signal(flag: &Arc<AtomicBool>) -> io::Result<()> {
    survive_size_limits()?;
    endings().try_for_each(|signal| signal_hook::flag::register(signal, flag.clone()).map(drop))
}

/// Under `nohup` a hang-up stays ignored.
fn endings() -> impl Iterator<Item = c_int> {
    [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP))
}

#[expect(unsafe_code, reason = "neither signal-hook nor rustix can ask what a signal is set to do")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Handled, a limit on file size fails the write as a full disk does, where it would kill.
fn survive_size_limits() -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
}
