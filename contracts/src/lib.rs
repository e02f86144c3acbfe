//! Wire and stored types, their JSON Schemas and the tolerant answer reader.
//!
//! Nothing here touches files, clocks or the network. Serializing is a promise: a change to a stored type must keep
//! old sessions readable.

pub mod chat;
mod digest;
mod ids;
pub mod proof;
pub mod terms;
pub mod tool;

pub use digest::Digest;
pub use ids::{CheckId, ObservationId, RequestId, TaskId};
