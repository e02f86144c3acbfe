//! A run's folder: what goes into it, and how it is sealed.

mod reports;
mod seal;
mod state;
mod store;
pub mod trace;

pub use reports::REPORT;
pub use seal::{faults, seal, write_trace};
pub use state::keep_state;
pub use store::{LATEST, Store, is_private_key};
