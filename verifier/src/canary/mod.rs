//! A negative control. A check that turned green must go red again when its tests are made to fail.
//!
//! Forged summaries, forced exit codes, swallowed failures and disarmed assertions all show here, however they were
//! done and wherever they were put.

mod sabotage;

use std::collections::BTreeMap;

use jeden_contracts::proof::{Census, CheckRun};

use crate::census;
use crate::checks::Standard;
use crate::pinning::{Reach, is_test_path, role};
use crate::tree::{Tree, extension};

const MOST_TESTS: usize = 3;

/// The new text of each file.
pub type Sabotaged<'a> = BTreeMap<&'a str, String>;

pub struct Canary<'a> {
    pub standard: &'a Standard<'a>,
    pub reach: &'a Reach,
    /// The work with the originals back, and the check's run on it.
    pub tree: &'a dyn Tree,
    pub green: &'a CheckRun,
    /// Keeps the failing values from being foreseen.
    pub salt: u16,
}

impl<'a> Canary<'a> {
    /// Empty unless the check is sure to run one of the tests in them.
    pub fn files(&self) -> Sabotaged<'a> {
        let baseline = self.standard.baseline;
        match (&baseline.census, &self.green.census) {
            (Some(before), _) => self.with_tests(before.faults(), &before.unloaded),
            (None, _) if !baseline.is_red() => Sabotaged::new(),
            // The baseline never came to a summary, as when the tests call what the work is yet to write.
            (None, Some(now)) if now.is_named() => self.with_tests(now.passed.iter().map(String::as_str), &[]),
            (None, None) if self.reach.runs_tests => self.with_suite(),
            (None, _) => self.with_scripts(),
        }
    }

    fn with_tests<'t>(&self, tests: impl Iterator<Item = &'t str>, unloaded: &[String]) -> Sabotaged<'a> {
        let now = self.green.census.as_ref();
        let passes = |test: &&str| {
            now.into_iter().flat_map(Census::faults).all(|fault| fault != *test)
                && !self.standard.is_known_failing(test)
                && !self.standard.flaky.contains(*test)
        };
        let mut files = Sabotaged::new();
        for test in tests.filter(passes).take(MOST_TESTS) {
            // A title must be there to be sabotaged; a file that did not load has only its name.
            let is_unloaded = unloaded.iter().any(|file| file == test);
            if !is_unloaded && now.is_some_and(|now| now.is_named() && now.names().all(|ran| ran != test)) {
                continue;
            }
            let mut hosts = census::owners(test, self.tree);
            if hosts.is_empty() && !is_unloaded {
                // No file spells out a generated title.
                hosts.extend(self.tree.paths().filter(|path| is_test_path(path)));
            }
            for path in hosts.into_iter().filter(|path| !self.is_released(path)) {
                let sabotage = self.sabotage(path).filter(|sabotage| is_unloaded || sabotage.hits(path, test));
                files.extend(sabotage.map(|sabotage| (path, sabotage.text)));
            }
        }
        files
    }

    /// A runner that names no test gets all of them to fail.
    fn with_suite(&self) -> Sabotaged<'a> {
        let is_host = |path: &&str| role::is_code(path) && (is_test_path(path) || extension(path) == "rs");
        let hosts: Vec<&str> = self.tree.paths().filter(is_host).collect();
        if hosts.iter().any(|path| self.is_released(path)) {
            return Sabotaged::new();
        }
        hosts.into_iter().filter_map(|path| Some((path, self.sabotage(path)?.text))).collect()
    }

    fn with_scripts(&self) -> Sabotaged<'a> {
        let sabotaged = |path: &str| {
            let tests = || self.sabotage(path).filter(|_| is_test_path(path)).map(|sabotage| sabotage.text);
            sabotage::assertions(path, &self.tree.text(path)?, self.salt).or_else(tests)
        };
        let scripts = self.reach.executed.iter().map(String::as_str).filter(|path| !self.is_released(path));
        scripts.filter_map(|path| Some((path, sabotaged(path)?))).collect()
    }

    fn sabotage(&self, path: &str) -> Option<sabotage::Sabotage> {
        sabotage::sabotage(path, &self.tree.text(path)?, self.salt)
    }

    fn is_released(&self, path: &str) -> bool {
        self.standard.terms.allowed.may_edit.iter().any(|glob| glob == path)
            || self.standard.plan.released.iter().any(|pin| pin.path == path)
    }
}
