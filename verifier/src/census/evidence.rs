//! What a census is taken from, and what comes of it.

use jeden_contracts::proof::Census;

use crate::pinning::Reach;
use crate::tree::Tree;

/// All that one run of a check left behind.
pub struct Evidence<'a> {
    /// What its [`script`] printed, free of colour codes.
    pub output: &'a str,
    pub reports: &'a [Report],
    pub reach: &'a Reach,
    /// The files that it ran on.
    pub tree: &'a dyn Tree,
}

/// A file that a run wrote where runners put their reports.
pub struct Report {
    pub path: String,
    /// Its content, or why there is none.
    pub text: Result<String, String>,
}

#[derive(Default)]
pub struct Reading {
    /// `None` when no known runner reported.
    pub census: Option<Census>,
    /// Words for each report that could not be read.
    pub unread: Vec<String>,
}
