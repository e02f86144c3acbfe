//! How a run ended, as JUnit cases and as Markdown, for CI and for a pull request.
//!
//! An executor may later read a report, so it holds neither the command nor the output of a hidden check.

pub mod markdown;
mod rows;
pub mod text;

pub use rows::{cases, failure};
