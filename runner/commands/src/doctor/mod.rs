//! Finds out, by trying, whether a pursuit could run here. It costs one small model call.

mod diagnosis;
mod mcp;
mod probes;
mod services;

pub use diagnosis::{Diagnosis, Health};
pub use probes::diagnose;
