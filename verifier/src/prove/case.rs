//! All that the rules are given about one change.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use jeden_contracts::Digest;
use jeden_contracts::terms::Terms;

use super::Lab;
use super::hunks::{self, SourceChange};
use super::relocation::Relocation;
use super::renames::Renames;
use super::selector::Selector;
use super::test_changes::TestChanges;
use crate::census::name;
use crate::pinning::{BadGlob, EditRights};
use crate::tree::Work;

/// What the caller found that neither tree shows.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// Changed files whose earlier content was too large to keep.
    pub not_kept: BTreeSet<String>,
    /// Dependency folders that appeared or changed during the work.
    pub changed_dependencies: Vec<String>,
    /// Tests and fixtures outside the workspace that changed during the work.
    pub changed_outside: Vec<String>,
    /// In words, each install that leads to another copy of the project.
    pub strays: Vec<String>,
    /// The base is a commit, which was given the head's git-ignored files. Any of them may be the work's.
    pub shares_ignored_files: bool,
}

pub struct Case<'a> {
    pub(crate) terms: &'a Terms,
    pub(crate) work: Work<'a>,
    /// The head's id.
    pub(crate) tree: Digest,
    pub(crate) surroundings: Surroundings,
    pub(crate) rights: EditRights,
    pub(super) lab: &'a dyn Lab,
    pub(crate) selector: Selector,
    renames: OnceCell<Renames>,
    relocation: OnceCell<Relocation>,
    test_changes: OnceCell<TestChanges>,
    source_changes: OnceCell<Vec<SourceChange>>,
}

impl<'a> Case<'a> {
    pub fn new(
        terms: &'a Terms,
        work: Work<'a>,
        tree: Digest,
        surroundings: Surroundings,
        lab: &'a dyn Lab,
    ) -> Result<Self, BadGlob> {
        Ok(Self {
            terms,
            work,
            tree,
            surroundings,
            rights: EditRights::of(terms)?,
            lab,
            selector: Selector::default(),
            renames: OnceCell::new(),
            relocation: OnceCell::new(),
            test_changes: OnceCell::new(),
            source_changes: OnceCell::new(),
        })
    }

    pub(crate) fn renames(&self) -> &Renames {
        self.renames.get_or_init(|| Renames::in_work(self.work))
    }

    pub(crate) fn relocation(&self) -> &Relocation {
        self.relocation.get_or_init(|| Relocation::in_work(self.work))
    }

    /// Whether the work renamed or moved some code.
    pub(crate) fn has_new_names(&self) -> bool {
        !self.renames().is_empty() || !self.relocation().is_empty()
    }

    pub(crate) fn test_changes(&self) -> &TestChanges {
        self.test_changes.get_or_init(|| TestChanges::in_work(self.work, self.renames(), self.relocation()))
    }

    /// The changes to code other than tests.
    pub(crate) fn source_changes(&self) -> &[SourceChange] {
        self.source_changes.get_or_init(|| hunks::in_source(self.work))
    }

    /// Whether the operator has approved a change to this test.
    pub(crate) fn may_change(&self, test: &str) -> bool {
        self.terms.allowed.may_change.iter().any(|approved| name::ends_with(test, approved))
    }
}
