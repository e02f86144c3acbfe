//! Slash commands. They call no model, and each gives a typed view that any front end can render.

mod catalog;
mod memory;
mod scope;
mod session;
mod settings;
mod view;

pub use catalog::{COMMANDS, find, is_command, run};
pub use scope::Scope;
pub use view::{Rendered, Table, TrayItem, View};
