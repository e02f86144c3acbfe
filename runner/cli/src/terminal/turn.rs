//! One operation in the terminal. The engine works on its own thread, and this one owns the screen and the keys.

use std::collections::{BTreeSet, VecDeque};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

use jeden_commands::slash;
use jeden_engine::{Approval, CancellationToken};
use jeden_ledger::Session;
use jeden_turns::Outcome;

use super::console::Console;
use super::dialog::{Item, edit};
use super::ending::{AT_WORK, CLOSED, is_told_to_end};
use super::layout::{rows, size};
use super::relay::{Message, Relay, Unread};
use super::screen::{Key, Screen, spinner};
use super::story::Story;
use super::tasks;
use crate::error::Result;
use crate::output::style::{BOLD, DIM, NAME, WARN, coloured_diff, one_line, printable};

/// How long a key may wait, and the least time between two frames.
const FRAME: Duration = Duration::from_millis(25);
/// After this long without a key, the user is no longer in the middle of a word.
const PAUSE_IN_TYPING: Duration = Duration::from_secs(1);
/// As much as a main thread has.
const ENGINE_STACK: usize = 8 << 20;

/// What lasts from one turn to the next.
#[derive(Debug, Default)]
pub struct Carried {
    /// The flags whose calls the user has allowed until they leave.
    pub allowed: BTreeSet<String>,
    /// What the editor starts with, such as text that was typed during a turn.
    pub draft: String,
    /// Lines that were entered during a turn and are not for its executor. Each gets a prompt of its own.
    pub held: VecDeque<String>,
}

struct Turn<'a> {
    screen: Screen,
    story: Story,
    cancel: CancellationToken,
    carried: &'a mut Carried,
    /// `None` if the turn has no executor to tell.
    unread: Option<&'a Unread>,
}

pub fn run(mut work: jeden_turns::Turn, console: &mut Console, carried: &mut Carried) -> Result<()> {
    let (session, guests) = (console.session.as_mut(), &console.guests);
    let (cancel, (sender, messages), unread) = (CLOSED.child_token(), mpsc::channel(), Unread::default());
    let mut story = Story::new(work.runner().settings().communication.effective());
    story.latest = session.as_deref().filter(|_| work.needs_session()).map(Session::summary);
    let screen = Screen::enter()?;
    let mut turn =
        Turn { screen, story, cancel: cancel.clone(), carried, unread: work.has_executor().then_some(&unread) };
    let outcome = thread::scope(|scope| -> Result<Outcome> {
        let engine = thread::Builder::new().name("engine".into()).stack_size(ENGINE_STACK);
        let engine = engine.spawn_scoped(scope, || {
            let _at_work = AT_WORK.lock();
            guests.run(&mut work, session, &Relay { messages: sender, unread: &unread }, &cancel)
        })?;
        // With the terminal gone, nobody could stop the work.
        let watched = turn.watch(messages).inspect_err(|_| cancel.cancel());
        let outcome = engine.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        watched?;
        Ok(outcome?)
    });
    outcome.iter().for_each(|outcome| turn.story.conclude(outcome));
    turn.hand_back(std::mem::take(&mut unread.lines()));
    turn.flush();
    outcome.map(drop)
}

impl<'a> Turn<'a> {
    fn watch(&mut self, messages: Receiver<Message>) -> io::Result<()> {
        let started = Instant::now();
        loop {
            let frame_ends = Instant::now() + FRAME;
            while let Some(time_left) = frame_ends.checked_duration_since(Instant::now()) {
                match messages.recv_timeout(time_left) {
                    Ok(message) => self.receive(message)?,
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
            }
            self.read_keys()?;
            self.flush();
            self.screen.draw(&self.footer(started.elapsed()))?;
        }
    }

    fn flush(&mut self) {
        self.screen.print(&self.story.take_unprinted());
    }

    fn receive(&mut self, message: Message) -> io::Result<()> {
        match message {
            Message::Event(event) => self.story.tell(event),
            Message::Approve { tool, detail, flag, reply } => drop(reply.send(self.approve(&tool, detail, flag)?)),
            Message::Ask { question, options, reply } => drop(reply.send(self.ask(&question, &options)?)),
        }
        Ok(())
    }

    fn read_keys(&mut self) -> io::Result<()> {
        while let Some(key) = self.screen.key(Duration::ZERO)? {
            self.press(key);
        }
        if is_told_to_end() {
            self.cancel.cancel();
        }
        Ok(())
    }

    /// Keys that are meant for a line must not answer a question that comes up under them.
    fn let_typing_end(&mut self) -> io::Result<()> {
        self.read_keys()?;
        while !self.carried.draft.is_empty()
            && !self.cancel.is_cancelled()
            && let Some(key) = self.screen.key(PAUSE_IN_TYPING)?
        {
            self.press(key);
            self.screen.draw(&self.typed())?;
        }
        Ok(())
    }

    fn press(&mut self, key: Key) {
        match (key, self.addressee()) {
            (Key::Interrupt, _) => self.cancel.cancel(),
            (Key::Tasks, _) => self.story.line(&format!("\n{}", tasks::list(self.story.latest.as_ref()))),
            (Key::Enter, Some(unread)) => {
                unread.lines().push(std::mem::take(&mut self.carried.draft).trim().to_owned())
            }
            (Key::Enter, None) if !self.carried.draft.trim().is_empty() => {
                self.carried.held.push_back(std::mem::take(&mut self.carried.draft))
            }
            (key, _) => edit(&mut self.carried.draft, key),
        }
    }

    /// Where Enter would send the draft. A command waits for the prompt.
    fn addressee(&self) -> Option<&'a Unread> {
        let draft = self.carried.draft.trim();
        self.unread.filter(|_| !draft.is_empty() && !slash::is_command(draft))
    }

