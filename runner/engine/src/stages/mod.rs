//! The stages. Each is a conversation of its own, and none decides anything: it asks the controller.

mod brief;
mod commands_run;
mod compaction;
mod earlier_turns;
mod exam;
pub mod execution;
mod inspection;
mod instructions;
mod intake;
mod observe;
pub mod outside;
pub mod planning;
mod review;
pub mod surroundings;
pub mod system_prompt;
pub mod verification;
