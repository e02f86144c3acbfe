//! The terminal under `--share`.

use std::sync::atomic::Ordering;

use jeden_commands::slash::Errand;
use jeden_contracts::completion::Status;
use jeden_contracts::event::Event;
use jeden_engine::{CancellationToken, Frontend};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;
use jeden_share::{Host, Wish};
use jeden_turns::{Outcome, Turn};

use super::ending::WAKE_THE_PROMPT;
use crate::error::{CliError, Result};
use crate::sharing::{print_links, print_notices};

/// Without `--share` there are none, and everything passes through.
#[derive(Default)]
pub struct Guests(Option<Host>);

impl Guests {
    pub fn invite(relay: &str, home: &Home) -> Result<Self> {
        let mut host = Host::new(relay, home)?;
        host.start(home, |_| WAKE_THE_PROMPT.store(true, Ordering::Relaxed))?;
        Ok(Self(Some(host)))
    }

    pub fn are_invited(&self) -> bool {
        self.0.is_some()
    }

    pub fn guarding(&self, home: Home) -> Home {
        self.0.iter().fold(home, |home, host| host.guarding(home))
    }

    pub fn show_links(&self) {
        self.0.iter().for_each(|host| print_links(&host.links()));
    }

    /// `/share`
    pub fn command(&self, wants_rotation: bool) -> Result<&'static str> {
        let host = self
            .0
            .as_ref()
            .ok_or_else(|| CliError::Usage("nothing is shared; start jeden with --share RELAY".into()))?;
        if wants_rotation {
            host.rotate();
        }
        self.show_links();
        Ok(if wants_rotation { "The earlier links are void." } else { "`/share rotate` replaces these links." })
    }

    /// Between two turns: shows guests how the session stands, and gives what they want run.
    pub fn errand(&self, home: &Home, session: &mut Session) -> Result<Option<Errand>> {
        let Some(host) = &self.0 else { return Ok(None) };
        host.attend(home, session)?;
        let wish = host.take_wish(session);
        let _ = print_notices(host.take_notices());
        Ok(wish.map(|wish| match wish {
            Wish::Answer { .. } => Errand::Continue,
            Wish::Request { text } => Errand::Request(text),
        }))
    }

    /// A guest's stop cancels `cancel`.
    pub fn run(
        &self,
        turn: &mut Turn,
        session: Option<&mut Session>,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Result<Outcome, OperationError> {
        // A proof has a session of its own, which is not the one that is shared.
        let Some(host) = self.0.as_ref().filter(|_| turn.needs_session()) else {
            return turn.run(session, frontend, cancel);
        };
        let outcome = host.watch(frontend, cancel, turn.has_executor(), |frontend| turn.run(session, frontend, cancel));
        match &outcome {
            Ok(Outcome::Answered { text, .. }) => host.announce(&format!("an unverified answer: {text}")),
            Ok(outcome) if outcome.status() == Some(Status::Blocked) => {
                frontend.event(Event::Status { message: "a guest may answer, or you, with /answer TEXT".into() });
            }
            _ => {}
        }
        outcome
    }

    pub fn tell_of_refusal(&self) {
        self.0.iter().for_each(|host| host.announce("the turn could not be run; the host says why"));
    }
}

impl Drop for Guests {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|host| drop(print_notices(host.close())));
    }
}
