//! Wire and stored types, their JSON Schemas and the tolerant answer reader.
//!
//! Nothing here touches files, clocks or the network. Serializing is a promise: a change to a stored type must keep
//! old sessions readable.

pub mod answer;
pub mod blocker;
pub mod change;
pub mod chat;
pub mod comparison;
pub mod completion;
pub mod conditions;
pub mod contract;
pub mod diff;
mod digest;
pub mod event;
pub mod guest;
mod ids;
mod isolation;
pub mod job;
mod named;
pub mod proof;
mod quoted;
pub mod receipt;
pub mod remedy;
pub mod rules;
mod runner;
pub mod schema;
pub mod terms;
pub mod text;
pub mod tool;
pub mod transcript;
pub mod validation;
pub mod view;

pub use digest::Digest;
pub use ids::{CheckId, ObservationId, RequestId, TaskId};
