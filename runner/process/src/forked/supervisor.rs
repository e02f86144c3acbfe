//! Watches over a program, and ends all that it started once it exits or the lifeline closes.

use std::io;
use std::mem::zeroed;
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::stdio;

use super::exit;

/// How long background processes get to finish printing once the program has exited.
const DRAIN: Duration = Duration::from_millis(100);
/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);
/// KILL is repeated for processes that were being forked, but not for ever: one may belong to another user.
const KILL_ROUNDS: usize = 100;
const KILL_INTERVAL: Duration = Duration::from_millis(50);

/// What must hold before the program exists.
pub fn prepare() -> io::Result<()> {
    // SAFETY: the handler does nothing. It exists so that SIGCHLD interrupts `pselect`.
    unsafe { libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t) };
    #[cfg(target_os = "linux")]
    {
        process::set_child_subreaper(Some(process::getpid()))?;
        // This process holds a copy of the caller's memory and environment.
        process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
    }
    Ok(())
}

/// Writes the program's wait status to the lifeline when the whole tree is gone.
pub fn serve(program: Pid, lifeline: &UnixStream) -> ! {
    let _ = stdio::dup2_stdin(lifeline);
    close_from(1);
    let mut supervisor = Supervisor { program, status: None };
    while supervisor.reap() && supervisor.status.is_none() && !pause(None) {}
    if supervisor.status.is_none() || supervisor.outlasts(DRAIN) {
        supervisor.end_tree();
    }
    let _ = rustix::io::write(stdio::stdin(), &supervisor.status.unwrap_or(libc::SIGKILL).to_ne_bytes());
    exit()
}

struct Supervisor {
    program: Pid,
    /// The program's wait status, once it has ended.
    status: Option<i32>,
}

impl Supervisor {
    fn end_tree(&mut self) {
        self.signal(Signal::TERM);
        let mut alive = self.outlasts(GRACE);
        for _ in 0..KILL_ROUNDS {
            if !alive {
                break;
            }
            self.signal(Signal::KILL);
            alive = self.outlasts(KILL_INTERVAL);
        }
    }

    fn signal(&self, signal: Signal) {
        #[cfg(target_os = "linux")]
        if super::descendants::signal_all(signal).is_some() {
            return;
        }
        // Without /proc only the program's group can be found. The program may be too young to have made it.
        if process::kill_process_group(self.program, signal).is_err() && self.status.is_none() {
            let _ = process::kill_process(self.program, signal);
        }
    }

    /// Collects the children that have ended, and returns whether any descendant is left.
    fn reap(&mut self) -> bool {
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.program => self.status = Some(status.as_raw()),
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                // Only Linux hands orphans to the supervisor.
                Err(_) => return !cfg!(target_os = "linux") && process::test_kill_process_group(self.program).is_ok(),
            }
        }
    }

    /// Waits for the last descendant to end, and returns whether the time ran out first.
    fn outlasts(&mut self, limit: Duration) -> bool {
        let started = Instant::now();
        while self.reap() {
            let Some(left) = limit.checked_sub(started.elapsed()) else { return true };
            pause(Some(left));
        }
        false
    }
}

/// Sleeps until a child ends or the limit passes. Without a limit it watches the lifeline, and returns whether that
/// has closed.
fn pause(limit: Option<Duration>) -> bool {
    let time = limit.map(|limit| libc::timespec { tv_sec: limit.as_secs() as _, tv_nsec: limit.subsec_nanos() as _ });
    // SAFETY: all zeroes is a valid set of either kind, and every pointer outlives the call that takes it.
    unsafe {
        let (mut readable, mut blocked) = (zeroed(), zeroed());
        if limit.is_none() {
            libc::FD_SET(0, &mut readable);
        }
        libc::sigfillset(&mut blocked);
        libc::sigdelset(&mut blocked, libc::SIGCHLD);
        libc::pselect(1, &mut readable, null_mut(), null_mut(), time.as_ref().map_or(null(), |time| time), &blocked) > 0
    }
}

extern "C" fn wake(_: libc::c_int) {}

/// Lets go of the caller's pipes, sockets and locks.
fn close_from(first: libc::c_int) {
    // SAFETY: the process never returns to the code that owns these descriptors.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, first, libc::c_uint::MAX, 0) == 0 {
            return;
        }
        for descriptor in first..libc::getdtablesize().min(1 << 16) {
            libc::close(descriptor);
        }
    }
}
