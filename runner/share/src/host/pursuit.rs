//! A shared pursuit, which waits for an answer when it is blocked, and takes up the requests that guests add.

use std::time::{Duration, Instant};

use jeden_contracts::completion::{Completion, Mode, Status, Summary};
use jeden_contracts::event::Event;
use jeden_contracts::job::{NewRequest, Operation};
use jeden_contracts::terms::{Check, GivenTerms};
use jeden_engine::{CancellationToken, Frontend, Runner};
use jeden_home::OperationError;
use jeden_ledger::Session;

use super::desk::{Contact, Wish};
use super::handle::Host;
use super::onlooker::Onlooker;
use crate::mailbox::POLL_EVERY;
use crate::messages::Note;
use crate::standing::Standing;

const NO_MODEL: &str = "this run has no review, so each of its requests needs a written contract";

type Result<T> = std::result::Result<T, OperationError>;

impl Host {
    /// For the session that it attends. `run` performs one operation. All must count against one [`Runner::spending`], or an answer would renew the limits.
    pub fn pursue(
        &self,
        (runner, session, first): (&Runner, &mut Session, Operation),
        patience: Duration,
        (own, cancel): (&dyn Frontend, &CancellationToken),
        run: impl Fn(&mut Session, Operation, &dyn Frontend, &CancellationToken) -> Result<Summary>,
    ) -> Result<Summary> {
        let (stop, started, mut operation) = (cancel.child_token(), Instant::now(), first);
        let earlier = session.work().requests.iter().map(|request| &request.given);
        let is_unreviewed = earlier.chain(operation.request().map(|it| &it.given)).any(|given| given.no_review);
        self.shared.lock().no_requests = is_unreviewed.then_some(NO_MODEL);
        self.shared.lock().stop = Some(stop.clone());
        loop {
            let ended = self.watch(own, &stop, true, |frontend| run(session, operation, frontend, &stop));
            let summary = ended.inspect_err(|_| self.announce_failure())?;
            // This status decides the exit, and may be stricter than the last that was stored.
            let mut desk = self.shared.lock();
            let note = desk.teller.standing_of(&summary);
            desk.publish(note);
            drop(desk);

            let time_left = runner.options().limits.timeout.map(|limit| limit.saturating_sub(started.elapsed()));
            let patience = patience.min(time_left.unwrap_or(patience));
            let next = match summary.completion.status {
                _ if stop.is_cancelled() => None,
                Status::Complete => self.take_wish(session).map(|wish| operation_for(wish, &summary.completion)),
                Status::Blocked => self.await_answer(session, &summary.completion, patience, own, &stop)?,
                _ => None,
            };
            match next {
                Some(next) => operation = next,
                None => return Ok(summary),
            }
        }
    }

    fn await_answer(
        &self,
        session: &mut Session,
        state: &Completion,
        patience: Duration,
        own: &dyn Frontend,
        stop: &CancellationToken,
    ) -> Result<Option<Operation>> {
        let answers = |session: &Session| session.work().requests.iter().map(|it| it.answers.len()).sum::<usize>();
        let (onlooker, started, answered) = (Onlooker { own, shared: &self.shared }, Instant::now(), answers(session));
        let is_answer = |wish: &Wish| matches!(wish, Wish::Answer { .. });
        let mut is_announced = false;
        while started.elapsed() < patience && !stop.is_cancelled() {
            let (contact, has_answer) = {
                let desk = self.shared.lock();
                (desk.contact, desk.wishes.front().is_some_and(is_answer))
            };
            onlooker.pass_on_notices();
            if contact == Contact::NeverMade {
                break;
            }
            if contact != Contact::Untried && !std::mem::replace(&mut is_announced, true) {
                self.announce_wait(state, patience, own);
            }
            if has_answer {
                match self.take_wish(session) {
                    Some(Wish::Answer { .. }) => return Ok(Some(Operation::Continue)),
                    // A request waits until the work before it is verified.
                    other => other.into_iter().for_each(|request| self.shared.lock().wishes.push_front(request)),
                }
            }
            // The operator may act from another shell.
            session.refresh()?;
            if session.work().revision != state.revision {
                return Ok((answers(session) > answered && !session.is_running()).then_some(Operation::Continue));
            }
            drop(self.shared.wait_until(POLL_EVERY, |desk| desk.wishes.front().is_some_and(is_answer)));
        }
        Ok(None)
    }

    /// Work may be stored as verified and still fail to be handed over, and guests must not take that for success.
    fn announce_failure(&self) {
        let desk = &mut *self.shared.lock();
        let (status, blocker) = (Status::Failed, Some("the host says why".to_owned()));
        desk.publish(Note::Standing(
            Standing { status, blocker, blocked_at: None, ..desk.teller.standing.clone() }.into(),
        ));
    }

    fn announce_wait(&self, state: &Completion, patience: Duration, own: &dyn Frontend) {
        let wait = humantime::format_duration(Duration::from_secs(patience.as_secs().max(1)));
        self.announce(&format!("the host waits up to {wait} for an answer"));
        let cause = state.blocker.as_ref().map_or("", |blocker| &blocker.message);
        let cause = self.shared.lock().teller.secrets.redact(cause).into_owned();
        own.event(Event::Warning {
            message: format!("blocked: {cause}\nWaiting up to {wait} for a guest's answer or `jeden todo answer`; Ctrl-C ends the wait"),
        });
        own.event(Event::Status { message: "waiting for an answer".into() });
    }
}

fn operation_for(wish: Wish, state: &Completion) -> Operation {
    match wish {
        Wish::Answer { .. } => Operation::Continue,
        Wish::Request { text } => {
            NewRequest { prompt: text, mode: Mode::Pursuit, given: inherited_terms(state) }.into()
        }
    }
}

/// The operator's terms, and every command check so far: a guest's request must not undo what was verified.
fn inherited_terms(state: &Completion) -> GivenTerms {
    let Some(latest) = state.requests.last() else { return GivenTerms::default() };
    let mut given = GivenTerms { tasks: None, ..latest.given.clone() };
    let frozen = latest.frozen.iter().flat_map(|frozen| &frozen.terms.checks);
    for visible in frozen.filter(|frozen| !frozen.origin.is_hidden()) {
        if let Check::Command { command } = &visible.check
            && !given.checks.contains(command)
        {
            given.checks.push(command.clone());
        }
    }
    given
}
