//! What a session stores. This crate knows nothing of models or tools.

pub mod usage;
