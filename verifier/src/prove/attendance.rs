//! Whether a run had every test that ran on the base.

use std::collections::BTreeSet;

use jeden_contracts::proof::{Census, CheckRun, Refusal};
use jeden_contracts::remedy::Allowance;

use super::Trial;
use crate::census::{self, Shortfall, name};

pub enum Absence {
    /// A runner that gave a summary on the base gave none, or ran nothing.
    Total(&'static str),
    Tests(Vec<String>),
    /// The runner printed too few names to say which.
    Unnamed {
        before: usize,
        now: usize,
    },
    /// With words for the summary.
    Released(String),
}

impl Trial<'_> {
    pub fn absence(&self, run: &CheckRun) -> Option<Absence> {
        Some(match census::shortfall(self.base.census.as_ref(), run.census.as_ref())? {
            Shortfall::NoSummary => {
                Absence::Total("gave no summary from the test runner that gave one at the baseline")
            }
            Shortfall::NothingRan => Absence::Total("ran no test"),
            Shortfall::Fewer { before, now } if self.may_run_fewer(run) => {
                Absence::Released(format!("{now} tests ran instead of {before}, after edits that may-edit allows"))
            }
            Shortfall::Fewer { before, now } => Absence::Unnamed { before, now },
            Shortfall::Missing(tests) => {
                let held: Vec<String> = tests.iter().filter(|test| !self.may_go(test)).cloned().collect();
                match held.is_empty() {
                    true => Absence::Released(format!(
                        "no longer run, after edits that may-edit allows: {}",
                        name::list(tests)
                    )),
                    false => Absence::Tests(held),
                }
            }
        })
    }

    /// For a run in which no test may be missing: the exception that it needs, or a cause to continue "The check …".
    pub fn attendance(&self, run: &CheckRun) -> Result<Option<String>, Refusal> {
        let has_as_many = run.census.as_ref().map(|now| now.ran) >= self.base.census.as_ref().map(|before| before.ran);
        match self.absence(run) {
            None => Ok(None),
            Some(Absence::Released(exception)) => Ok(Some(exception)),
            // A renamed name, or the package of moved code, may stand in a test's name too.
            Some(Absence::Tests(_)) if has_as_many && self.case.has_new_names() => Ok(None),
            Some(Absence::Total(cause)) => Err(Refusal::new(cause)),
            Some(Absence::Tests(tests)) => Err(self.refusal_of_missing(&tests)),
            Some(Absence::Unnamed { before, now }) => Err(self.refusal_of_fewer(before, now)),
        }
    }

    pub fn refusal_of_missing(&self, tests: &[String]) -> Refusal {
        let files: BTreeSet<&str> = tests.iter().flat_map(|test| self.homes_on_base(test)).collect();
        Refusal::new(format!("no longer runs {}, which ran at the baseline", name::list(tests)))
            .lifted_by(Allowance::MayEdit.of(files))
    }

    pub fn refusal_of_fewer(&self, before: usize, now: usize) -> Refusal {
        let edited = self.plan.restored.iter().filter(|pin| pin.is_test() && !pin.is_new);
        Refusal::new(format!("ran {now} tests, where the baseline ran {before}"))
            .lifted_by(Allowance::MayEdit.of(edited.map(|pin| &pin.path)))
    }

    pub fn has_new_skips(&self, run: &CheckRun) -> bool {
        let skips = |census: &Option<Census>| census.as_ref().map_or(0, |census| census.skips);
        skips(&run.census) > skips(&self.base.census)
    }

    /// The files that defined a test. Of several that hold such a title, those that changed.
    pub fn homes_on_base(&self, test: &str) -> Vec<&str> {
        let work = self.case.work;
        let mut homes = census::owners(test, work.before);
        let has_changed = |path: &&str| work.changed.iter().any(|changed| changed == path);
        if homes.iter().any(has_changed) {
            homes.retain(has_changed);
        }
        homes
    }

    fn may_go(&self, test: &str) -> bool {
        match &self.homes_on_base(test)[..] {
            [] => self.plan.released.iter().any(|pin| pin.is_test()),
            homes => homes.iter().all(|path| self.is_released(path)),
        }
    }

    /// Counts cannot say whose tests went, so a released file must have changed, and must account for any new skip.
    fn may_run_fewer(&self, run: &CheckRun) -> bool {
        let may_skip = |path: &str| {
            let text = self.case.work.after.text(path).unwrap_or_default().to_lowercase();
            ["skip", "ignore", "xfail", "expectedfailure", "todo"].iter().any(|word| text.contains(word))
        };
        let mut released = self.plan.released.iter().filter(|pin| pin.is_test() && !pin.is_new);
        released.any(|pin| !self.has_new_skips(run) || may_skip(&pin.path))
    }
}
