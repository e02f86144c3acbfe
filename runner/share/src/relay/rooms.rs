//! What the relay holds, and the bounds on it. It keeps tokens only as digests, and nothing on disk.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use hyper::StatusCode;
use jeden_contracts::Digest;
use jeden_contracts::guest::GuestRole;

use crate::cipher::random;
use crate::mailbox::{Page, Tokens};

/// Each guest token has an allowance of its own, so that neither the host nor another role can use up a stop's room.
const GUEST_ALLOWANCE: Load = Load { events: 1000, bytes: 1 << 20 };
const MAX_GUEST_TOKENS: usize = 4;
const PAGE_BYTES: usize = 1 << 20;
const REMEMBERED_CLOSINGS: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub rooms: usize,
    /// Of one room's owner.
    pub events: usize,
    pub bytes: usize,
    /// A room that nobody writes to for this long is closed.
    pub idle: Duration,
}

pub struct Refusal(pub StatusCode, pub String);

type Result<T> = std::result::Result<T, Refusal>;

#[derive(Clone, Copy)]
pub struct Token {
    role: GuestRole,
    digest: Digest,
}

#[derive(Clone, Copy, Default)]
struct Load {
    events: usize,
    bytes: usize,
}

struct Room {
    instance: String,
    owner: Digest,
    guests: Vec<Digest>,
    events: Vec<String>,
    /// By role, and the owner's under `None`. A change of tokens resets none.
    loads: BTreeMap<Option<GuestRole>, Load>,
    written: Instant,
}

pub struct Rooms {
    bounds: Bounds,
    open: HashMap<String, Room>,
    closed: VecDeque<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, cause: impl Into<String>) -> Self {
        Self(status, cause.into())
    }
}

impl Token {
    pub fn read(text: &str) -> Option<Self> {
        let (role, _) = text.split_once('.').filter(|(_, secret)| !secret.is_empty())?;
        Some(Self { role: GuestRole::named(role)?, digest: Digest::of(text) })
    }
}

impl Rooms {
    pub fn new(bounds: Bounds) -> Self {
        Self { bounds, open: HashMap::new(), closed: VecDeque::new() }
    }

    pub fn close_idle(&mut self) {
        let idle = self.open.extract_if(|_, room| room.written.elapsed() > self.bounds.idle);
        self.closed.extend(idle.map(|(name, _)| name));
        self.closed.drain(..self.closed.len().saturating_sub(REMEMBERED_CLOSINGS));
    }

    /// A room that nobody has opened yet is empty.
    pub fn read(&self, name: &str, since: u64) -> Result<Page> {
        let Some(room) = self.open.get(name) else { return self.refuse_if_closed(name).map(|()| Page::default()) };
        let (start, mut bytes) = (usize::try_from(since).unwrap_or(usize::MAX).min(room.events.len()), 0);
        let fits = |event: &&String| {
            let has_space = bytes < PAGE_BYTES;
            bytes += event.len();
            has_space
        };
        let events: Vec<_> = room.events[start..].iter().take_while(fits).cloned().collect();
        Ok(Page { next: (start + events.len()) as u64, events, instance: Some(room.instance.clone()) })
    }

    /// Gives the event's number.
    pub fn post(&mut self, name: &str, token: Token, event: String) -> Result<usize> {
        let owners = Load { events: self.bounds.events, bytes: self.bounds.bytes };
        let room = self.writable(name, token)?;
        let guest = (token.digest != room.owner).then_some(token.role);
        let (load, limit) = (room.loads.entry(guest).or_default(), guest.map_or(owners, |_| GUEST_ALLOWANCE));
        let full = |limit: String| {
            let cause = format!("the room is full: this token may write {limit}. Rotating the links opens a new room");
            Err(Refusal::new(StatusCode::INSUFFICIENT_STORAGE, cause))
        };
        if load.events >= limit.events {
            return full(format!("{} events", limit.events));
        }
        if load.bytes + event.len() > limit.bytes {
            return full(format!("{} bytes", limit.bytes));
        }
        *load = Load { events: load.events + 1, bytes: load.bytes + event.len() };
        room.events.push(event);
        room.written = Instant::now();
        Ok(room.events.len())
    }

    /// Gives the room's instance.
    pub fn set_tokens(&mut self, name: &str, token: Token, tokens: &Tokens) -> Result<String> {
        let owner = Token::read(&tokens.token).filter(|owner| owner.role == GuestRole::Full);
        let guests: Option<Vec<_>> = tokens.guests.iter().map(|guest| Some(Token::read(guest)?.digest)).collect();
        let Some((owner, guests)) = owner.zip(guests.filter(|guests| guests.len() <= MAX_GUEST_TOKENS)) else {
            let cause = format!("`token` must be full.SECRET, and `guests` at most {MAX_GUEST_TOKENS} of ROLE.SECRET");
            return Err(Refusal::new(StatusCode::BAD_REQUEST, cause));
        };
        let room = self.writable(name, token)?;
        if token.digest != room.owner {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "only the room's owner may change its tokens"));
        }
        (room.owner, room.guests, room.written) = (owner.digest, guests, Instant::now());
        Ok(room.instance.clone())
    }

    /// The first full token to write to a name opens that room, and owns it.
    fn writable(&mut self, name: &str, token: Token) -> Result<&mut Room> {
        if token.role == GuestRole::View {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "the view role cannot write"));
        }
        if !self.open.contains_key(name) {
            self.open_room(name, token)?;
        }
        let room =
            self.open.get_mut(name).filter(|room| room.owner == token.digest || room.guests.contains(&token.digest));
        room.ok_or_else(|| {
            Refusal::new(StatusCode::FORBIDDEN, "the room does not take this token; it may have been rotated")
        })
    }

    fn open_room(&mut self, name: &str, token: Token) -> Result<()> {
        if token.role != GuestRole::Full {
            self.refuse_if_closed(name)?;
            return Err(Refusal::new(StatusCode::NOT_FOUND, "there is no such room, and only a full token opens one"));
        }
        if self.open.len() >= self.bounds.rooms {
            let cause =
                format!("the relay holds its limit of {} rooms; try later, or raise --max-rooms", self.bounds.rooms);
            return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, cause));
        }
        let (instance, (guests, events, loads)) = (hex::encode(random::<8>()), Default::default());
        let room = Room { instance, owner: token.digest, guests, events, loads, written: Instant::now() };
        self.closed.retain(|closed| closed != name);
        self.open.insert(name.to_owned(), room);
        Ok(())
    }

    fn refuse_if_closed(&self, name: &str) -> Result<()> {
        if !self.closed.iter().any(|closed| closed == name) {
            return Ok(());
        }
        let idle = humantime::format_duration(self.bounds.idle);
        Err(Refusal::new(StatusCode::GONE, format!("the room was closed after {idle} without a write")))
    }
}
