//! Finds a process's descendants in `/proc`, without allocating.

use std::ffi::CStr;
use std::io::Write;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use rustix::fs::{self, Mode, OFlags, RawDir};
use rustix::process::{Pid, Signal, getpid, kill_process};

/// Signals every descendant of this process, or returns `None` if `/proc` cannot tell which they are.
pub fn signal_all(signal: Signal) -> Option<()> {
    let proc = fs::open(c"/proc", OFlags::DIRECTORY, Mode::empty()).ok()?;
    let mut link = [0; 16];
    let length = fs::readlinkat_raw(&proc, c"self", &mut link[..]).ok()?;
    // The /proc of another PID namespace would name the wrong processes.
    let this = parse(&link[..length]).filter(|pid| *pid == getpid())?;
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut listing = RawDir::new(&proc, &mut buffer);
    while let Some(Ok(entry)) = listing.next() {
        let Some(pid) = parse(entry.file_name().to_bytes()) else { continue };
        let mut ancestors = std::iter::successors(parent(&proc, pid), |pid| parent(&proc, *pid));
        if ancestors.any(|ancestor| ancestor == this) {
            let _ = kill_process(pid, signal);
        }
    }
    Some(())
}

fn parent(proc: &OwnedFd, pid: Pid) -> Option<Pid> {
    let mut path = [0; 24];
    write!(&mut path[..], "{}/stat", pid.as_raw_nonzero()).ok()?;
    let file = fs::openat(proc, CStr::from_bytes_until_nul(&path).ok()?, OFlags::RDONLY, Mode::empty()).ok()?;
    let mut line = [0; 256];
    let length = rustix::io::read(file, &mut line[..]).ok()?;
    // The line is `PID (NAME) STATE PARENT …`, and the name may hold anything.
    let after_name = line[..length].rsplit(|byte| *byte == b')').next()?;
    parse(after_name.split(|byte| *byte == b' ').nth(2)?)
}

fn parse(digits: &[u8]) -> Option<Pid> {
    Pid::from_raw(str::from_utf8(digits).ok()?.parse().ok().filter(|pid| *pid > 0)?)
}
