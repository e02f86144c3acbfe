//! Whether one run of a command check holds: its exit status, its failures and its census against the baseline's.

use std::collections::BTreeSet;

use jeden_contracts::proof::{Census, CheckRun, Refusal};
use jeden_contracts::terms::Terms;

use crate::amendment;
use crate::census::{self, Shortfall, name};
use crate::pinning::{Plan, Release, Role};
use crate::tree::Work;

/// All that a run is measured against.
pub struct Standard<'a> {
    pub terms: &'a Terms,
    pub release: &'a Release,
    pub baseline: &'a CheckRun,
    pub work: Work<'a>,
    pub plan: &'a Plan,
    /// Tests that both passed and failed on the baseline.
    pub flaky: BTreeSet<String>,
}

/// The exceptions that a run needed, or why it does not hold. A cause continues the sentence "The check …".
pub type Verdict = Result<Vec<String>, Refusal>;

fn refuse(cause: String, lifted_by: Vec<String>) -> Verdict {
    Err(Refusal::new(cause).lifted_by(lifted_by))
}

impl Standard<'_> {
    pub fn assess(&self, run: &CheckRun) -> Verdict {
        let mut exceptions = self.failures(run)?;
        exceptions.extend(self.attendance(run.census.as_ref())?);
        Ok(exceptions)
    }

    pub fn is_known_failing(&self, test: &str) -> bool {
        let covers = |patterns: &[String]| patterns.iter().any(|pattern| name::covers(pattern, test));
        covers(&self.terms.allowed.known_failing)
            || (covers(&self.terms.proposed.known_failing) && self.failed_before(test))
    }

    fn failed_before(&self, test: &str) -> bool {
        self.baseline.census.iter().flat_map(Census::faults).any(|fault| fault == test)
    }

    /// What went wrong in a run and has no excuse.
    pub fn unexcused<'r>(&self, run: &'r CheckRun) -> Vec<&'r str> {
        let faults = run.census.iter().flat_map(Census::faults);
        faults.filter(|test| !self.is_known_failing(test) && !self.flaky.contains(*test)).collect()
    }

    fn failures(&self, run: &CheckRun) -> Verdict {
        let status =
            run.exit_code.map_or("was stopped before it ended".to_owned(), |code| format!("exited with {code}"));
        let Some(census) = run.census.as_ref().filter(|census| !census.is_clean()) else {
            return if run.succeeded { Ok(Vec::new()) } else { refuse(status, Vec::new()) };
        };
        let unexcused = self.unexcused(run);
        if !unexcused.is_empty() {
            let is_old = unexcused.len() <= 5 && unexcused.iter().all(|test| self.failed_before(test));
            // With nothing fixed, these are most likely the tests that the request is about.
            let lifted_by =
                if is_old && self.shows_progress(run) { amendment("--known-failing", &unexcused) } else { Vec::new() };
            return refuse(format!("{status}; failing: {}", name::list(&unexcused)), lifted_by);
        }
        if census.failed.len() < census.failures || run.exit_code.is_none() {
            return refuse(format!("{status}; {} of {} tests failed", census.failures, census.ran), Vec::new());
        }
        let excuse = |test: &str| match self.is_known_failing(test) {
            true => format!("{test} still fails, as a known failure"),
            false => format!("{test} failed, and is flaky on the baseline too"),
        };
        let cut_short = census::cut_short(&run.output)
            .map(|remedy| format!("the runner stopped at an excused failure, so later tests did not run; {remedy}"));
        Ok(census.faults().map(excuse).chain(cut_short).collect())
    }

    fn attendance(&self, now: Option<&Census>) -> Verdict {
        let edited_tests = || {
            let edited = self.plan.restored.iter().filter(|pin| pin.role == Role::Test && !pin.is_new);
            amendment("--may-edit", edited.map(|pin| &pin.path))
        };
        match census::shortfall(self.baseline.census.as_ref(), now) {
            None => Ok(Vec::new()),
            Some(Shortfall::NoSummary) => {
                refuse("gave no summary from the test runner that gave one at the baseline".to_owned(), Vec::new())
            }
            Some(Shortfall::NothingRan) => refuse("ran no test".to_owned(), Vec::new()),
            Some(Shortfall::Fewer { before, now: ran }) if self.may_run_fewer(now) => {
                Ok(vec![format!("{ran} tests ran instead of {before}, after edits that may-edit allows")])
            }
            Some(Shortfall::Fewer { before, now }) => {
                refuse(format!("ran {now} tests, where the baseline ran {before}"), edited_tests())
            }
            Some(Shortfall::Missing(tests)) => self.missing(&tests),
        }
    }

    /// Counts cannot say whose tests went, so a released file must have changed, and must account for any new skip.
    fn may_run_fewer(&self, now: Option<&Census>) -> bool {
        let released: Vec<_> = self.plan.released.iter().filter(|pin| pin.role == Role::Test && !pin.is_new).collect();
        let skips = |census: Option<&Census>| census.map_or(0, |census| census.skips);
        let may_skip = |path: &str| {
            let text = self.work.after.text(path).unwrap_or_default().to_lowercase();
            ["skip", "ignore", "xfail", "expectedfailure", "todo"].iter().any(|word| text.contains(word))
        };
        let has_new_skips = skips(now) > skips(self.baseline.census.as_ref());
        released.iter().any(|pin| !has_new_skips || may_skip(&pin.path))
    }

    fn missing(&self, tests: &[String]) -> Verdict {
        let (mut held, mut files) = (Vec::new(), BTreeSet::new());
        for test in tests {
            let mut owners = census::owners(test, self.work.before);
            // Of several files that hold such a title, the one that changed lost it.
            if owners.iter().any(|path| self.work.changed.iter().any(|changed| changed == path)) {
                owners.retain(|path| self.work.changed.iter().any(|changed| changed == path));
            }
            let is_released = match owners.is_empty() {
                true => self.plan.released.iter().any(|pin| pin.role == Role::Test),
                false => owners.iter().all(|path| self.release.frees(path)),
            };
            if !is_released {
                held.push(test);
                files.extend(owners);
            }
        }
        if held.is_empty() {
            return Ok(vec![format!("no longer run, after edits that may-edit allows: {}", name::list(tests))]);
        }
        refuse(
            format!("no longer runs {}, which ran at the baseline", name::list(held)),
            amendment("--may-edit", files),
        )
    }

    /// Whether something that was wrong at the baseline, without excuse, is right in `run`.
    pub fn shows_progress(&self, run: &CheckRun) -> bool {
        let Some(before) = self.baseline.census.as_ref().filter(|census| census.faults().next().is_some()) else {
            return self.baseline.is_red() && !run.is_red();
        };
        let Some(now) = run.census.as_ref().filter(|now| now.ran > 0) else { return false };
        let is_settled = |test: &&str| !self.flaky.contains(*test) && now.faults().all(|fault| fault != *test);
        now.unloaded.iter().all(|file| before.unloaded.contains(file)) && before.faults().any(|test| is_settled(&test))
    }
}

/// The tests that failed in some of these runs of one tree and passed in others.
pub fn flaky<'a>(runs: impl Iterator<Item = &'a CheckRun> + Clone) -> BTreeSet<String> {
    let censuses = runs.filter_map(|run| run.census.as_ref());
    let passed = |census: &Census, test: &String, failing: &Census| match census.is_named() {
        true => census.passed.contains(test),
        false => census.ran >= failing.ran && census.failed.len() >= census.failures && !census.failed.contains(test),
    };
    let failures = censuses.clone().flat_map(|census| census.failed.iter().map(move |test| (test, census)));
    let unsteady = failures.filter(|(test, failing)| censuses.clone().any(|other| passed(other, test, failing)));
    unsteady.map(|(test, _)| test.clone()).collect()
}
