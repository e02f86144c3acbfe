//! What happens between `fork` and `exec`.
//!
//! The caller may have had other threads, so the forked code only makes system calls: it takes no lock and allocates
//! nothing.

#[cfg(target_os = "linux")]
mod descendants;
mod launch;
mod supervisor;

use std::ffi::c_int;
use std::io;

pub(crate) use launch::{Failure, Launch, Step};

/// Restrictions on a program, applied in three steps between `fork` and `exec`.
///
/// # Safety
///
/// `arrange` and `restrict` must be async-signal-safe: they may make system calls, but neither allocate nor take a lock.
pub unsafe trait Confinement: Send + Sync {
    /// The `CLONE_NEW…` flags of the namespaces in which the supervisor is born.
    fn namespaces(&self) -> c_int;
    /// Runs in the supervisor.
    fn arrange(&self) -> io::Result<()>;
    /// Runs in the program's own process, last of all.
    fn restrict(&self) -> io::Result<()>;
}

fn exit() -> ! {
    // SAFETY: `_exit` runs none of the caller's exit handlers.
    unsafe { libc::_exit(0) }
}
