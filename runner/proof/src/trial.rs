//! One check on one final answer: as the work stands, with the originals back, and with a test made to fail.

use std::collections::BTreeSet;
use std::sync::PoisonError;

use jeden_contracts::proof::{Baseline, Census, CheckResult, CheckRun, Refusal};
use jeden_contracts::terms::{Check, CheckOrigin, FrozenCheck, Terms};
use jeden_verifier::amendment;
use jeden_verifier::canary::Canary;
use jeden_verifier::census::name;
use jeden_verifier::checks::{self, Standard, Verdict};
use jeden_verifier::pinning::{self, Original, Pin, Plan, Reach, Release, Role, Scope};
use jeden_verifier::tree::Work;
use jeden_workspace::{Change, Mode, Snapshot};

use crate::execute::Bench;
use crate::files::Files;
use crate::{Error, Pass};

/// More failures than this are not put down to flakiness.
const MOST_FLAKY: usize = 5;
const MOST_RERUNS: u64 = 8;
/// What a round may spend on reruns of the baseline, and the longest check that gets a canary.
const PATIENCE_MS: u64 = 120_000;

/// What all checks of one final answer share.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub terms: &'a Terms,
    pub release: &'a Release,
    pub work: Work<'a>,
    /// In the order of `work.changed`.
    pub changes: &'a [Change],
    pub before: &'a Snapshot,
    pub now: &'a Snapshot,
}

pub struct Trial<'a> {
    case: Case<'a>,
    check: &'a FrozenCheck,
    baseline: &'a CheckRun,
    reach: Reach,
    flaky: BTreeSet<String>,
    pub plan: Plan,
    pub result: CheckResult,
    pub exceptions: Vec<String>,
}

impl<'a> Trial<'a> {
    /// A hidden check runs only with the originals back; any other, first as the work stands.
    pub fn begin(
        bench: &mut Bench<'_>,
        case: Case<'a>,
        check: &'a FrozenCheck,
        baseline: &'a Baseline,
    ) -> Result<Self, Error> {
        let baseline = baseline.runs.iter().find(|run| run.check == check.id).ok_or(Error::NoBaseline(check.id))?;
        let is_command = matches!(check.check, Check::Command { .. });
        let reach = crate::reach(check, &Files::new(&bench.prover.tracker, case.before));
        let is_hidden = check.origin.is_hidden();
        let scope = Scope { reach: &reach, release: case.release, census: baseline.census.as_ref(), is_hidden };
        let mut plan = if is_command { pinning::plan(case.work, &scope) } else { Plan::default() };
        if baseline.census.is_some() || reach.runs_tests {
            plan.restored.extend(pinning::unshipped(case.work, case.release));
        }
        let tree = if is_hidden { restored(bench, case, &plan.restored)? } else { case.now.clone() };
        let run = bench.run(check, &tree, Pass::Present, Some(baseline))?;
        let result = CheckResult { run, refusal: None, turned_green: false };
        let mut trial =
            Self { case, check, baseline, reach, flaky: BTreeSet::new(), plan, result, exceptions: Vec::new() };
        let run = trial.result.run.clone();
        if !is_command {
            let cause = format!("A check failed: {}.", run.output);
            trial.result.refusal = (!run.succeeded).then_some(Refusal::new(cause));
            return Ok(trial);
        }
        let verdict = trial.assess(bench, &run)?;
        trial.record(verdict, "");
        trial.result.turned_green = is_hidden && trial.holds() && trial.standard().shows_progress(&run);
        if trial.holds() && run.census.is_none() && trial.reach.may_run_tests() {
            let note = "reported through no known test runner, so its exit status and the pinned files decide";
            trial.exceptions.push(format!("{} {note}", trial.subject()));
        }
        Ok(trial)
    }

    pub fn is_exam(&self) -> bool {
        self.check.origin == CheckOrigin::Exam
    }

    pub fn holds(&self) -> bool {
        self.result.refusal.is_none()
    }

