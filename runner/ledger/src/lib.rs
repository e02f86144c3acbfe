//! What a session stores. This crate knows nothing of models or tools.

mod artifacts;
pub mod browse;
mod checkpoint;
mod error;
pub mod files;
mod folder;
mod lineage;
pub mod memory;
mod projection;
pub mod pruning;
mod pulse;
mod root;
mod session;
mod sharing;
pub mod transcript;
pub mod usage;

pub use artifacts::{Artifact, Artifacts};
pub use checkpoint::Checkpoint;
pub use error::LedgerError;
pub use projection::{Aside, Projection, WorkPeriod};
pub use pulse::{Beating, LastSign, Pulse};
pub use root::{SessionRoot, belongs_to};
pub use session::{Lease, Session};
pub use sharing::checkout_of;
