//! Which tests are the work's own, and which of those tell its code from the base's.

use jeden_contracts::proof::CheckRun;

use crate::census::name;
use crate::pinning::{Original, Pin, Role, is_test_path, paths};
use crate::prove::fate::{self, Fate};
use crate::prove::selection::Selection;
use crate::prove::test_changes::TestInFile;
use crate::prove::{LabError, Purpose, Trial};

/// The work's own tests in one check.
#[derive(Clone)]
pub struct OwnTests<'t> {
    pub written: Vec<&'t TestInFile>,
    /// Tests that only the runs show to be the work's, such as the rows of a table or a new snapshot's. Without a
    /// census, its fixtures.
    pub reported: Vec<String>,
}

impl<'t> OwnTests<'t> {
    /// Those that pass in the head's run.
    pub fn in_run(trial: &Trial<'t>, head: &CheckRun) -> Self {
        let is_run = |test: &&TestInFile| {
            let is_plausible = !test.form.is_skipped && (!test.form.is_script || head.census.is_none());
            is_plausible && fate::of_test(head, test) == Fate::Passed
        };
        let changes = trial.case.test_changes();
        let written: Vec<&TestInFile> = changes.own().filter(is_run).collect();
        let ran_whole_before =
            trial.base.census.as_ref().filter(|before| before.is_named() && before.unloaded.is_empty());
        let is_new = |test: &&String| {
            ran_whole_before.is_some_and(|before| before.names().all(|earlier| earlier != *test))
                && !written.iter().any(|own| own.answers_to(test))
                && !changes
                    .earlier
                    .iter()
                    .flat_map(|earlier| &earlier.new)
                    .any(|kept| kept.answers_to(test) && name::family(test) == *test)
        };
        let mut reported: Vec<_> =
            head.census.iter().flat_map(|census| &census.passed).filter(is_new).cloned().collect();
        if head.census.is_none() && written.is_empty() {
            let fixtures = trial.pins().filter(|pin| pin.is_test() && !paths::is_code(&pin.path));
            reported.extend(fixtures.map(|pin| pin.path.clone()));
        }
        Self { written, reported }
    }

    /// Those that fail on the base, and the unchanged tests that fail there because a fixture changed. All of them, if
    /// the work changed no source.
    pub fn telling(
        &self,
        trial: &Trial<'t>,
        selection: impl FnOnce() -> Result<Selection, LabError>,
    ) -> Result<Self, LabError> {
        if trial.case.source_changes().is_empty() {
            return Ok(self.clone());
        }
        let run = trial.run(&selection()?.of(trial.tests_on_base()), Purpose::TestsOnBase)?;
        let is_in_new_source = |test: &TestInFile| {
            trial
                .case
                .source_changes()
                .iter()
                .any(|source| source.path == test.path && !trial.case.work.before.has(&source.path))
        };
        let fails = |test: &&TestInFile| is_in_new_source(test) || fate::of_test(&run, test) != Fate::Passed;
        let written: Vec<&TestInFile> = self.written.iter().copied().filter(fails).collect();
        let unseen = self.reported.iter().filter(|test| fate::of_name(&run, test) == Fate::Unknown);
        // Tests that only follow renamed or moved code fail there too, for want of it.
        let only_follow = trial.case.has_new_names()
            && trial.case.test_changes().shared.is_empty()
            && trial.pins().all(|pin| paths::is_code(&pin.path));
        let failed = run.census.iter().flat_map(|census| &census.failed).filter(|_| !only_follow);
        let newly_failed =
            failed.filter(|test| !trial.failed_before(test) && !written.iter().any(|own| own.answers_to(test)));
        Ok(Self { reported: unseen.chain(newly_failed).cloned().collect(), written })
    }

    /// Only their files, if they pass without the others.
    pub fn selection(&self, trial: &Trial<'_>) -> Result<Selection, LabError> {
        trial.tried_selection(&self.files(), |run| self.pass_in(run))
    }

    /// Only the changed tests' files, unless a fixture or a setting changed: any test may depend on that.
    pub fn selection_for_the_base(&self, trial: &Trial<'_>) -> Result<Selection, LabError> {
        let holds_own = |pin: &Pin| trial.case.test_changes().own().any(|test| test.path == pin.path);
        let is_inline = |pin: &Pin| pin.role == Role::Test && matches!(pin.original, Original::Merged(_));
        if !trial.pins().all(|pin| holds_own(pin) || (is_inline(pin) && !is_test_path(&pin.path))) {
            return Ok(Selection::default());
        }
        let changed: Vec<&str> = trial.pins().map(|pin| pin.path.as_str()).collect();
        trial.tried_selection(&changed, |run| self.pass_in(run))
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty() && self.reported.is_empty()
    }

    pub fn include(&self, reported: &str) -> bool {
        self.reported.iter().any(|own| own == reported) || self.written.iter().any(|own| own.answers_to(reported))
    }

    pub fn pass_in(&self, run: &CheckRun) -> bool {
        self.written.iter().all(|test| fate::of_test(run, test) == Fate::Passed)
            && self.reported.iter().all(|test| fate::of_name(run, test) == Fate::Passed)
    }

    pub fn files(&self) -> Vec<&'t str> {
        let mut files: Vec<&str> = self.written.iter().map(|test| test.path.as_str()).collect();
        files.sort_unstable();
        files.dedup();
        files
    }
}
