//! `jeden prune`: removes finished sessions, their worktrees, and the snapshots that no session needs.

mod candidate;
mod removal;
mod request;
mod selection;
mod store;
mod sweep;

pub use request::{PruneOptions, Pruning};
pub use sweep::prune;
