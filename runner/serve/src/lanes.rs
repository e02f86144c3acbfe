//! Sessions work side by side, and what one of them replies comes in the order of its calls.

use std::collections::HashMap;
use std::thread::{Scope, ScopedJoinHandle};

pub struct Lanes<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    latest: HashMap<String, ScopedJoinHandle<'scope, ()>>,
}

impl<'scope, 'env> Lanes<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>) -> Self {
        Self { scope, latest: HashMap::new() }
    }

    /// Does `work` on a thread of its own, once the session's earlier work has ended.
    pub fn queue(&mut self, session: String, work: impl FnOnce() + Send + 'scope) {
        self.latest.retain(|_, thread| !thread.is_finished());
        let earlier = self.latest.remove(&session);
        let thread = self.scope.spawn(move || {
            drop(earlier.map(ScopedJoinHandle::join));
            work();
        });
        self.latest.insert(session, thread);
    }
}