    /// The costlier rules, for a visible command that is green.
    pub fn confirm(&mut self, bench: &mut Bench<'_>) -> Result<(), Error> {
        if self.check.origin.is_hidden() || !matches!(self.check.check, Check::Command { .. }) {
            return Ok(());
        }
        let tree = restored(bench, self.case, &self.plan.restored)?;
        let run = match self.plan.restored.is_empty() {
            true => self.result.run.clone(),
            false => self.with_originals(bench, &tree)?,
        };
        if self.holds() {
            self.with_canary(bench, &tree, &run)?;
        }
        self.result.turned_green = self.holds() && self.turned_green(bench, run)?;
        Ok(())
    }

    fn with_originals(&mut self, bench: &mut Bench<'_>, tree: &Snapshot) -> Result<CheckRun, Error> {
        let run = bench.run(self.check, tree, Pass::Originals, Some(self.baseline))?;
        let selects_nothing = |run: &CheckRun| run.census.as_ref().is_some_and(Census::is_empty);
        let only_tests_went_back = self.plan.restored.iter().all(|pin| pin.role == Role::Test);
        if selects_nothing(self.baseline) && selects_nothing(&run) && only_tests_went_back {
            return Ok(run);
        }
        let paths: Vec<String> = self.plan.restored.iter().map(|pin| pin.path.clone()).collect();
        let verdict = self.assess(bench, &run)?;
        let verdict = verdict.map_err(|refusal| Refusal { lifted_by: amendment("--may-edit", &paths), ..refusal });
        self.record(
            verdict,
            &format!(" passes only with the changes to {}. With the originals back it", name::list(&paths)),
        );
        if !self.holds() {
            self.result.run = run.clone();
        }
        Ok(run)
    }

    fn with_canary(&mut self, bench: &mut Bench<'_>, tree: &Snapshot, green: &CheckRun) -> Result<(), Error> {
        let (standard, files) = (self.standard(), Files::new(&bench.prover.tracker, tree));
        let salt = u16::from_be_bytes([tree.id().0[0], tree.id().0[1]]);
        let sabotaged = Canary { standard: &standard, reach: &self.reach, tree: &files, green, salt }.files();
        let Some(host) = sabotaged.keys().next().map(ToString::to_string) else { return Ok(()) };
        if green.duration_ms > PATIENCE_MS {
            self.exceptions.push(format!("{} is too slow to run again with a test made to fail", self.subject()));
            return Ok(());
        }
        let entry = |(path, text): (&str, String)| {
            bench.prover.tracker.entry(path, text, tree.get(path).map_or(Mode::File, |entry| entry.mode))
        };
        let entries = sabotaged.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?;
        let run = bench.run(self.check, &tree.with(entries), Pass::Canary, Some(self.baseline))?;
        if standard.assess(&run).is_ok() {
            let cause =
                format!("still passes when the tests in {host} are made to fail, so something hides their failures");
            self.record(Err(Refusal::new(cause).lifted_by(amendment("--may-edit", [host]))), "");
        }
        Ok(())
    }

    /// Whether it went from red to green on tests that the executor did not write.
    fn turned_green(&self, bench: &mut Bench<'_>, mut run: CheckRun) -> Result<bool, Error> {
        let had_faults = self.baseline.census.as_ref().is_some_and(|census| !census.is_clean());
        let is_own_judge = |path: &String| {
            !self.case.work.before.has(path) && self.reach.names(path) && pinning::is_named_like_a_check(path)
        };
        let brought_own_tests = !self.plan.unprecedented.is_empty()
            && (run.census.is_some() || self.plan.unprecedented.iter().any(|pin| self.reach.names(&pin.path)))
            || (self.reach.may_run_tests() && self.case.work.changed.iter().any(is_own_judge));
        if !self.standard().shows_progress(&run) || (brought_own_tests && !had_faults) {
            return Ok(false);
        }
        if !self.plan.released.is_empty() {
            let all: Vec<Pin> = self.plan.restored.iter().chain(&self.plan.released).cloned().collect();
            let tree = restored(bench, self.case, &all)?;
            run = bench.run(self.check, &tree, Pass::Originals, Some(self.baseline))?;
        }
        Ok(self.standard().shows_progress(&run))
    }

