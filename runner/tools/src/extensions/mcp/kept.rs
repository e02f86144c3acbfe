//! Servers that outlast an invocation, so that they keep their state from one turn of a conversation to the next.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use jeden_workspace::Policy;

use super::connection::Server;

pub(super) type ByName = BTreeMap<String, Arc<Server>>;

/// The servers end with the last clone.
#[derive(Clone, Default)]
pub struct KeptServers(Arc<Mutex<Option<Kept>>>);

struct Kept {
    /// What they were started under. Under any other, such as one that hides more, they start anew.
    policy: Policy,
    servers: ByName,
}

impl KeptServers {
    /// Replaces each of `wanted` by the same server as it already runs, keeps them all, and ends any other.
    pub(super) fn exchange(&self, wanted: &mut ByName, policy: &Policy) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let running = kept.take().filter(|kept| kept.policy == *policy).map(|kept| kept.servers);
        for (name, server) in running.unwrap_or_default() {
            if let Some(fresh) = wanted.get_mut(&name).filter(|fresh| server.can_stand_in_for(fresh)) {
                *fresh = server;
            }
        }
        *kept = Some(Kept { policy: policy.clone(), servers: wanted.clone() });
    }
}

impl fmt::Debug for KeptServers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeptServers").finish_non_exhaustive()
    }
}
