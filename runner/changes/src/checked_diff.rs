//! What a request changed, for a front end to show.

use jeden_contracts::RequestId;
use jeden_home::OperationError;
use jeden_ledger::Session;
use jeden_workspace::Tracker;

/// From the request's baseline to the tree that was last checked, in about `budget` bytes. It is read from the
/// session's store, never from the workspace.
pub fn checked_diff(session: &Session, id: RequestId, budget: usize) -> Result<String, OperationError> {
    let request =
        session.work().request(id).ok_or_else(|| OperationError::Usage(format!("there is no request {id}")))?;
    let Some((frozen, proof)) = request.frozen.as_ref().zip(request.proof.as_ref()) else { return Ok(String::new()) };
    let render = || {
        let tracker = Tracker::open(&session.state().cwd, session.store_path())?;
        let changes = jeden_workspace::diff(&tracker.load(frozen.baseline.snapshot)?, &tracker.load(proof.tree)?);
        if changes.is_empty() { Ok(String::new()) } else { tracker.render(&changes, budget) }
    };
    render().map_err(OperationError::machine)
}
