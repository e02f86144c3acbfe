//! What a session changed: showing it, putting it back, and bringing it into the checkout. None needs an endpoint.

mod apply;
mod attribution;
pub(crate) mod closing;
mod patch;
pub(crate) mod pending;
pub(crate) mod rivals;
mod undo;

use std::path::Path;

use jeden_ledger::Session;
use jeden_workspace::{Destination, Policy, Tracker};

pub use self::apply::{Application, Outcome};
pub use self::attribution::Doubt;
pub use self::patch::SessionChanges;
pub use self::undo::{Direction, Restoration};
use crate::runner::sandbox_policy;
use crate::{Confinement, Engine, EngineError, confinement};

impl Engine {
    /// Reads a folder with a session's store.
    pub(crate) fn tracker(&self, session: &Session, folder: &Path) -> Result<Tracker, EngineError> {
        Ok(Tracker::open(folder, session.store_path())?.excluding(self.masked_paths(session.completion())))
    }

    pub(crate) fn destination(&self, session: &Session, folder: &Path) -> Result<Destination, EngineError> {
        // Broken settings must not keep anyone from their work.
        let settings = self.sources(folder).load().unwrap_or_default().settings;
        let masked = self.masked_paths(session.completion());
        let policy = sandbox_policy(self, folder, &settings, &Confinement::default(), masked);
        Ok(Destination::around(Policy { ceiling: confinement::ceiling(self.environment())?, ..policy }))
    }
}
