//! The session as a run writes to it. The front end hears of each change to the work.

use std::collections::BTreeSet;
use std::convert::Infallible;

use jeden_contracts::change::{Change, Control};
use jeden_contracts::completion::Summary;
use jeden_contracts::event::Event;
use jeden_contracts::transcript::Record;
use jeden_home::secrets::redact_all;
use jeden_ledger::transcript::Reader;
use jeden_ledger::{LedgerError, Session};
use jeden_verifier::work::WorkState;

use super::kit::Kit;
use crate::frontend::Frontend;

type Result<T, E = LedgerError> = std::result::Result<T, E>;

pub struct Journal<'a> {
    pub session: &'a mut Session,
    kit: &'a Kit<'a>,
    /// The last record from before this invocation.
    start: u64,
    /// The records in which this invocation changed the state.
    own_changes: BTreeSet<u64>,
}

impl<'a> Journal<'a> {
    pub fn new(session: &'a mut Session, kit: &'a Kit<'a>) -> Self {
        Self { start: session.head().sequence, session, kit, own_changes: BTreeSet::new() }
    }

    pub fn record(&mut self, record: Record) -> Result<()> {
        self.session.append(record)
    }

    /// Has the controller decide on the latest state, and stores its decision. The inner error is its refusal.
    pub fn decide<E>(&mut self, decide: impl FnOnce(&WorkState) -> Result<Change, E>) -> Result<Result<(), E>> {
        let decided = self.session.change(decide)?;
        if decided.is_ok() {
            self.own_changes.insert(self.session.head().sequence);
            self.kit.reporter.event(Event::Completion { state: Box::new(self.summary()) });
        }
        Ok(decided)
    }

    /// For a change that the latest state may rule out. Returns whether it was made.
    pub fn offer(&mut self, decide: impl FnOnce(&WorkState) -> Option<Change>) -> Result<bool> {
        Ok(self.decide(|state| decide(state).ok_or(()))?.is_ok())
    }

    /// For a change that nothing rules out.
    pub fn change(&mut self, decide: impl FnOnce(&WorkState) -> Change) -> Result<()> {
        self.decide::<Infallible>(|state| Ok(decide(state))).map(drop)
    }

    /// The state for a front end, with what programs printed redacted.
    pub fn summary(&self) -> Summary {
        let mut summary = self.session.summary();
        redact_all(&self.kit.redactor, summary.completion.quoted_texts());
        summary
    }

    /// What is wrong with the transcript. A pause or a cancellation from outside gains a cheat nothing.
    pub fn tampering(&mut self) -> Result<Option<String>> {
        self.session.refresh()?;
        let known = self.session.head();
        let mut reader = Reader::open(&self.session.transcript_path())?;
        while let Some(entry) = reader.next_entry()? {
            if entry.sequence > self.start
                && !self.own_changes.contains(&entry.sequence)
                && let Record::CompletionChanged(change) = entry.record()?
                && !matches!(change, Change::Controlled { action: Control::Pause | Control::Cancel, .. })
            {
                return Ok(Some(format!("another process wrote record {}", entry.sequence)));
            }
            if entry.sequence == known.sequence && Some(entry.checksum) == known.checksum {
                return Ok(None);
            }
        }
        Ok(Some("earlier records were rewritten".to_owned()))
    }
}
