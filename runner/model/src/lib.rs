//! The client of a model endpoint: wire formats, streams, retries and prices. It knows nothing of tools or tasks.
//!
//! Calls block. Nothing is opened, resolved or loaded before the first one.

mod answer;
mod assembler;
mod body;
mod bundled;
mod catalog;
mod client;
mod endpoint;
mod error;
mod format;
mod history;
mod limits;
mod message;
mod payers;
mod policy;
mod progress;
mod quirks;
mod refusal;
mod request;
mod signing;
mod sse;
mod transport;

pub use catalog::{Catalog, ModelInfo};
pub use client::Client;
pub use endpoint::{Endpoint, EndpointError, Service};
pub use error::{Failure, FailureKind, ModelError};
pub use history::{History, estimate_tokens};
pub use limits::{MAX_ANSWER_BYTES, MAX_CALLS_PER_ANSWER};
pub use message::CallResult;
pub use policy::{BillingTarget, Policy};
pub(crate) use progress::Listener;
pub use progress::Progress;
pub use request::{Completion, Request};
