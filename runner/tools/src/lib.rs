//! The tools that a model may call, behind one gate.
//!
//! A [`Registry`] lives as long as an invocation and hands each conversation a [`Toolbox`]. A tool is one type: its
//! fields are its input, its documentation is what the model reads, and one line in `catalog` offers it.

mod archives;
mod artifacts;
mod binary;
mod catalog;
mod context;
#[cfg(feature = "documents")]
mod documents;
mod error;
mod excerpt;
mod extensions;
mod files;
mod front_door;
mod gate;
mod generate_image;
mod git;
mod grants;
mod habits;
mod host;
mod image;
mod input;
mod line_range;
mod network;
mod outcome;
mod parser;
mod processes;
mod registry;
mod schema;
mod search;
mod session;
mod setup;
mod sqlite;
#[cfg(feature = "ast")]
mod syntax;
mod tool;
mod toolbox;

pub use extensions::hooks::{Moment, Verdict};
pub use extensions::{ExtensionError, ExtensionSources, KeptServers, McpTransport, SessionFacts, UnhintedTools};
pub use host::{Approval, ApprovalRequest, Artifact, Host, HostResult, MemoryRequest, NoHost};
pub use image::whole_image;
pub use network::HostRule;
pub use parser::{PARSER_ARGUMENT, serve_parser};
pub use processes::without_colours;
pub use registry::{Inventory, Registry, ToolEntry};
pub use setup::Setup;
pub use tool::Effect;
pub use toolbox::Toolbox;
