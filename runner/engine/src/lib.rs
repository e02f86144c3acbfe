//! The stages of a pursuit and the loop around them. Operations go in and events come out.
//!
//! ```text
//! request ─ intake ─ (exam) ─ freeze ─ execution ─ checks ─ observe ─ review ─ controller
//!                                          └──── unmet: the cause goes back ────┘
//! ```
//!
//! A front end makes an [`Engine`], has it [`prepare`](Engine::prepare) a [`Runner`], and runs an [`Operation`] on a
//! session. Calls block. Nothing here knows the terminal, the home folder or the process's environment.

mod attachments;
mod attempts;
mod changes;
mod checked_diff;
mod concealing;
mod confinement;
mod conversation;
mod data;
mod doctor;
mod engine;
mod error;
mod frontend;
mod grace;
mod grammar;
mod hidden_files;
mod isolation;
mod mcp_diagnosis;
pub mod offline;
mod operation;
pub mod operator;
mod pairing;
mod presenting;
pub mod proving;
mod prune;
mod recall;
mod routing;
mod run;
mod runner;
mod settings;
pub mod slash;
mod small_model;
mod stages;
mod stall;
mod tidy;
mod toolkit;
pub mod trial;
mod vouching;
mod window;

pub use attachments::{attach, attachment_of};
pub use attempts::Race;
pub use changes::{Application, Direction, Doubt, Outcome, Restoration, SessionChanges};
pub use checked_diff::checked_diff;
pub use doctor::{Diagnosis, Health};
pub use engine::Engine;
pub use error::EngineError;
pub use frontend::{Approval, ApprovalRequest, Frontend};
pub use isolation::{Isolator, workplace};
pub use jeden_ledger::Session;
pub use jeden_tools::McpTransport;
pub use operation::{Confinement, Limits, NewRequest, Operation, OutsideExecutor, RunOptions};
pub use prune::{PruneOptions, Pruning};
pub use runner::Runner;
pub use settings::{CommunicationChange, CommunicationReport, ContractsReport};
pub use tokio_util::sync::CancellationToken;
