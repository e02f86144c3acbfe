//! Ends a program whose processes together pass a limit.
//!
//! The kernel's own limits need a delegated control group, or make an allocation fail in a way that looks like any
//! other failure. Counting from outside needs no privilege, and knows why the program ended.

use std::collections::HashMap;
use std::fs;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fmt, io, thread};

use rustix::process::{Pid, Signal, kill_process};

const INTERVAL: Duration = Duration::from_millis(40);
/// Memory that a process cannot give back by rereading a file, each page divided among those that share it.
const OWN_MEMORY: [&str; 3] = ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"];
/// The same with each page in full. It is cheaper to ask for, and never less.
const MEMORY_AT_MOST: [&str; 3] = ["RssAnon:", "RssShmem:", "VmSwap:"];

/// For a program and all that it starts. They hold on Linux only.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Limits {
    pub megabytes: Option<u64>,
    pub processes: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Megabytes(u64),
    Processes(u64),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Megabytes(most) => write!(f, "the limit of {most} MiB of memory (sandbox.maxMemoryMb)"),
            Self::Processes(most) => write!(f, "the limit of {most} processes (sandbox.maxProcesses)"),
        }
    }
}

/// Holds the limit once one was passed. The watch lasts for as long as this does.
pub(crate) type Breach = Arc<OnceLock<Limit>>;

impl Limits {
    pub const ARE_ENFORCED: bool = cfg!(target_os = "linux");

    pub(crate) fn watch(self, supervisor: Pid, lifeline: &UnixStream) -> io::Result<Breach> {
        let breach = Breach::default();
        if self == Self::default() {
            return Ok(breach);
        }
        let (watched, lifeline) = (Arc::downgrade(&breach), lifeline.try_clone()?);
        thread::Builder::new().spawn(move || {
            while let Some(breach) = watched.upgrade() {
                let processes = descendants(supervisor);
                if let Some(limit) = self.passed_by(&processes) {
                    breach.get_or_init(|| limit);
                    // The second that TERM allows would be a second of further growth.
                    processes.iter().for_each(|process| _ = kill_process(*process, Signal::KILL));
                    let _ = lifeline.shutdown(Shutdown::Write);
                    return;
                }
                drop(breach);
                thread::sleep(INTERVAL);
            }
        })?;
        Ok(breach)
    }

    fn passed_by(self, processes: &[Pid]) -> Option<Limit> {
        if let Some(most) = self.processes.filter(|most| processes.len() as u64 > *most) {
            return Some(Limit::Processes(most));
        }
        let most = self.megabytes?;
        let at_most = |process: &Pid| kilobytes(*process, "status", MEMORY_AT_MOST).unwrap_or(0);
        let own = |process: &Pid| kilobytes(*process, "smaps_rollup", OWN_MEMORY).unwrap_or_else(|| at_most(process));
        let is_over = |kilobytes: u64| kilobytes / 1024 >= most;
        (is_over(processes.iter().map(at_most).sum()) && is_over(processes.iter().map(own).sum()))
            .then_some(Limit::Megabytes(most))
    }
}

fn descendants(ancestor: Pid) -> Vec<Pid> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for item in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(process) = item.file_name().to_str().and_then(pid) else { continue };
        let Ok(line) = fs::read(item.path().join("stat")) else { continue };
        // The line is `PID (NAME) STATE PARENT …`, and the name may hold anything.
        let line = String::from_utf8_lossy(&line);
        if let Some(parent) = line.rsplit(')').next().and_then(|rest| rest.split(' ').nth(2)).and_then(pid) {
            children.entry(parent).or_default().push(process);
        }
    }
    let (mut found, mut waiting) = (Vec::new(), vec![ancestor]);
    while let Some(parent) = waiting.pop() {
        let next = children.remove(&parent).unwrap_or_default();
        found.extend(&next);
        waiting.extend(next);
    }
    found
}

fn pid(digits: &str) -> Option<Pid> {
    Pid::from_raw(digits.parse().ok().filter(|number| *number > 0)?)
}

/// The sum of some lines such as `RssAnon:   1024 kB`.
fn kilobytes(process: Pid, file: &str, labels: [&str; 3]) -> Option<u64> {
    let text = fs::read(format!("/proc/{}/{file}", process.as_raw_nonzero())).ok()?;
    let amount = |line: &str| {
        let rest = labels.iter().find_map(|label| line.strip_prefix(label))?;
        rest.split_whitespace().next()?.parse::<u64>().ok()
    };
    Some(String::from_utf8_lossy(&text).lines().filter_map(amount).sum())
}
