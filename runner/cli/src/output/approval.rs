//! Asks at the terminal about a call that lacks its grant, and puts the executor's questions.

use std::io;
use std::time::{Duration, Instant};

use anstream::{eprint, eprintln};
use jeden_engine::{Approval, ApprovalRequest, CancellationToken};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::style::{WARN, coloured_diff, printable};

/// A pursuit left alone in a terminal must not wait for ever.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn ask(request: &ApprovalRequest<'_>, cancel: &CancellationToken) -> Approval {
    let shortcut = request.flag.map(|flag| format!("({flag} allows all such calls) ")).unwrap_or_default();
    eprint!("{}{WARN}Allow {}?{WARN:#} {shortcut}[y/N] ", coloured_diff(request.detail), request.tool);
    match reply(cancel) {
        Some(word) if matches!(word.to_lowercase().as_str(), "y" | "yes") => Approval::Granted,
        Some(_) => Approval::Denied,
        None => Approval::NobodyToAsk,
    }
}

/// Puts the executor's question. A number picks that option.
pub fn question(question: &str, options: &[String], cancel: &CancellationToken) -> Option<String> {
    eprintln!("{WARN}{}{WARN:#}", printable(question));
    options.iter().zip(1..).for_each(|(option, number)| eprintln!("  {number}. {}", printable(option)));
    eprint!("> ");
    let answer = reply(cancel)?;
    let numbered = answer.parse::<usize>().ok().and_then(|number| options.get(number.checked_sub(1)?));
    Some(numbered.filter(|_| !options.contains(&answer)).cloned().unwrap_or(answer))
}

fn reply(cancel: &CancellationToken) -> Option<String> {
    let (stdin, asked) = (io::stdin(), Instant::now());
    while asked.elapsed() < PATIENCE && !cancel.is_cancelled() {
        let tick = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&tick)).is_ok_and(|ready| ready > 0) {
            let mut line = String::new();
            return matches!(stdin.read_line(&mut line), Ok(1..)).then(|| line.trim().to_owned());
        }
    }
    eprintln!();
    None
}
