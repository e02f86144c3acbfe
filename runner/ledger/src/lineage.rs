//! Where the work of a torn session has gone.

use jeden_contracts::transcript::{Record, SessionState};

use crate::folder::TRANSCRIPT;
use crate::transcript::Reader;
use crate::{LedgerError, Session, SessionRoot};

impl SessionRoot {
    /// The session itself, unless it is torn and its work has gone on in a child. Then it is that one, in its turn.
    pub fn follow(&self, mut session: Session) -> Result<Session, LedgerError> {
        while let Some(heir) = self.heir_of(&session)? {
            session = self.open_exactly(&heir)?;
        }
        Ok(session)
    }

    /// The latest child that a torn session has in its own folder, and that has all of its records.
    pub fn heir_of(&self, parent: &Session) -> Result<Option<String>, LedgerError> {
        if !parent.is_torn() {
            return Ok(None);
        }
        let is_child =
            |state: SessionState| state.parent.as_deref() == Some(parent.id()) && state.cwd == parent.state().cwd;
        let begins_where_it_ends = |id: &str| {
            let mut reader = Reader::after(&self.path().join(id).join(TRANSCRIPT), parent.head()).ok()?;
            Some(matches!(reader.next_entry().ok()??.record().ok()?, Record::SessionStarted(_)))
        };
        Ok(self
            .ids()?
            .into_iter()
            .find(|id| self.state(id).is_ok_and(is_child) && begins_where_it_ends(id) == Some(true)))
    }
}
