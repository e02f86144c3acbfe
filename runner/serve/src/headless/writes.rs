//! Calls that make or change a session, and that a client may send again, because it never saw the reply.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use jeden_contracts::Digest;
use serde_json::json;

use super::memos::Memos;
use super::wire::Call;
use crate::fault::Fault;
use crate::locked;

/// For each tenant.
const KEPT: usize = 1024;

/// The calls that have taken effect, each with its session, in a folder for each tenant.
pub struct Writes(Mutex<PathBuf>);

impl Writes {
    pub fn new(folder: PathBuf) -> Self {
        Self(Mutex::new(folder))
    }

    /// Does `write`, unless the same call with the same idempotency key has done it already. Either way it gives
    /// the id of the session that was written.
    pub fn once(
        &self,
        tenant: &str,
        call: &Call,
        write: impl FnOnce() -> Result<String, Fault>,
    ) -> Result<String, Fault> {
        let Call { method, params, meta } = call;
        if meta.idempotency_key.is_empty() {
            return write();
        }
        let mut named = json!([meta.idempotency_key, method, params]);
        named.sort_all_objects();

        let (folder, key) = (locked(&self.0), named.to_string());
        let done = Memos { folder: folder.join(Digest::of(tenant).to_string()), most: KEPT, lifetime: Duration::MAX };
        if let Some(memo) = done.find(&key) {
            return Ok(memo.session_id);
        }
        let session_id = write()?;
        // It has taken effect, and a refusal would only make the client send it again.
        if let Err(error) = done.keep(&key, &session_id) {
            tracing::warn!(%error, "cannot remember an idempotency key");
        }
        Ok(session_id)
    }
}
