//! `jeden` in a pseudo-terminal, with an emulator that keeps what a person would see.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, tcgetattr};

use crate::support::*;

/// Tall enough that nothing scrolls away.
const ROWS: u16 = 200;
const WHERE_IS_THE_CURSOR: &[u8] = b"\x1b[6n";

pub struct Terminal {
    pty: Arc<Pty>,
    child: Process,
    seen: Arc<Mutex<Seen>>,
}

/// It is killed when dropped.
struct Process(Child);

struct Seen {
    emulator: vt100::Parser,
    bytes: Vec<u8>,
}

impl Terminal {
    pub fn start(world: &World, arguments: &[&str], columns: u16) -> Self {
        let (pty, far_end) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(ROWS, columns)).unwrap();
        let plain = world.jeden_command(&[]);
        let environment = plain.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let command = Command::new(binary("jeden")).args(arguments).current_dir(&world.workspace);
        let child = command.env_clear().envs(environment).env("TERM", "xterm-256color").spawn(far_end).unwrap();

        let seen = Seen { emulator: vt100::Parser::new(ROWS, columns, 0), bytes: Vec::new() };
        let terminal = Self { pty: Arc::new(pty), child: Process(child), seen: Arc::new(Mutex::new(seen)) };
        let (pty, seen) = (Arc::downgrade(&terminal.pty), terminal.seen.clone());
        thread::spawn(move || emulate(&pty, &seen));
        terminal
    }

    pub fn screen(&self) -> String {
        let seen = self.seen.lock().unwrap();
        seen.emulator
            .screen()
            .rows(0, u16::MAX)
            .map(|row| row.trim_end().to_owned() + "\n")
            .collect::<String>()
            .trim_end()
            .into()
    }

    /// All that was written, escape sequences included.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().bytes).into()
    }

    pub fn press(&self, keys: &str) -> &Self {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn expect(&self, text: &str) -> &Self {
        self.until(text, |screen| screen.contains(text))
    }

    /// Waits for an empty prompt.
    #[track_caller]
    pub fn ready(&self) -> &Self {
        self.until("the prompt", |screen| screen.lines().last().is_some_and(|hint| hint.contains("/help ·")))
    }

    /// Types a line at the prompt, and sends it.
    #[track_caller]
    pub fn enter(&self, line: &str) -> &Self {
        self.ready().press(line).until(line, |screen| screen.lines().rev().take(2).any(|row| row.ends_with(line)));
        self.press("\r")
    }

    #[track_caller]
    pub fn leave(mut self) {
        self.ready().press("\x04");
        assert_eq!(self.child.wait(), Some(0), "{}", self.screen());
    }

    /// Sends a signal, and gives the exit status. The terminal must be left as a shell needs it.
    pub fn stop(mut self, signal: Signal) -> Option<i32> {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child.0), signal).unwrap();
        let code = self.child.wait();
        assert!(tcgetattr(&*self.pty).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO));
        code
    }

    /// Closes the window, and gives the exit status.
    pub fn close(self) -> Option<i32> {
        let Self { pty, mut child, .. } = self;
        drop(pty);
        child.wait()
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> &Self {
        let started = Instant::now();
        while !holds(&self.screen()) {
            assert!(started.elapsed() < PATIENCE / 4, "waited for {what:?} on:\n{}", self.screen());
            thread::sleep(Duration::from_millis(20));
        }
        self
    }
}

impl Process {
    #[track_caller]
    fn wait(&mut self) -> Option<i32> {
        wait_until("jeden ends", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// It holds the pseudo-terminal only for a moment at a time, so that a test can close it.
fn emulate(pty: &Weak<Pty>, seen: &Mutex<Seen>) {
    let mut buffer = [0; 4096];
    while let Some(held) = pty.upgrade() {
        let (mut pty, tick) = (&*held, Timespec { tv_sec: 0, tv_nsec: 50_000_000 });
        if !matches!(poll(&mut [PollFd::new(pty, PollFlags::IN)], Some(&tick)), Ok(1..)) {
            continue;
        }
        let Ok(length @ 1..) = pty.read(&mut buffer) else { return };
        let mut seen = seen.lock().unwrap();
        for piece in buffer[..length].split_inclusive(|&byte| byte == b'n') {
            seen.emulator.process(piece);
            seen.bytes.extend(piece);
            if seen.bytes.ends_with(WHERE_IS_THE_CURSOR) {
                let (row, column) = seen.emulator.screen().cursor_position();
                _ = pty.write_all(format!("\x1b[{};{}R", row + 1, column + 1).as_bytes());
            }
        }
    }
}
