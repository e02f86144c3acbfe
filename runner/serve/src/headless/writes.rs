//! Changes to retained work that a client may send again, because it never saw the reply.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use jeden_contracts::Digest;
use serde_json::json;

use super::wire::Call;
use crate::fault::Fault;
use crate::locked;

/// For each tenant.
const KEPT: usize = 1024;

/// The calls that have taken effect, by tenant, oldest first.
#[derive(Default)]
pub struct Writes(Mutex<HashMap<String, VecDeque<Digest>>>);

impl Writes {
    /// Does `write`, unless the same call with the same idempotency key has done it already.
    pub fn once(&self, tenant: &str, call: &Call, write: impl FnOnce() -> Result<(), Fault>) -> Result<(), Fault> {
        let Call { method, params, meta } = call;
        if meta.idempotency_key.is_empty() {
            return write();
        }
        let mut named = json!([meta.idempotency_key, method, params]);
        named.sort_all_objects();
        let digest = Digest::of(named.to_string().as_bytes());

        let mut tenants = locked(&self.0);
        let done = tenants.entry(tenant.to_owned()).or_default();
        if !done.contains(&digest) {
            write()?;
            done.push_back(digest);
            done.drain(..done.len().saturating_sub(KEPT));
        }
        Ok(())
    }
}
