//! The tools that a model may call, behind one gate.
//!
//! A [`Registry`] lives as long as an invocation and hands each conversation a [`Toolbox`]. A tool is one type: its
//! fields are its input, its documentation is what the model reads, and one line in `catalog` offers it.

mod artifacts;
mod catalog;
mod context;
mod error;
mod excerpt;
mod files;
mod host;
mod input;
mod processes;
mod registry;
mod schema;
mod search;
mod todo;
mod tool;
mod toolbox;

pub use host::{Approval, ApprovalRequest, Artifact, Host, HostResult, NoHost};
pub use registry::{Registry, Setup};
pub use tool::Effect;
pub use toolbox::Toolbox;
