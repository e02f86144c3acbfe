//! Settings, context files and contracts.
//!
//! Settings come in layers: the environment over the project's file over the user's files over the defaults. Every
//! path and variable is passed in through [`Sources`]; nothing here knows about sessions or models.

mod code_hider;
pub mod communication;
pub mod context;
mod contract_file;
pub mod contracts;
mod document;
mod edit;
mod env_file;
mod error;
mod keys;
mod language;
mod layers;
mod settings;
pub mod workspace;

pub use contract_file::read_contract_file;
pub use document::{parse_json, read_json, split_front_matter};
pub use edit::Layer;
pub use env_file::{merge_env_file, store_in_env_file};
pub use error::{Error, Result};
pub use language::Language;
pub use layers::{Config, Entry, Origin, Sources};
pub use settings::*;
