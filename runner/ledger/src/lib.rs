//! What a session stores. This crate knows nothing of models or tools.

mod artifacts;
pub mod browse;
mod checkpoint;
mod error;
mod files;
pub mod memory;
mod projection;
mod root;
mod session;
pub mod transcript;
pub mod usage;

pub use artifacts::{Artifact, Artifacts};
pub use checkpoint::Checkpoint;
pub use error::LedgerError;
pub use projection::Projection;
pub use root::{LOST_RACE, SessionRoot, belongs_to};
pub use session::{Lease, Session};