    /// Lines that came too late become a request only if the user sends them again.
    fn hand_back(&mut self, mut lines: Vec<String>) {
        if !lines.is_empty() {
            self.story.line(&format!(
                "{WARN}note:{WARN:#} the turn ended before the executor got your line; it is at the prompt"
            ));
            lines.extend(Some(std::mem::take(&mut self.carried.draft)).filter(|draft| !draft.is_empty()));
            self.carried.draft = lines.join("\n");
        }
    }

    /// The rows for what was sent and is not read yet, and for the draft.
    fn typed(&self) -> Vec<String> {
        let waiting = |line: &String| format!("{DIM}  for its next step: {}{DIM:#}", one_line(line, 200));
        let mut typed = self.unread.map_or_else(Vec::new, |unread| unread.lines().iter().map(waiting).collect());
        let held = |line: &String| format!("{DIM}  this waits for the prompt: {}{DIM:#}", one_line(line, 200));
        typed.extend(self.carried.held.iter().map(held));
        if let Some(line) = self.carried.draft.lines().last() {
            let fate =
                if self.addressee().is_some() { "Enter tells the executor" } else { "this waits for the prompt" };
            typed.extend(rows(&format!("{NAME}›{NAME:#} {line}"), size().0 - 1));
            typed.push(format!("{DIM}  {fate}{DIM:#}"));
        }
        typed
    }

    fn footer(&self, elapsed: Duration) -> Vec<String> {
        let mut footer = self.story.arriving();
        let status = match self.cancel.is_cancelled() {
            true => spinner("stopping", elapsed),
            false => {
                format!("{} {DIM}· Ctrl-C interrupt · Ctrl-T tasks{DIM:#}", spinner(&self.story.activity, elapsed))
            }
        };
        footer.extend([String::new(), status]);
        footer.extend(self.typed());
        footer
    }

    fn ask(&mut self, question: &str, options: &[String]) -> io::Result<Option<String>> {
        self.let_typing_end()?;
        self.story.line(&format!("\n{WARN}?{WARN:#} {BOLD}{}{BOLD:#}", printable(question)));
        self.flush();
        let items = options.iter().map(String::as_str).chain(["Something else…"]).map(|option| Item::new(option, ""));
        let chosen = if options.is_empty() { Some(0) } else { self.screen.choose("", &items.collect::<Vec<_>>())? };
        let answer = match chosen.map(|index| options.get(index)) {
            Some(Some(option)) => Some(option.clone()),
            Some(None) => self.screen.ask("", "")?.filter(|answer| !answer.is_empty()),
            None => None,
        };
        answer.iter().for_each(|answer| self.story.line(&format!("{NAME}›{NAME:#} {}", printable(answer))));
        Ok(answer)
    }

    fn approve(&mut self, tool: &str, detail: String, flag: Option<String>) -> io::Result<Approval> {
        // Keys that came before the question are no answer to it.
        self.read_keys()?;
        if self.cancel.is_cancelled() {
            return Ok(Approval::Denied);
        }
        if flag.as_ref().is_some_and(|flag| self.carried.allowed.contains(flag)) {
            return Ok(Approval::Granted);
        }
        self.let_typing_end()?;
        if self.cancel.is_cancelled() {
            return Ok(Approval::Denied);
        }
        // Nothing is left out or stripped: the user allows exactly what they see.
        coloured_diff(&visible(&detail)).lines().for_each(|line| self.story.line(&format!("  {line}")));
        self.flush();
        let mut choices = vec![Item::new("Cancel", "decline this call"), Item::new("Yes", "allow it once")];
        choices.extend(flag.as_ref().map(|flag| Item::new("Always", format!("as with {flag}, until you leave"))));
        let question = format!("\n{WARN}Allow{WARN:#} {BOLD}{}{BOLD:#}{WARN}?{WARN:#}", visible(tool));
        match self.screen.choose(&question, &choices)? {
            Some(0) => return Ok(Approval::Denied),
            Some(1) => {}
            Some(_) => self.carried.allowed.extend(flag),
            None => {
                self.cancel.cancel();
                return Ok(Approval::Denied);
            }
        }
        self.story.approved = detail;
        Ok(Approval::Granted)
    }
}

/// Control characters, and those that reorder text, spelled out.
fn visible(text: &str) -> String {
    let spelled = |letter: char| match letter {
        '\n' | '\t' => letter.to_string(),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => letter.escape_unicode().to_string(),
        _ if letter.is_control() => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    text.chars().map(spelled).collect()
}
