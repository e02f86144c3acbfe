//! The stages of a pursuit and the loop around them. A job goes in, and events and a summary come out.
//!
//! ```text
//! request ─ intake ─ (exam) ─ freeze ─ execution ─ checks ─ observe ─ review ─ controller
//!                                          └──── unmet: the cause goes back ────┘
//! ```
//!
//! A front end has a [`Runner`] prepared, and runs an operation on a session. Calls block. Read `pursuit` first: it is
//! the whole course of a run. Nothing here knows the terminal or the process's environment.

mod agent;
mod aside;
mod context;
mod delegation;
mod ending;
mod executor;
mod frontend;
mod invocation;
mod pursuit;
mod run;
mod runner;
mod stages;

pub use executor::claim::{Claim, Executor};
pub use executor::compaction::Compacted;
pub use frontend::{Approval, ApprovalRequest, Frontend};
pub use invocation::run_with;
pub use run::budget::{Limit, Spending};
pub use run::halt::{During, Flow, Halt, Stop};
pub use run::kit::Kit;
pub use run::state::Run;
pub use runner::{Purpose, Runner};
pub use tokio_util::sync::CancellationToken;
