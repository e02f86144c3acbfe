//! A run's folder: what goes into it, and how it is sealed.

mod complaint;
mod history;
mod reports;
mod seal;
mod state;
mod store;
pub mod trace;

pub use history::{runs_in, share_binaries};
pub use reports::REPORT;
pub use seal::{faults, seal, write_trace};
pub use state::keep_state;
pub use store::{LATEST, Store, is_private_key};
