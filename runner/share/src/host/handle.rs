//! What a front end holds while it shares.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use jeden_contracts::event::Event;
use jeden_engine::{CancellationToken, Frontend};
use jeden_home::operator::{self, Act, Intervention};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;
use jeden_secrets::SHARE_LINK_VARIABLE;

use super::admission::Admission;
use super::courier::Courier;
use super::desk::{Alert, Contact, Desk, SharedDesk, Wish};
use super::onlooker::Onlooker;
use crate::keys::Keys;
use crate::link::Link;
use crate::mailbox::Mailbox;
use crate::messages::Note;

/// How long the last events may take, once the work has ended.
const PARTING_TIME: Duration = Duration::from_secs(3);

pub struct Host {
    pub(super) shared: Arc<SharedDesk>,
    mailbox: Mailbox,
    is_started: bool,
}

impl Host {
    /// Makes the keys, and calls nobody yet.
    pub fn new(relay: &str, home: &Home) -> Result<Self, OperationError> {
        let address = if relay.contains("://") { relay.to_owned() } else { format!("http://{relay}") };
        let mailbox = Mailbox::new("--share", &address, home.environment(), CancellationToken::new());
        let mailbox = mailbox.map_err(OperationError::usage)?;
        Ok(Self { shared: SharedDesk::new(Desk::new(mailbox.address())).into(), mailbox, is_started: false })
    }

    /// The home for a shared run: the keys are credentials in it, and a log that they were printed to is out of reach.
    pub fn guarding(&self, mut home: Home) -> Home {
        home.withholds_logs = true;
        let with_keys =
            |home: Home, link: &Link| home.with_variable(&format!("{SHARE_LINK_VARIABLE}_{}", link.role), &link.keys());
        self.links().iter().fold(home, with_keys)
    }

    pub fn start(&mut self, home: &Home, listener: impl Fn(Alert<'_>) + Send + 'static) -> Result<(), OperationError> {
        let admission = Admission::new(home.clone());
        let courier = Courier::new(self.shared.clone(), self.mailbox.clone(), admission, Box::new(listener));
        thread::Builder::new().name("share".into()).spawn(|| courier.run()).map_err(OperationError::machine)?;
        self.is_started = true;
        Ok(())
    }

    pub fn links(&self) -> [Link; 4] {
        self.shared.lock().links()
    }

    pub fn rotate(&self) {
        self.shared.lock().keys = Keys::generate().into();
    }

    /// Guests see this session as it stands, and their acts go into its ledger.
    pub fn attend(&self, home: &Home, session: &mut Session) -> Result<(), OperationError> {
        let (secrets, summary) = (self.guarding(home.clone()).redactor_for(session), session.current_summary()?);
        let (desk, folder) = (&mut *self.shared.lock(), Some(session.path().to_string_lossy().into_owned()));
        if std::mem::replace(&mut desk.session, folder) != desk.session && !std::mem::take(&mut desk.wishes).is_empty()
        {
            desk.warn_all("the host has changed sessions, so what guests had asked for is not begun".into());
        }
        desk.teller.secrets = secrets;
        let note = desk.teller.standing_of(&summary);
        desk.publish(note);
        Ok(())
    }

    /// Lets guests follow some work, and stop it by cancelling `stop`.
    pub fn watch<T>(
        &self,
        own: &dyn Frontend,
        stop: &CancellationToken,
        has_executor: bool,
        work: impl FnOnce(&dyn Frontend) -> T,
    ) -> T {
        let mut desk = self.shared.lock();
        (desk.has_executor, desk.teller.stage) = (has_executor, None);
        let outer = desk.stop.replace(stop.clone());
        drop(desk);
        let onlooker = Onlooker { own, shared: &self.shared };
        let ended = work(&onlooker);
        let mut desk = self.shared.lock();
        (desk.has_executor, desk.stop) = (false, outer);
        for line in std::mem::take(&mut desk.interjections) {
            let line = desk.teller.text(&line);
            desk.warn_all(format!("the work ended before the executor got a guest's line: {line}"));
        }
        drop(desk);
        onlooker.pass_on_notices();
        ended
    }

    /// The next thing that guests want run. An answer is stored before it is given out.
    pub fn take_wish(&self, session: &mut Session) -> Option<Wish> {
        loop {
            let wish = self.shared.lock().wishes.pop_front()?;
            let Wish::Answer { revision, text } = &wish else { return Some(wish) };
            let answer =
                Intervention { target: None, revision: Some(*revision), act: Act::Answer { text: text.clone() } };
            match operator::intervene(session, &answer) {
                Ok(_) => return Some(wish),
                Err(error) => self.shared.lock().warn_all(format!("a guest's answer was not taken: {error}")),
            }
        }
    }

    pub fn announce(&self, message: &str) {
        self.shared.lock().announce(message);
    }

    /// What the operator has not been told yet.
    pub fn take_notices(&self) -> Vec<Event> {
        std::mem::take(&mut self.shared.lock().notices)
    }

    /// Tells guests that it is over. Gives what the operator should still hear.
    pub fn close(&mut self) -> Vec<Event> {
        if !std::mem::take(&mut self.is_started) {
            return Vec::new();
        }
        let mut desk = self.shared.lock();
        desk.drop_wishes("the host left");
        desk.publish(Note::Closed);
        desk.is_closing = true;
        let has_been_reached = desk.contact != Contact::NeverMade;
        drop(desk);
        self.shared.wake();
        let patience = if has_been_reached { PARTING_TIME } else { PARTING_TIME / 6 };
        let mut desk = self.shared.wait_until(patience, |desk| desk.is_delivered.is_some());
        if desk.is_delivered != Some(true) {
            desk.warn("the relay did not take the last events, so guests may not see how it ended".into());
        }
        std::mem::take(&mut desk.notices)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.close();
    }
}
