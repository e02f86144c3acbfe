//! Slash commands. Each gives a typed view that any front end can render, or an errand for it to have run.

mod catalog;
mod changes;
mod errand;
mod memory;
mod model;
mod scope;
mod session;
mod settings;
mod view;

pub use catalog::{COMMANDS, Need, find, is_command, need_of, run};
pub use scope::Scope;
pub use view::{Errand, ModelChoice, ProofWishes, Rendered, Table, TrayItem, View};
