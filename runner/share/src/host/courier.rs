//! The one thread that talks to the relay, so that the run never waits for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jeden_contracts::event::Event;
use jeden_services::ServiceError;

use super::admission::Admission;
use super::desk::{Alert, Contact, SharedDesk};
use crate::handover::Handover;
use crate::keys::{Keys, Opened};
use crate::mailbox::{Mailbox, POLL_EVERY, Page, Tokens, is_room_gone};
use crate::messages::{Act, Bulletin, Note};

/// Setting the tokens again keeps a quiet room open.
const HEARTBEAT: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// So many bulletins go out before acts are looked for again.
const POSTS_IN_A_ROW: usize = 32;

pub type Listener = Box<dyn Fn(Alert<'_>) + Send>;

pub struct Courier {
    shared: Arc<SharedDesk>,
    mailbox: Mailbox,
    admission: Admission,
    listener: Listener,
    room: Room,
    /// For the guest who asked for the rotation that is due.
    handover: Option<Handover>,
}

/// What the courier knows of its room at the relay.
struct Room {
    keys: Arc<Keys>,
    instance: Option<String>,
    claimed: Option<Instant>,
    since: u64,
    sent: u64,
}

impl Room {
    fn new(keys: Arc<Keys>) -> Self {
        Self { keys, instance: None, claimed: None, since: 0, sent: 0 }
    }
}

impl Courier {
    pub fn new(shared: Arc<SharedDesk>, mailbox: Mailbox, admission: Admission, listener: Listener) -> Self {
        let room = Room::new(shared.lock().keys.clone());
        Self { shared, mailbox, admission, listener, room, handover: None }
    }

    pub fn run(mut self) {
        let mut pause = POLL_EVERY;
        loop {
            let is_closing = self.shared.lock().is_closing;
            let outcome = self.exchange();
            self.note_contact(outcome.as_ref().err());
            pause = if outcome.is_ok() { POLL_EVERY } else { (2 * pause).min(LONGEST_PAUSE) };
            match outcome {
                Ok(Backlog::Some) => {}
                outcome if is_closing => {
                    self.shared.lock().is_delivered = Some(outcome.is_ok());
                    return self.shared.wake();
                }
                _ => drop(self.shared.wait_until(pause, |desk| desk.is_closing)),
            }
        }
    }

    fn exchange(&mut self) -> Result<Backlog, ServiceError> {
        self.follow_rotation();
        let page = match self.mailbox.read(&self.room.keys.room, self.room.since) {
            Err(error) if is_room_gone(&error) => Page::default(),
            page => page?,
        };
        let is_as_left = page.instance == self.room.instance && page.next >= self.room.since;
        if is_as_left {
            self.room.since = page.next;
            page.events.iter().for_each(|event| self.receive(event));
            self.follow_rotation();
        }
        if !is_as_left || self.room.claimed.is_none_or(|at| at.elapsed() > HEARTBEAT) {
            self.claim(is_as_left)?;
        }
        for _ in 0..POSTS_IN_A_ROW {
            let Some(bulletin) = self.shared.lock().history.after(self.room.sent) else { return Ok(Backlog::None) };
            self.post(&bulletin)?;
            self.room.sent = bulletin.number;
        }
        Ok(Backlog::Some)
    }

    /// A room that is not as it was left is told everything again.
    fn claim(&mut self, is_as_left: bool) -> Result<(), ServiceError> {
        let keys = self.room.keys.clone();
        let tokens = Tokens { token: keys.own_token(), guests: keys.guest_tokens() };
        let instance = self.mailbox.set_tokens(&keys.room, &tokens.token, &tokens)?;
        if !is_as_left || instance != self.room.instance {
            self.room = Room { instance, ..Room::new(keys) };
        }
        self.room.claimed = Some(Instant::now());
        Ok(())
    }

    fn post(&self, bulletin: &Bulletin) -> Result<(), ServiceError> {
        let keys = &self.room.keys;
        self.mailbox.post(&keys.room, &keys.own_token(), keys.seal(bulletin))
    }

    /// It is opened with the latest keys, so an old link is void from the moment of a rotation.
    fn receive(&mut self, event: &str) {
        let keys = self.shared.lock().keys.clone();
        let (role, petition) = match keys.open(event) {
            Opened::Genuine(opened) => opened,
            Opened::NotForMe => return,
            Opened::Forged => return self.shared.lock().warn("rejected an event that no present link wrote".into()),
        };
        match self.admission.admit(role, petition, &self.shared) {
            Some(Act::Rotate { key }) => {
                self.shared.lock().keys = Keys::generate().into();
                let links = self.shared.lock().links();
                self.handover = Handover::seal(&links, &key);
                (self.listener)(Alert::NewLinks(&links));
            }
            Some(Act::Answer { .. } | Act::Request { .. }) => (self.listener)(Alert::Wish),
            _ => {}
        }
        self.shared.wake();
    }

    /// The old keys are void whether or not the relay hears of it.
    fn follow_rotation(&mut self) {
        let keys = self.shared.lock().keys.clone();
        if keys.room == self.room.keys.room {
            return;
        }
        let notes = vec![Note::Rotated { handover: self.handover.take() }];
        let _ = self.post(&Bulletin { number: 0, is_oldest: false, notes });
        let nobodys = Tokens { token: Keys::generate().own_token(), guests: Vec::new() };
        let _ = self.mailbox.set_tokens(&self.room.keys.room, &self.room.keys.own_token(), &nobodys);
        self.admission.forget_guests();
        self.room = Room::new(keys);
    }

    fn note_contact(&self, failure: Option<&ServiceError>) {
        let mut desk = self.shared.lock();
        let before = desk.contact;
        desk.contact = match (failure, before) {
            (None, _) => Contact::Made,
            (Some(_), Contact::Untried | Contact::NeverMade) if self.room.claimed.is_none() => Contact::NeverMade,
            (Some(_), _) => Contact::Lost,
        };
        match (failure, before) {
            (Some(error), Contact::Untried | Contact::Made) => {
                desk.warn(format!("{error}; the work goes on, and guests catch up when the relay takes it again"));
            }
            (None, Contact::NeverMade | Contact::Lost) => {
                desk.notices.push(Event::Status { message: "the relay answers again".into() });
            }
            _ => {}
        }
        self.shared.wake();
    }
}

/// Whether bulletins are still to be sent.
enum Backlog {
    None,
    Some,
}
