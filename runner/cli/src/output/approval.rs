//! Asks at the terminal about a call that lacks its grant.

use std::io;
use std::time::{Duration, Instant};

use anstream::{eprint, eprintln};
use jeden_engine::{Approval, ApprovalRequest, CancellationToken};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::style::{WARN, coloured_diff};

/// A pursuit left alone in a terminal must not wait for ever.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn ask(request: &ApprovalRequest<'_>, cancel: &CancellationToken) -> Approval {
    eprint!(
        "{}{WARN}Allow {}?{WARN:#} ({} allows all such calls) [y/N] ",
        coloured_diff(request.detail),
        request.tool,
        request.flag
    );
    let (stdin, asked) = (io::stdin(), Instant::now());
    while asked.elapsed() < PATIENCE && !cancel.is_cancelled() {
        let tick = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&tick)).is_ok_and(|ready| ready > 0) {
            let mut line = String::new();
            return match stdin.read_line(&mut line) {
                Ok(1..) if matches!(line.trim().to_lowercase().as_str(), "y" | "yes") => Approval::Granted,
                Ok(1..) => Approval::Denied,
                _ => Approval::NobodyToAsk,
            };
        }
    }
    eprintln!();
    Approval::NobodyToAsk
}
