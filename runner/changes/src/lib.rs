//! What a session changed in its workspace: recording it, showing it, putting it back, bringing it into the checkout,
//! and clearing away what is left. None of it needs an endpoint.

mod apply;
mod attribution;
mod checked_diff;
pub mod chores;
mod closing;
mod patch;
mod pending;
pub mod prune;
mod reading;
mod recorder;
mod removal;
mod reviewed_diff;
mod rivals;
mod tidy;
mod undo;
pub mod vouching;

pub use apply::{Application, Outcome, apply, is_merged};
pub use attribution::Doubt;
pub use checked_diff::checked_diff;
pub use patch::SessionChanges;
pub use pending::finish_pending;
pub use recorder::Recorder;
pub use reviewed_diff::{Trees, reviewed_diff};
pub use tidy::tidy;
pub use undo::{Direction, Restorable, Restoration, restorable, restore};
