//! How a rule asks for a run.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use jeden_contracts::proof::CheckRun;
use jeden_contracts::terms::FrozenCheck;

use crate::tree::{Tree, Work};

/// The run was cancelled, or the machine failed. A check that fails is a result, not an error.
pub type LabError = Box<dyn std::error::Error + Send + Sync>;

pub trait Lab {
    /// An experiment that was made before gives the same run again, unless its purpose is to repeat it.
    fn run(&self, experiment: &Experiment<'_>) -> Result<Rc<CheckRun>, LabError>;
}

pub struct Experiment<'a> {
    pub check: &'a FrozenCheck,
    pub tree: &'a Variant,
    pub purpose: Purpose,
    pub timeout: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Baseline,
    Head,
    FewTests,
    Originals,
    TestsOnBase,
    Flakiness,
    Suppressions,
    Shipped,
    NegativeControl,
    UndoControl,
    WrongValue,
    HunkUndone,
}

impl Purpose {
    pub fn needs_a_fresh_run(self) -> bool {
        matches!(self, Self::Flakiness | Self::UndoControl)
    }

    /// Whether the tree is broken on purpose, so that the run may never end.
    pub(super) fn may_hang(self) -> bool {
        matches!(self, Self::WrongValue | Self::HunkUndone)
    }

    /// It continues "Running the check".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Baseline => " on the baseline",
            Self::Head => "",
            Self::FewTests => " with only a few of its tests",
            Self::Originals => " with the original tests",
            Self::TestsOnBase => " with the new tests on the old code",
            Self::Flakiness => " again, to find flaky tests",
            Self::Suppressions => " without the new suppressions",
            Self::Shipped => " without the new git-ignored files",
            Self::NegativeControl => " with a test made to fail",
            Self::UndoControl => " with the work undone",
            Self::WrongValue => " with a wrong value planted",
            Self::HunkUndone => " with one change undone",
        }
    }
}

/// The head, with some of its files altered.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub edits: BTreeMap<String, Edit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Edit {
    /// If the base has no such file, there is none.
    AsOnBase,
    Text(String),
    Removed,
}

impl Variant {
    pub fn head() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn with(mut self, path: &str, edit: Edit) -> Self {
        self.edits.insert(path.to_owned(), edit);
        self
    }

    /// Its files, to read.
    pub(crate) fn files<'v>(&'v self, work: Work<'v>) -> VariantFiles<'v> {
        VariantFiles { variant: self, work }
    }
}

impl<'p> FromIterator<(&'p str, Edit)> for Variant {
    fn from_iter<I: IntoIterator<Item = (&'p str, Edit)>>(edits: I) -> Self {
        Self { edits: edits.into_iter().map(|(path, edit)| (path.to_owned(), edit)).collect() }
    }
}

pub(crate) struct VariantFiles<'v> {
    variant: &'v Variant,
    work: Work<'v>,
}

impl Tree for VariantFiles<'_> {
    fn paths(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        let put_back = self.variant.edits.keys().map(String::as_str).filter(|path| !self.work.after.has(path));
        Box::new(self.work.after.paths().chain(put_back).filter(|path| self.has(path)))
    }

    fn has(&self, path: &str) -> bool {
        match self.variant.edits.get(path) {
            None => self.work.after.has(path),
            Some(Edit::AsOnBase) => self.work.before.has(path),
            Some(Edit::Text(_)) => true,
            Some(Edit::Removed) => false,
        }
    }

    fn text(&self, path: &str) -> Option<String> {
        match self.variant.edits.get(path) {
            None => self.work.after.text(path),
            Some(Edit::AsOnBase) => self.work.before.text(path),
            Some(Edit::Text(text)) => Some(text.clone()),
            Some(Edit::Removed) => None,
        }
    }
}
