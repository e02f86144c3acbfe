//! One turn of a conversation, the same under every front end. An errand goes in; events and an outcome come out.

mod enclosures;
pub mod mentions;
mod outcome;
mod turn;

pub use enclosures::Enclosure;
pub use outcome::{Outcome, UNVERIFIED};
pub use turn::{Setting, Turn, check_settings};
