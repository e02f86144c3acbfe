//! Finds the test files that a run of a few tests can do without.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use jeden_contracts::proof::{Census, CheckRun};

use crate::census;
use crate::language::Source;
use crate::pinning::{is_test_path, paths};
use crate::tree::{Tree, file_name};

/// Finding a test's file reads many files.
const MOST_FAILURES_SELECTED: usize = 50;
/// A runner loads these for the files around them.
const LOADED_FOR_OTHERS: [&str; 2] = ["__init__", "conftest"];

/// Remembers which files hold tests, since each control asks again.
#[derive(Default)]
pub struct Selector {
    holds_tests: RefCell<HashMap<String, bool>>,
}

impl Selector {
    /// The test files that a run of the `kept` ones can do without. `None` if there is none, or none is kept.
    pub fn others<'t>(&self, files: &'t dyn Tree, kept: &[&str]) -> Option<Vec<&'t str>> {
        let kept_text: Vec<String> = kept.iter().filter_map(|path| files.text(path)).collect();
        let mentioned: BTreeSet<&str> =
            kept_text.iter().flat_map(|text| words(text)).chain(LOADED_FOR_OTHERS).collect();
        // A kept file may import its base class or its helpers from another. `add.test.js` is not meant by `add`.
        let is_imported =
            |path: &str| file_name(path).rsplit_once('.').is_some_and(|(stem, _)| mentioned.contains(stem));
        let others = self.test_files(files).filter(|path| !kept.contains(path) && !is_imported(path));
        Some(Vec::from_iter(others)).filter(|others| !others.is_empty() && !kept_text.is_empty())
    }

    /// Those that a run which repeats these failures can do without. `None` unless each has a file.
    pub fn beside_failures<'t>(&self, files: &'t dyn Tree, failures: &[&str]) -> Option<Vec<&'t str>> {
        if failures.len() > MOST_FAILURES_SELECTED {
            return None;
        }
        let homes = failures.iter().map(|test| Some(census::owners(test, files)).filter(|homes| !homes.is_empty()));
        self.others(files, &homes.collect::<Option<Vec<_>>>()?.concat())
    }

    pub fn test_files<'t>(&self, files: &'t dyn Tree) -> impl Iterator<Item = &'t str> {
        let read = |path: &str| {
            let source = files.text(path).and_then(|text| Source::read(path, &text).ok());
            source.is_some_and(|source| source.has_tests())
        };
        let holds_tests =
            move |path: &&str| *self.holds_tests.borrow_mut().entry((*path).to_owned()).or_insert_with(|| read(path));
        files.paths().filter(|path| is_test_path(path) && paths::is_code(path)).filter(holds_tests)
    }
}

/// Whether every test and file that went wrong in `run` does so in `rerun`.
pub fn repeats(run: &CheckRun, rerun: &CheckRun) -> bool {
    let again: BTreeSet<&str> = rerun.census.iter().flat_map(Census::faults).collect();
    let are_all_named = |census: &Census| !census.is_clean() && census.failed.len() >= census.failures;
    run.census
        .as_ref()
        .is_some_and(|census| are_all_named(census) && census.faults().all(|fault| again.contains(fault)))
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