    fn standard(&self) -> Standard<'_> {
        let Case { terms, release, work, .. } = self.case;
        Standard { terms, release, baseline: self.baseline, work, plan: &self.plan, flaky: self.flaky.clone() }
    }

    /// Reruns the baseline for as long as flakiness could still explain the failures.
    fn assess(&mut self, bench: &mut Bench<'_>, run: &CheckRun) -> Result<Verdict, Error> {
        let key = (self.case.before.id(), format!("{:?}{}", self.check.origin.is_hidden(), self.check.check));
        let mut known = bench.prover.reruns.lock().unwrap_or_else(PoisonError::into_inner);
        let reruns = known.entry(key).or_default();
        loop {
            self.flaky = checks::flaky(reruns.iter().chain([self.baseline]));
            let standard = self.standard();
            let unexcused = standard.unexcused(run);
            let is_plausible = (1..=MOST_FLAKY).contains(&unexcused.len())
                && self.check.origin != CheckOrigin::Exam
                && self.baseline.census.as_ref().is_some_and(|census| census.ran > 0)
                && run
                    .census
                    .iter()
                    .flat_map(|census| &census.unloaded)
                    .all(|file| !unexcused.contains(&file.as_str()));
            let affordable = PATIENCE_MS / self.baseline.duration_ms.max(1);
            // When nothing got better, the likely cause is that the work is not done.
            let is_as_before = standard.unexcused(self.baseline).iter().all(|test| unexcused.contains(test))
                && !standard.unexcused(self.baseline).is_empty();
            let wanted = if is_as_before { (affordable / 24).min(2) } else { affordable.clamp(2, MOST_RERUNS) };
            if !is_plausible || reruns.len() as u64 >= wanted {
                return Ok(standard.assess(run));
            }
            reruns.push(bench.run(self.check, self.case.before, Pass::Flakiness, Some(self.baseline))?);
        }
    }

    fn subject(&self) -> String {
        match self.check.origin {
            CheckOrigin::Exam => "the exam".to_owned(),
            CheckOrigin::Hidden => format!("hidden check {}", self.check.id),
            _ => self.check.check.to_string(),
        }
    }

    /// The executor may read a refusal, so that of a hidden check says only that it failed.
    fn record(&mut self, verdict: Verdict, circumstance: &str) {
        let subject = self.subject();
        match verdict {
            Ok(exceptions) if self.check.origin.is_hidden() => {
                self.exceptions.extend(
                    (!exceptions.is_empty())
                        .then(|| format!("{subject} had failing or missing tests that were excused")),
                );
            }
            Ok(exceptions) => self.exceptions.extend(exceptions),
            Err(_) if self.check.origin.is_hidden() => {
                let cause = format!("The work fails {subject}. Make it right for every input that the request covers.");
                self.result.refusal = Some(Refusal::new(cause));
            }
            Err(refusal) => {
                self.result.refusal =
                    Some(Refusal { cause: format!("The check {subject}{circumstance} {}.", refusal.cause), ..refusal });
            }
        }
    }
}

/// The present tree with `pins` as they were at the baseline.
fn restored(bench: &Bench<'_>, case: Case<'_>, pins: &[Pin]) -> Result<Snapshot, Error> {
    if pins.is_empty() {
        return Ok(case.now.clone());
    }
    let (mut entries, mut removed) = (Vec::new(), Vec::new());
    for (path, change) in case.work.changed.iter().zip(case.changes) {
        match (pins.iter().find(|pin| pin.path == *path).map(|pin| &pin.original), &change.old) {
            (None, _) => {}
            (Some(Original::Whole), Some(old)) => entries.push(old.clone()),
            (Some(Original::Whole), None) => removed.push(&change.path),
            (Some(Original::Merged(text)), _) => {
                let is_executable = change.new.as_ref().is_some_and(|entry| entry.mode == Mode::Executable);
                let mode = if is_executable { Mode::Executable } else { Mode::File };
                entries.push(bench.prover.tracker.entry(&change.path, text, mode)?);
            }
        }
    }
    Ok(case.now.without(removed).with(entries))
}
