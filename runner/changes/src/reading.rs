//! Reads a folder as a session does, without running the session.

use std::path::Path;

use jeden_contracts::job::Confinement;
use jeden_home::{Home, OperationError, sandbox};
use jeden_ledger::Session;
use jeden_workspace::{Destination, Policy, Tracker};

/// Reads a folder with a session's store.
pub fn tracker(home: &Home, session: &Session, folder: &Path) -> Result<Tracker, OperationError> {
    Ok(Tracker::open(folder, session.store_path())?.excluding(home.masked_paths(session.work())))
}

/// What git says of the folder.
pub fn destination(home: &Home, session: &Session, folder: &Path) -> Result<Destination, OperationError> {
    // Broken settings must not keep anyone from their work.
    let settings = home.sources(folder).load().unwrap_or_default().settings.sandbox;
    let policy = sandbox::policy(home, folder, &settings, &Confinement::default(), home.masked_paths(session.work()));
    Ok(Destination::around(Policy { ceiling: sandbox::ceiling(home)?, ..policy }))
}
