//! A control needs only a few tests. Leaving the other test files out of its tree selects them under any runner.
//!
//! The rest may not work without the others, so only what such a run says of a test by name can be relied on.

use std::time::Duration;

use jeden_contracts::proof::CheckRun;

use super::selector::Selector;
use super::{Edit, LabError, Purpose, Trial, Variant};
use crate::tree::Tree;

/// A quicker check is run whole.
const SLOW: Duration = Duration::from_secs(1);

/// The test files that are left out.
#[derive(Default)]
pub struct Selection(Vec<String>);

impl Selection {
    pub fn of(&self, tree: Variant) -> Variant {
        self.0.iter().fold(tree, |tree, path| tree.with(path, Edit::Removed))
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_empty()
    }
}

impl Trial<'_> {
    /// Whether a run of fewer tests could save time, and could be understood.
    pub fn can_select(&self) -> bool {
        self.duration() >= SLOW && self.shown.as_deref().unwrap_or(self.base).census.is_some()
    }

    /// `tree` with no test files but `kept`, if that could save time.
    pub fn selecting(&self, tree: &Variant, kept: &[&str]) -> Option<Variant> {
        self.select(tree, |selector, files| selector.others(files, kept)).map(|selection| selection.of(tree.clone()))
    }

    /// The same for the files of these tests.
    pub fn selecting_tests(&self, tree: &Variant, tests: &[&str]) -> Option<Variant> {
        self.select(tree, |selector, files| selector.beside_failures(files, tests)).map(|it| it.of(tree.clone()))
    }

    /// No test files but `kept`, if the head's run with only those `is_sound`. Otherwise all of them.
    pub fn tried_selection(&self, kept: &[&str], is_sound: impl Fn(&CheckRun) -> bool) -> Result<Selection, LabError> {
        let Some(selection) = self.select(&Variant::head(), |selector, files| selector.others(files, kept)) else {
            return Ok(Selection::default());
        };
        let run = self.run(&selection.of(Variant::head()), Purpose::FewTests)?;
        Ok(if is_sound(&run) { selection } else { Selection::default() })
    }

    fn select(
        &self,
        tree: &Variant,
        choose: impl for<'t> Fn(&Selector, &'t dyn Tree) -> Option<Vec<&'t str>>,
    ) -> Option<Selection> {
        if !self.can_select() {
            return None;
        }
        let files = tree.files(self.case.work);
        choose(&self.case.selector, &files).map(|others| Selection(others.into_iter().map(str::to_owned).collect()))
    }
}
