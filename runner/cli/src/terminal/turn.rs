//! One operation in the terminal. The engine works on its own thread, and this one owns the screen and the keys.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

use jeden_contracts::completion::Summary;
use jeden_contracts::event::Event;
use jeden_contracts::job::Operation;
use jeden_engine::{Approval, ApprovalRequest, CancellationToken, Frontend, Runner};
use jeden_ledger::Session;

use super::dialog::{Item, edit};
use super::ending::{AT_WORK, CLOSED, LOOK_EVERY, is_told_to_end};
use super::screen::{Key, Screen, spinner};
use super::story::Story;
use super::tasks;
use crate::error::Result;
use crate::output::style::{BOLD, DIM, NAME, WARN, coloured_diff, printable};

/// How long a key may wait, and the least time between two frames.
const FRAME: Duration = Duration::from_millis(25);
/// As much as a main thread has.
const ENGINE_STACK: usize = 8 << 20;

/// What lasts from one turn to the next.
#[derive(Debug, Default)]
pub struct Carried {
    /// The flags whose calls the user has allowed until they leave.
    pub allowed: BTreeSet<String>,
    /// What the editor starts with, such as text that was typed during a turn.
    pub draft: String,
}

enum Message {
    Event(Event),
    Approve { tool: String, detail: String, flag: Option<String>, reply: Sender<Approval> },
    Ask { question: String, options: Vec<String>, reply: Sender<Option<String>> },
}

struct Relay(Sender<Message>);

impl Frontend for Relay {
    fn event(&self, event: Event) {
        let _ = self.0.send(Message::Event(event));
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        let (reply, answer) = mpsc::channel();
        let (tool, detail, flag) = (request.tool.into(), request.detail.into(), request.flag.map(str::to_owned));
        let _ = self.0.send(Message::Approve { tool, detail, flag, reply });
        await_reply(&answer).unwrap_or(Approval::NobodyToAsk)
    }

    fn ask(&self, question: &str, options: &[String]) -> Option<String> {
        let (reply, answer) = mpsc::channel();
        let _ = self.0.send(Message::Ask { question: question.to_owned(), options: options.to_vec(), reply });
        await_reply(&answer)?
    }
}

fn await_reply<T>(answer: &Receiver<T>) -> Option<T> {
    loop {
        match answer.recv_timeout(LOOK_EVERY) {
            Err(RecvTimeoutError::Timeout) if !CLOSED.is_cancelled() => {}
            reply => return reply.ok(),
        }
    }
}

struct Turn<'a> {
    screen: Screen,
    story: Story,
    cancel: CancellationToken,
    carried: &'a mut Carried,
}

pub fn run(runner: &Runner, session: &mut Session, operation: Operation, carried: &mut Carried) -> Result<()> {
    let (cancel, (sender, messages)) = (CLOSED.child_token(), mpsc::channel());
    let mut story = Story::new(runner.settings().communication.effective());
    story.latest = Some(session.summary());
    let mut turn = Turn { screen: Screen::enter()?, story, cancel: cancel.clone(), carried };
    let summary = thread::scope(|scope| -> Result<Summary> {
        let engine = thread::Builder::new().name("engine".into()).stack_size(ENGINE_STACK);
        let engine = engine.spawn_scoped(scope, || {
            let _at_work = AT_WORK.lock();
            runner.run(session, operation, &Relay(sender), &cancel)
        })?;
        // With the terminal gone, nobody could stop the work.
        let watched = turn.watch(messages).inspect_err(|_| cancel.cancel());
        let summary = engine.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        watched?;
        Ok(summary?)
    })?;
    turn.story.conclude(&summary);
    turn.flush();
    Ok(())
}

impl Turn<'_> {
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
            match key {
                Key::Interrupt => self.cancel.cancel(),
                Key::Tasks => self.story.line(&format!("\n{}", tasks::list(self.story.latest.as_ref()))),
                key => edit(&mut self.carried.draft, key),
            }
        }
        if is_told_to_end() {
            self.cancel.cancel();
        }
        Ok(())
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
        footer.extend(self.carried.draft.lines().last().map(|line| format!("{NAME}›{NAME:#} {line}")));
        footer
    }

    fn ask(&mut self, question: &str, options: &[String]) -> io::Result<Option<String>> {
        self.read_keys()?;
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
