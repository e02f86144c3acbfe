//! Whether one run of a check passes: its exit status, its failures, and the excuses that they have.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use jeden_contracts::proof::{Census, CheckRun, Refusal};
use jeden_contracts::remedy::Allowance;
use jeden_contracts::terms::CheckOrigin;

use super::fate::{self, Fate};
use super::patience::{MOST_RERUNS, Patience};
use super::{LabError, Purpose, Trial, Variant};
use crate::census::{self, name};

/// More failures than this are neither put down to flakiness nor offered as known.
const MOST_EXCUSED: usize = 5;
/// What may be spent on showing that a test which did not fail again is flaky on the base too.
const TIME_FOR_BASE_RERUNS: Duration = Duration::from_secs(120);

pub struct Assessment {
    pub run: Rc<CheckRun>,
    /// The exceptions that it needed, or why it does not pass. A cause continues "The check …".
    pub passes: Result<Vec<String>, Refusal>,
}

/// What became of some failing tests when they were run again.
enum Repeats {
    /// With the last run, if no test failed in it.
    AllPassed(Option<Rc<CheckRun>>),
    AlwaysFailed,
    DidNotRun,
}

impl Trial<'_> {
    /// Runs the check, and again for as long as flakiness could explain its failures.
    pub fn assess(&mut self, tree: &Variant, purpose: Purpose) -> Result<Assessment, LabError> {
        let run = self.run(tree, purpose)?;
        let suspects = self.unexcused(&run);
        let is_plausible = (1..=MOST_EXCUSED).contains(&suspects.len())
            && self.check.origin != CheckOrigin::Exam
            && self.base.census.as_ref().is_some_and(|census| census.ran > 0)
            && suspects.iter().all(|test| fate::of_name(&run, test) == Fate::Failed);
        let clean_rerun = if is_plausible { self.look_for_flakiness(tree, &suspects)? } else { None };
        let mut passes = self.passes(&run);
        // What follows the tests in `a && b` has run only if they passed.
        if let Some(rerun) = clean_rerun.filter(|_| self.unexcused(&run).is_empty()) {
            passes = self.passes(&rerun).map(|_| self.excuses(&run));
        }
        Ok(Assessment { run, passes })
    }

    /// A test is flaky if it passes on `tree` after all, and both passes and fails on the base. Returns a rerun on
    /// `tree` in which no test failed, if there was one.
    fn look_for_flakiness(&mut self, tree: &Variant, suspects: &[&str]) -> Result<Option<Rc<CheckRun>>, LabError> {
        // A test may need the others to fail, so only a failure in a selection settles anything.
        if let Some(few) = self.selecting_tests(tree, suspects)
            && let Repeats::AlwaysFailed = self.repeat(&few, suspects)?
        {
            return Ok(None);
        }
        let Repeats::AllPassed(clean_rerun) = self.repeat(tree, suspects)? else { return Ok(None) };

        let (mut base_runs, mut flaky) = (Vec::new(), BTreeSet::new());
        for _ in 0..self.affordable_runs(TIME_FOR_BASE_RERUNS).clamp(2, MOST_RERUNS) {
            base_runs.push(self.run(&self.undone(), Purpose::Flakiness)?);
            flaky = fate::flaky(base_runs.iter().map(Rc::as_ref).chain([self.base]));
            if suspects.iter().all(|test| flaky.contains(*test)) {
                break;
            }
        }
        self.flaky.extend(flaky);
        Ok(clean_rerun)
    }

    /// Runs the check until each suspect has passed, or the time is up.
    fn repeat(&self, tree: &Variant, suspects: &[&str]) -> Result<Repeats, LabError> {
        let earlier = self.unexcused(self.base);
        // When nothing got better, the likely cause is that the work is not done.
        let is_as_before = !earlier.is_empty() && earlier.iter().all(|test| suspects.contains(test));
        let mut patience = Patience::new(if is_as_before { 2 } else { MOST_RERUNS }, self.duration());
        let (mut waiting, mut has_failed_each_time) = (suspects.to_vec(), true);
        loop {
            let rerun = self.run(tree, Purpose::Flakiness)?;
            waiting.retain(|test| fate::of_name(&rerun, test) != Fate::Passed);
            if waiting.is_empty() {
                return Ok(Repeats::AllPassed(
                    Some(rerun).filter(|run| run.census.as_ref().is_some_and(Census::is_clean)),
                ));
            }
            has_failed_each_time &= waiting.iter().any(|test| fate::of_name(&rerun, test) == Fate::Failed);
            if !patience.outlasts(&rerun) {
                return Ok(if has_failed_each_time { Repeats::AlwaysFailed } else { Repeats::DidNotRun });
            }
        }
    }

    fn affordable_runs(&self, time: Duration) -> u32 {
        u32::try_from(time.as_millis() / self.duration().as_millis().max(1)).unwrap_or(u32::MAX)
    }

    /// Judges a run as it is, with no rerun.
    pub fn passes(&self, run: &CheckRun) -> Result<Vec<String>, Refusal> {
        let status = run.exit_code.map_or("was stopped before it ended".into(), |code| format!("exited with {code}"));
        let Some(census) = run.census.as_ref().filter(|census| !census.is_clean()) else {
            return if run.succeeded { Ok(Vec::new()) } else { Err(Refusal::new(status)) };
        };
        let unexcused = self.unexcused(run);
        if !unexcused.is_empty() {
            let are_old = unexcused.len() <= MOST_EXCUSED && unexcused.iter().all(|test| self.failed_before(test));
            // With nothing fixed, these are most likely the tests that the request is about.
            let offered = if are_old && self.shows_progress(run) { &unexcused[..] } else { &[] };
            let refusal = Refusal::new(format!("{status}; failing: {}", name::list(&unexcused)));
            return Err(refusal.lifted_by(Allowance::KnownFailing.of(offered)));
        }
        if census.failed.len() < census.failures || run.exit_code.is_none() {
            return Err(Refusal::new(format!("{status}; {} of {} tests failed", census.failures, census.ran)));
        }
        if !census::explains_status(run, &self.reach) {
            return Err(Refusal::new(format!(
                "{status}, and the excused failure of {} does not account for that. Give each command a check of its own",
                name::list(census.faults())
            )));
        }
        let cut_short = census::cut_short(&run.output)
            .map(|remedy| format!("the runner stopped at an excused failure, so later tests did not run; {remedy}"));
        Ok(self.excuses(run).into_iter().chain(cut_short).collect())
    }

    fn excuses(&self, run: &CheckRun) -> Vec<String> {
        let excuse = |test: &str| match self.is_known_failing(test) {
            true => format!("{test} still fails, as a known failure"),
            false => format!("{test} failed, and is flaky on the baseline too"),
        };
        run.census.iter().flat_map(Census::faults).map(excuse).collect()
    }

    /// What went wrong in a run and has no excuse.
    pub fn unexcused<'r>(&self, run: &'r CheckRun) -> Vec<&'r str> {
        let faults = run.census.iter().flat_map(Census::faults);
        faults.filter(|test| !self.is_known_failing(test) && !self.flaky.contains(*test)).collect()
    }

    pub fn is_known_failing(&self, test: &str) -> bool {
        let covers = |patterns: &[String]| patterns.iter().any(|pattern| name::covers(pattern, test));
        let terms = self.case.terms;
        covers(&terms.allowed.known_failing) || (covers(&terms.proposed.known_failing) && self.failed_before(test))
    }

    pub fn failed_before(&self, test: &str) -> bool {
        self.base.census.iter().flat_map(Census::faults).any(|fault| fault == test)
    }

    /// Whether something that was wrong on the base is right in `run`.
    pub fn shows_progress(&self, run: &CheckRun) -> bool {
        match self.base.census.iter().flat_map(Census::faults).next() {
            Some(_) => !self.mended(run).is_empty(),
            None => self.base.is_red() && !run.is_red(),
        }
    }

    /// The tests and test files that went wrong on the base, and do not in `run`.
    pub fn mended(&self, run: &CheckRun) -> Vec<&str> {
        let (Some(before), Some(now)) = (&self.base.census, &run.census) else { return Vec::new() };
        if now.ran == 0 || now.unloaded.iter().any(|file| !before.unloaded.contains(file)) {
            return Vec::new();
        }
        let still: BTreeSet<&str> = now.faults().collect();
        before.faults().filter(|test| !still.contains(test) && !self.flaky.contains(*test)).collect()
    }
}
