//! Which acts of guests are carried out. Each is in the ledger before it takes effect.

use std::collections::BTreeMap;

use jeden_contracts::event::Event;
use jeden_contracts::guest::GuestRole;
use jeden_contracts::transcript::Record;
use jeden_home::{Home, OperationError};

use super::desk::{Desk, SharedDesk, Wish};
use crate::messages::{Act, Note, Petition};

const MAX_GUESTS_OF_A_ROLE: usize = 1000;
const MAX_WAITING: usize = 32;

pub struct Admission {
    home: Home,
    /// The number of each guest's last act.
    counts: BTreeMap<GuestRole, BTreeMap<u32, u64>>,
}

impl Admission {
    pub fn new(home: Home) -> Self {
        Self { home, counts: BTreeMap::new() }
    }

    /// Gives the act back if it is admitted.
    pub fn admit(&mut self, role: GuestRole, petition: Petition, shared: &SharedDesk) -> Option<Act> {
        let Petition { guest, number, act } = petition;
        let counts = self.counts.entry(role).or_default();
        let last = counts.get(&guest).copied().unwrap_or(0);
        if number <= last {
            shared.lock().warn(format!("rejected a replayed act of the {role} link"));
            return None;
        }
        if last == 0 && counts.len() >= MAX_GUESTS_OF_A_ROLE {
            shared.lock().warn_all(format!("the {role} link has had {MAX_GUESTS_OF_A_ROLE} guests; rotate the links"));
            return None;
        }
        counts.insert(guest, number);
        let in_order = if number == last + 1 { Ok(()) } else { Err("it came out of order; send it again".to_owned()) };
        match in_order.and_then(|()| act.vet(role)).and_then(|()| self.carry_out(role, &act, shared)) {
            Ok(()) => Some(act),
            Err(reason) => {
                shared.lock().publish(Note::Refused { guest, reason });
                None
            }
        }
    }

    /// After a rotation, when no earlier act can be opened any more.
    pub fn forget_guests(&mut self) {
        self.counts.clear();
    }

    fn carry_out(&self, role: GuestRole, act: &Act, shared: &SharedDesk) -> Result<(), String> {
        let session = {
            let desk = shared.lock();
            obstacle(act, &desk).map_or(Ok(()), Err)?;
            desk.session.clone().ok_or("the host has no session yet")?
        };
        let (kind, text) = (act.kind(), act.text().unwrap_or_default());
        let recorded = self.record(&session, Record::GuestActed { role, act: kind, text: text.to_owned() });
        let desk = &mut *shared.lock();
        if let Err(error) = recorded {
            desk.warn(format!("a guest's `{kind}` could not be recorded: {error}"));
            // A full disk must not keep anybody from stopping the run.
            if !matches!(act, Act::Stop) {
                return Err("the host could not record it".into());
            }
        }
        let text = desk.teller.text(text);
        let message = format!("guest ({role}): {kind} {text}").trim_end().to_owned();
        desk.notices.push(Event::Status { message });
        desk.publish(Note::Acted { role, act: kind, text });
        match act.clone() {
            Act::Answer { revision, text } => desk.wishes.push_front(Wish::Answer { revision, text }),
            Act::Request { text } => {
                if desk.stop.is_some() {
                    desk.announce("that request waits for the work before it");
                }
                desk.wishes.push_back(Wish::Request { text });
            }
            Act::Say { text } => desk.interjections.push(text),
            Act::Stop => {
                desk.drop_wishes("the run was stopped");
                desk.stop.iter().for_each(|stop| stop.cancel());
            }
            Act::Rotate { .. } => {}
        }
        Ok(())
    }

    fn record(&self, session: &str, record: Record) -> Result<(), OperationError> {
        Ok(self.home.open_session(session)?.append(record)?)
    }
}

fn obstacle(act: &Act, desk: &Desk) -> Option<&'static str> {
    let is_answered = desk.wishes.iter().any(|wish| matches!(wish, Wish::Answer { .. }));
    match act {
        _ if desk.is_closing => Some("the host is leaving"),
        Act::Answer { revision, .. } if is_answered || desk.teller.standing.blocked_at != Some(*revision) => {
            Some("the work no longer waits for that answer")
        }
        Act::Say { .. } if desk.teller.standing.blocked_at.is_some() && !desk.has_executor => {
            Some("the work is blocked, and /answer TEXT answers it")
        }
        Act::Say { .. } if !desk.has_executor => Some("no executor is at work"),
        Act::Say { .. } | Act::Request { .. } if desk.interjections.len() + desk.wishes.len() >= MAX_WAITING => {
            Some("too many lines are waiting already; try again later")
        }
        Act::Request { .. } => desk.no_requests,
        Act::Stop if desk.stop.is_none() => Some("nothing is running"),
        _ => None,
    }
}
