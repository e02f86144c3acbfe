//! Calls that make or change a session, and that a client may send again, because it never saw the reply.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use jeden_contracts::Digest;
use serde_json::json;

use super::wire::Call;
use crate::fault::Fault;
use crate::locked;

/// For each tenant.
const KEPT: usize = 1024;

/// The calls that have taken effect, each with its session, by tenant, oldest first.
#[derive(Default)]
pub struct Writes(Mutex<HashMap<String, VecDeque<(Digest, String)>>>);

impl Writes {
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
        let digest = Digest::of(named.to_string().as_bytes());

        let mut tenants = locked(&self.0);
        let done = tenants.entry(tenant.to_owned()).or_default();
        if let Some((_, session_id)) = done.iter().find(|(earlier, _)| *earlier == digest) {
            return Ok(session_id.clone());
        }
        let session_id = write()?;
        done.push_back((digest, session_id.clone()));
        done.drain(..done.len().saturating_sub(KEPT));
        Ok(session_id)
    }
}
