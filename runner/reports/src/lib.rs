//! How a run ended, as JUnit cases, Markdown and HTML, for CI and for a pull request.
//!
//! An executor may later read a report, so it holds neither the command nor the output of a hidden check.

pub mod html;
pub mod markdown;
pub mod review;
mod rows;
pub mod text;

pub use rows::{cases, failure};
