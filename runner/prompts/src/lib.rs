//! What models are told, and the forms in which they may answer. Each prompt can be read whole in `templates`.
//!
//! Nothing here calls a model or knows of a run.

pub mod brief;
pub mod common;
pub mod data;
pub mod dialogue;
mod full;
pub mod grammar;
pub mod profile;
mod small;
pub mod system_prompt;
pub mod window;
