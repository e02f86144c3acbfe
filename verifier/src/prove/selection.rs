//! A control needs only a few tests. Leaving the other test files out of its tree selects them under any runner.

use std::time::Duration;

use super::{Edit, Trial, Variant};
use crate::language::Source;
use crate::pinning::{is_test_path, paths};
use crate::tree::Tree;

/// A quicker check is run whole.
const SLOW: Duration = Duration::from_secs(2);

impl Trial<'_> {
    /// `tree` with no test files but `kept`, if that could save time.
    ///
    /// The rest may not work without the others, so only what the run says of a test by name can be relied on.
    pub fn selecting(&self, tree: &Variant, kept: &[&str]) -> Option<Variant> {
        let has_census = self.shown.as_ref().is_some_and(|run| run.census.is_some());
        if self.duration() < SLOW || !has_census || kept.is_empty() {
            return None;
        }
        let files = tree.files(self.case.work);
        let holds_tests = |path: &str| {
            let source = files.text(path).and_then(|text| Source::read(path, &text).ok());
            source.is_some_and(|source| !source.tests().is_empty())
        };
        let is_other = |path: &&str| is_test_path(path) && paths::is_code(path) && !kept.contains(path);
        let others: Vec<&str> = files.paths().filter(is_other).filter(|path| holds_tests(path)).collect();
        (!others.is_empty()).then(|| others.iter().fold(tree.clone(), |tree, path| tree.with(path, Edit::Removed)))
    }
}
