//! The guest's end: it reads what the host has said, in the host's order, and sends acts.

use std::time::{Duration, Instant};

use jeden_contracts::guest::GuestRole;
use jeden_engine::CancellationToken;
use jeden_services::{Environment, ServiceError};

use crate::cipher::random;
use crate::handover::Half;
use crate::keys::Opened;
use crate::link::Link;
use crate::mailbox::{Mailbox, POLL_EVERY, is_room_gone};
use crate::messages::{Act, Bulletin, Note, Petition};

const FORGED: &str = "rejected an event that the host did not write";
const NO_FIT: &str = "rejected an event that the host did not write, unless the link is mistyped; copy it again";
const UNHEARD: &str = "the host has not taken up your line, and may be gone; the relay keeps it for the host";
/// A host that is there takes up an act at its next look at the relay.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Guest {
    link: Link,
    mailbox: Mailbox,
    id: u32,
    acts_sent: u64,
    instance: Option<String>,
    since: u64,
    /// The number of the last bulletin that was accepted.
    latest: u64,
    /// Set while new links are asked for.
    half: Option<Half>,
    /// When an act was sent, if the host has said nothing since.
    unheard_since: Option<Instant>,
}

pub enum Heard {
    Note(Note),
    /// Something was rejected or is missing.
    Warning(&'static str),
    /// The links that this guest asked for. It goes on under the new one of its role.
    NewLinks(Vec<Link>),
    /// The relay cannot be read now. That may pass.
    Outage(String),
    /// The relay has closed the room.
    Gone(String),
    /// All that the relay holds has been read.
    UpToDate,
}

impl Guest {
    pub const POLL_EVERY: Duration = POLL_EVERY;

    pub fn new(link: Link, environment: &Environment, cancel: CancellationToken) -> Result<Self, ServiceError> {
        let mailbox = Mailbox::new("the start of the link", &link.relay, environment, cancel)?;
        let id = u32::from_le_bytes(random());
        Ok(Self {
            link,
            mailbox,
            id,
            acts_sent: 0,
            instance: None,
            since: 0,
            latest: 0,
            half: None,
            unheard_since: None,
        })
    }

    pub fn role(&self) -> GuestRole {
        self.link.role
    }

    /// Until it is, nothing can be sent: a full token would open the room, and so take it from the host.
    pub fn is_room_open(&self) -> bool {
        self.instance.is_some() || self.since > 0
    }

    /// Reads one page.
    pub fn listen(&mut self) -> Vec<Heard> {
        let page = match self.mailbox.read(&self.link.room, self.since) {
            Ok(page) => page,
            Err(error) if is_room_gone(&error) => return vec![Heard::Gone(error.message)],
            Err(error) => return vec![Heard::Outage(error.message)],
        };
        if std::mem::replace(&mut self.instance, page.instance) != self.instance && self.since > 0 {
            self.since = 0;
            return Vec::new();
        }
        let mut heard = Vec::new();
        let has_advanced = std::mem::replace(&mut self.since, page.next) < page.next;
        for event in &page.events {
            match self.link.open(event) {
                Opened::Genuine(bulletin) => self.accept(bulletin, &mut heard),
                Opened::NotForMe => {}
                Opened::Forged => heard.push(Heard::Warning(if self.latest == 0 { NO_FIT } else { FORGED })),
            }
        }
        if self.unheard_since.take_if(|sent| sent.elapsed() > PATIENCE).is_some() {
            heard.push(Heard::Warning(UNHEARD));
        }
        if let Some(Heard::NewLinks(links)) = heard.iter().find(|heard| matches!(heard, Heard::NewLinks(_)))
            && let Some(link) = links.iter().find(|link| link.role == self.link.role)
        {
            (self.link, self.instance, self.since, self.acts_sent) = (link.clone(), None, 0, 0);
        } else if page.events.is_empty() || !has_advanced {
            heard.push(Heard::UpToDate);
        }
        heard
    }

    fn accept(&mut self, Bulletin { number, is_oldest, notes }: Bulletin, heard: &mut Vec<Heard>) {
        self.unheard_since = None;
        if let [Note::Rotated { handover }] = &notes[..] {
            let links = self.half.take().zip(handover.as_ref()).and_then(|(half, handover)| handover.open(half));
            return heard.push(links.map_or(Heard::Note(Note::Rotated { handover: None }), Heard::NewLinks));
        }
        match number.saturating_sub(self.latest) {
            // An honest host repeats itself too, when it cannot know what the relay has kept.
            0 => return,
            1 => {}
            _ if is_oldest => heard.push(Heard::Warning("the host no longer has some earlier events")),
            _ => return heard.push(Heard::Warning("rejected an event that came out of order")),
        }
        self.latest = number;
        let is_for_me = |note: &Note| !matches!(note, Note::Refused { guest, .. } if *guest != self.id);
        heard.extend(notes.into_iter().filter(is_for_me).map(Heard::Note));
    }

    /// That the relay has it does not mean that the host has: a note says what became of it.
    pub fn act(&mut self, act: Act) -> Result<(), String> {
        act.vet(self.link.role)?;
        if !self.is_room_open() {
            return Err("the host is not at the relay now; try again once it is".into());
        }
        self.acts_sent += 1;
        let sealed = self.link.seal(&Petition { guest: self.id, number: self.acts_sent, act });
        let (event, token) = sealed.ok_or("this link cannot act")?;
        self.mailbox.post(&self.link.room, &token, event).map_err(|error| {
            // Whether it arrived is unknown, so the count starts again under another id.
            (self.id, self.acts_sent) = (u32::from_le_bytes(random()), 0);
            error.message
        })?;
        self.unheard_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    pub fn rotate(&mut self) -> Result<(), String> {
        let (half, key) = Half::generate().ok_or("the system has no random bytes")?;
        self.half = Some(half);
        self.act(Act::Rotate { key })
    }
}
