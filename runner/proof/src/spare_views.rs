//! The views for runs that are made ahead, and their results.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jeden_contracts::Digest;
use jeden_contracts::proof::CheckRun;
use jeden_workspace::View;

pub struct SpareViews {
    pub views: [View; 2],
    /// Runs that no rule has asked for yet, by their script and their tree.
    ahead: Mutex<HashMap<(Digest, Digest), CheckRun>>,
    /// The checks need the network, so that runs without one are wasted.
    pub is_in_vain: AtomicBool,
}

impl SpareViews {
    pub fn new(views: &Path) -> Self {
        let views = ["second", "third"].map(|name| View::new(views.join(name)).offline());
        Self { views, ahead: Mutex::default(), is_in_vain: AtomicBool::new(false) }
    }

    pub fn ahead(&self) -> MutexGuard<'_, HashMap<(Digest, Digest), CheckRun>> {
        self.ahead.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
