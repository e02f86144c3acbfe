//! Without a sandbox a command can reach the record. This notices afterwards if one did.

use std::collections::BTreeSet;
use std::sync::Mutex;

use jeden_contracts::change::{Change, Control};
use jeden_contracts::completion::Status;
use jeden_contracts::transcript::Record;
use jeden_ledger::transcript::Reader;
use jeden_ledger::{LedgerError, Session};
use jeden_workspace::Level;

use super::{Flow, Halt, Run, locked};

pub struct Watch {
    /// The last record from before this invocation.
    start: u64,
    /// The records in which this invocation changed the state.
    own: Mutex<BTreeSet<u64>>,
}

impl Watch {
    pub fn new(session: &Session) -> Self {
        Self { start: session.head().sequence, own: Mutex::default() }
    }

    pub fn note_own_change(&self, session: &Session) {
        locked(&self.own).insert(session.head().sequence);
    }

    /// What is wrong with the transcript. A pause or a cancellation from outside gains a cheat nothing.
    fn tampering(&self, session: &mut Session) -> Result<Option<String>, LedgerError> {
        session.refresh()?;
        let known = session.head();
        let mut reader = Reader::open(&session.transcript_path())?;
        while let Some(entry) = reader.next_entry()? {
            if entry.sequence > self.start
                && !locked(&self.own).contains(&entry.sequence)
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

impl Run<'_> {
    /// Passed before the work is judged and before it is receipted.
    pub fn audit(&self) -> Flow<()> {
        if self.sandbox.level() > Level::None {
            return Ok(());
        }
        let Some(sign) = self.watch.tampering(&mut self.session())? else { return Ok(()) };
        let message = format!(
            "the session's record was changed during the run ({sign}), and without a sandbox a command may have done \
             it. Read `jeden todo list`; go on only if the change was yours"
        );
        let halt = Halt::stop(Status::Blocked, "record", message);
        if let Halt::Stop { status, blocker } = &halt {
            // Stored even if the record now claims that the work is done.
            self.change(Change::Stopped { status: *status, blocker: blocker.clone() })?;
        }
        Err(halt)
    }
}
