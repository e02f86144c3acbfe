//! Many requests, and a branch that takes only what was proved on top of it.
//!
//! ```text
//! waiting ─ pursue ─ proved ─ land ─ landed
//!    └── a conflict, or a failure on the new tip ──┘
//! ```
//!
//! Each item has a record on a *shelf*, which is a folder or the remote's refs, and a record changes only by
//! compare-and-swap. [`Backlog::take`] pursues an item or lands it. It may be called twice, late or on any machine, so
//! whoever calls it only has to follow a [`Schedule`]: threads in [`local`], and a workflow in `jeden-worker`.

mod board;
mod github;
mod hidden;
pub mod items;
pub mod local;
mod message;
mod night;
mod operator;
mod place;
mod record;
mod remote_url;
mod report;
mod repository;
mod schedule;
mod shelf;
pub mod temporal;
mod work;

pub use board::Backlog;
pub use night::Budget;
pub use operator::Retry;
pub use place::{Address, Place, Temporal};
pub use record::{Fence, Stage, Waivers};
pub use report::{ItemReport, Report};
pub use schedule::{Schedule, Standing, Step, Survey, Task};
pub use work::{Crew, Listener, News};
