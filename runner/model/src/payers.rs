//! What a client remembers of the subscriptions that pay.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use jeden_services::billing::Subscription;

#[derive(Default)]
pub struct Payers {
    pub by_provider: HashMap<String, Choice>,
    /// The subscriptions that the gateway has turned down, whatever the service says of them.
    pub refused: BTreeSet<String>,
    /// The models without a provider that the operator has been told about.
    pub unassigned: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Choice {
    pub subscription: Subscription,
    pub bucket: String,
    pub made: Instant,
    /// Those that came before it, and were spent.
    pub passed_over: Vec<Subscription>,
}
