//! What happens between `fork` and `exec`.
//!
//! The caller may have had other threads, so the forked code only makes system calls: it takes no lock and allocates
//! nothing.

use std::ffi::CString;
use std::io::{self, Read};
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::Command;

/// How long background processes get to finish printing once the program has exited.
const DRAIN: Duration = Duration::from_millis(100);
/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);
/// KILL is repeated for processes that were being forked, but not for ever: one may belong to another user.
const KILL_ROUNDS: usize = 100;
const KILL_INTERVAL: Duration = Duration::from_millis(50);

/// Restrictions on a program, applied in three steps between `fork` and `exec`.
///
/// # Safety
///
/// Every method must be async-signal-safe: it may make system calls, but neither allocate nor take a lock.
pub unsafe trait Confinement: Send + Sync {
    /// Enters new namespaces. Returns whether one is a PID namespace, which only a further child can join.
    fn isolate(&self) -> io::Result<bool>;
    /// Runs in the supervisor, inside every namespace.
    fn arrange(&self) -> io::Result<()>;
    /// Runs in the program's own process, last of all.
    fn restrict(&self) -> io::Result<()>;
}

/// Which step kept a program from starting. `spawn` itself passes on only an error number.
#[derive(Clone, Copy)]
pub(crate) enum Failure {
    Confinement = -1,
    Folder = -2,
}

impl Failure {
    pub fn read(mut lifeline: &UnixStream) -> Option<Self> {
        let mut report = [0; 4];
        lifeline.set_nonblocking(true).and_then(|()| lifeline.read_exact(&mut report)).ok()?;
        [Self::Confinement, Self::Folder].into_iter().find(|failure| *failure as i32 == i32::from_ne_bytes(report))
    }
}

pub(crate) struct Launch {
    lifeline: UnixStream,
    cwd: Option<CString>,
    confinement: Option<Arc<dyn Confinement>>,
}

impl Launch {
    pub fn new(command: &Command, lifeline: UnixStream) -> io::Result<Self> {
        let cwd = command.cwd.as_ref().map(|cwd| CString::new(cwd.as_os_str().as_bytes())).transpose()?;
        Ok(Self { lifeline, cwd, confinement: command.confinement.clone() })
    }

    pub fn into_hook(self) -> impl Fn(&mut std::process::Command) -> io::Result<()> + Send + Sync {
        let launch = Arc::new(self);
        move |command| {
            let launch = Arc::clone(&launch);
            // SAFETY: `split` is async-signal-safe, as are the methods of a `Confinement`.
            unsafe { command.pre_exec(move || launch.split()) };
            Ok(())
        }
    }

    /// Turns this process into the supervisor, and returns only in the child that is to become the program.
    fn split(&self) -> io::Result<()> {
        mask_signals(libc::sigfillset);
        // SAFETY: the handler does nothing. It exists so that SIGCHLD interrupts `pselect`.
        unsafe { libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t) };
        process::setsid()?;
        if let Some(confinement) = &self.confinement {
            if self.attempt(Failure::Confinement, confinement.isolate())?
                && let Some(supervisor) = fork()?
            {
                close_from(0);
                let _ = process::waitpid(Some(supervisor), WaitOptions::empty());
                exit();
            }
            self.attempt(Failure::Confinement, confinement.arrange())?;
        }
        #[cfg(target_os = "linux")]
        {
            process::set_child_subreaper(Some(process::getpid()))?;
            // This process holds a copy of the caller's memory and environment.
            process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
        }
        match fork()? {
            Some(program) => Supervisor { program, status: None }.serve(&self.lifeline),
            None => self.become_program(),
        }
    }

    fn become_program(&self) -> io::Result<()> {
        process::setsid()?;
        if let Some(cwd) = &self.cwd {
            self.attempt(Failure::Folder, process::chdir(cwd.as_c_str()).map_err(io::Error::from))?;
        }
        if let Some(confinement) = &self.confinement {
            self.attempt(Failure::Confinement, confinement.restrict())?;
        }
        mask_signals(libc::sigemptyset);
        Ok(())
    }

    fn attempt<T>(&self, step: Failure, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|_| {
            let _ = rustix::io::write(&self.lifeline, &(step as i32).to_ne_bytes());
        })
    }
}

struct Supervisor {
    program: Pid,
    /// The program's wait status, once it has ended.
    status: Option<i32>,
}

impl Supervisor {
    fn serve(mut self, lifeline: &UnixStream) -> ! {
        // SAFETY: descriptor 0 becomes the lifeline and stays open until `exit`.
        let lifeline = unsafe {
            libc::dup2(lifeline.as_raw_fd(), 0);
            BorrowedFd::borrow_raw(0)
        };
        close_from(1);
        while self.reap() && self.status.is_none() && !pause(None) {}
        if self.status.is_none() || self.outlasts(DRAIN) {
            self.end_tree();
        }
        let _ = rustix::io::write(lifeline, &self.status.unwrap_or(libc::SIGKILL).to_ne_bytes());
        exit()
    }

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
        if crate::descendants::signal_all(signal).is_some() {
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

fn mask_signals(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> libc::c_int) {
    // SAFETY: all zeroes is a valid set, which `fill` then initialises.
    unsafe {
        let mut set = zeroed();
        fill(&mut set);
        libc::sigprocmask(libc::SIG_SETMASK, &set, null_mut());
    }
}

/// Returns the child's id in the parent, and `None` in the child.
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: this process is itself a fresh fork, so it has one thread.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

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

fn exit() -> ! {
    // SAFETY: `_exit` runs none of the caller's exit handlers.
    unsafe { libc::_exit(0) }
}
