//! Shared sessions. A [`Host`] tells of a run, a [`Guest`] follows it and may act, and a [`Relay`] carries what they
//! have sealed. Neither end trusts the relay, and the host trusts a guest only as far as its link goes.

mod cipher;
mod guest;
mod handover;
mod host;
mod keys;
mod link;
mod mailbox;
mod messages;
mod relay;
mod standing;

pub use guest::{Guest, Heard};
pub use host::{Alert, Host, Wish};
pub use link::Link;
pub use messages::{Act, Note};
pub use relay::{Bounds, Relay};
pub use standing::{RequestLine, Standing, TaskLine};
