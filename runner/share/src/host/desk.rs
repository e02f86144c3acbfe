//! What the run's thread and the courier's share. Nobody calls the relay while holding it.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jeden_contracts::event::Event;
use jeden_contracts::guest::GuestRole;
use jeden_engine::CancellationToken;

use super::history::History;
use super::teller::Teller;
use crate::keys::Keys;
use crate::link::Link;
use crate::messages::Note;

/// What a guest wants that takes a run.
#[derive(Debug, Clone)]
pub enum Wish {
    Answer { revision: u64, text: String },
    Request { text: String },
}

/// What the front end hears at once, on the courier's thread.
pub enum Alert<'a> {
    Wish,
    /// A guest has replaced the links.
    NewLinks(&'a [Link]),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Contact {
    #[default]
    Untried,
    NeverMade,
    Made,
    Lost,
}

pub struct Desk {
    pub relay: String,
    pub keys: Arc<Keys>,
    pub teller: Teller,
    pub history: History,
    /// The folder of the session whose ledger takes the acts.
    pub session: Option<String>,
    /// Stops what is under way, if anything is.
    pub stop: Option<CancellationToken>,
    pub has_executor: bool,
    /// Why no request can be added, if none can.
    pub no_requests: Option<&'static str>,
    pub interjections: Vec<String>,
    pub wishes: VecDeque<Wish>,
    /// For the operator, at the front end's next chance.
    pub notices: Vec<Event>,
    pub contact: Contact,
    pub is_closing: bool,
    /// Whether the relay took the last events, once the courier has ended.
    pub is_delivered: Option<bool>,
}

impl Desk {
    pub fn new(relay: String) -> Self {
        Self {
            relay,
            keys: Keys::generate().into(),
            teller: Teller::default(),
            history: History::default(),
            session: None,
            stop: None,
            has_executor: false,
            no_requests: None,
            interjections: Vec::new(),
            wishes: VecDeque::new(),
            notices: Vec::new(),
            contact: Contact::default(),
            is_closing: false,
            is_delivered: None,
        }
    }

    pub fn links(&self) -> [Link; 4] {
        GuestRole::ALL.map(|role| self.keys.link(&self.relay, role))
    }

    pub fn publish(&mut self, note: impl Into<Option<Note>>) {
        note.into().into_iter().for_each(|note| self.history.add(note));
    }

    /// To guests alone.
    pub fn announce(&mut self, message: &str) {
        let note = self.teller.status(message);
        self.publish(note);
    }

    /// To the operator alone. A flood of the same is said once.
    pub fn warn(&mut self, message: String) {
        let warning = Event::Warning { message };
        if !self.notices.contains(&warning) {
            self.notices.push(warning);
        }
    }

    /// To both.
    pub fn warn_all(&mut self, message: String) {
        self.announce(&message);
        self.warn(message);
    }

    /// Tells both sides of each wish that will not be carried out.
    pub fn drop_wishes(&mut self, cause: &str) {
        for Wish::Answer { text, .. } | Wish::Request { text } in std::mem::take(&mut self.wishes) {
            let text = self.teller.text(&text);
            self.warn_all(format!("{cause} before it took up a guest's words, which must be given again: {text}"));
        }
    }
}

pub struct SharedDesk {
    desk: Mutex<Desk>,
    changed: Condvar,
}

impl SharedDesk {
    pub fn new(desk: Desk) -> Self {
        Self { desk: Mutex::new(desk), changed: Condvar::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, Desk> {
        self.desk.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wake(&self) {
        self.changed.notify_all();
    }

    pub fn wait_until(&self, at_most: Duration, holds: impl Fn(&Desk) -> bool) -> MutexGuard<'_, Desk> {
        let waited = self.changed.wait_timeout_while(self.lock(), at_most, |desk| !holds(desk));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
