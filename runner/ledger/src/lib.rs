//! What a session stores. This crate knows nothing of models or tools.

mod artifacts;
mod error;
mod files;
mod projection;
mod root;
mod session;
pub mod transcript;
pub mod usage;

pub use artifacts::{Artifact, Artifacts};
pub use error::LedgerError;
pub use projection::Projection;
pub use root::SessionRoot;
pub use session::{Lease, Session};
