//! The stages. Each is a conversation of its own, and none decides anything: it asks the controller.

mod brief;
mod commands_run;
mod compaction;
mod exam;
pub mod execution;
mod inspection;
mod intake;
mod observe;
pub mod outside;
pub mod planning;
mod review;
pub mod system_prompt;
pub mod verification;
