//! One check on its way through the rules.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use jeden_contracts::proof::{CheckRun, Refusal};
use jeden_contracts::rules::RuleOutcome;
use jeden_contracts::terms::{Check, CheckOrigin, FrozenCheck};

use super::{Case, Experiment, Judged, LabError, Purpose, Ruling, Variant};
use crate::pinning::{self, Pin, Plan, Reach, Role, Scope, is_test_path, paths};

/// A run gets ten times as long as the baseline took, and no less than this.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(600);
/// A run on code that was broken on purpose gets three times as long as on the head, and this much more.
const GRACE: Duration = Duration::from_secs(10);
const LONGEST_SUBJECT: usize = 80;

pub struct CheckOnBase<'a> {
    pub check: &'a FrozenCheck,
    pub run: &'a CheckRun,
    pub reach: Reach,
}

pub struct Trial<'a> {
    pub case: &'a Case<'a>,
    pub check: &'a FrozenCheck,
    /// Its run before the work.
    pub base: &'a CheckRun,
    pub reach: Reach,
    /// The files pinned for it that the work changed.
    pub plan: Plan,

    // What the rules have found so far.
    /// The run that is reported: the head's, or else the one that shows why the check is refused.
    pub shown: Option<Rc<CheckRun>>,
    pub refusal: Option<Refusal>,
    /// Tests that both pass and fail, with the work and without it.
    pub flaky: BTreeSet<String>,
    /// The tree with the least of the work's own tests on which the check passes.
    pub passes_on: Variant,
    /// It went from red to green on tests that the work did not write.
    pub turned_green: bool,
    /// It passes only with the work's own tests, as a coverage gate may.
    pub needs_own_tests: bool,
    /// Earlier tests were changed on purpose, so the test files cannot go back.
    pub has_new_expectations: bool,
}

impl<'a> Trial<'a> {
    pub(super) fn new(case: &'a Case<'a>, CheckOnBase { check, run, reach }: CheckOnBase<'a>) -> Self {
        let is_hidden = check.origin.is_hidden();
        let scope = Scope { reach: &reach, rights: &case.rights, census: run.census.as_ref(), is_hidden };
        let is_command = matches!(check.check, Check::Command { .. });
        let plan = if is_command { pinning::plan(case.work, &scope) } else { Plan::default() };
        Self {
            case,
            check,
            base: run,
            reach,
            plan,
            shown: None,
            refusal: None,
            flaky: BTreeSet::new(),
            passes_on: Variant::head(),
            turned_green: false,
            needs_own_tests: false,
            has_new_expectations: false,
        }
    }

    pub fn is_visible(&self) -> bool {
        !self.check.origin.is_hidden()
    }

    pub fn is_visible_command(&self) -> bool {
        self.is_visible() && matches!(self.check.check, Check::Command { .. })
    }

    pub fn may_run_tests(&self) -> bool {
        self.is_visible_command() && self.reach.may_run_tests()
    }

    /// The check in a report, where its id stands beside a long command already.
    pub fn subject(&self) -> String {
        let whole = self.whole_subject();
        if whole.len() > LONGEST_SUBJECT { format!("check {}", self.check.id) } else { whole }
    }

    /// The check, in words that the executor may read.
    fn whole_subject(&self) -> String {
        match self.check.origin {
            CheckOrigin::Exam => "the exam".to_owned(),
            CheckOrigin::Hidden => format!("hidden check {}", self.check.id),
            _ => self.check.check.to_string(),
        }
    }

    pub fn run(&self, tree: &Variant, purpose: Purpose) -> Result<Rc<CheckRun>, LabError> {
        let timeout = match purpose.may_hang() {
            true => self.duration().max(Duration::from_millis(self.base.duration_ms)) * 3 + GRACE,
            false => (Duration::from_millis(self.base.duration_ms) * 10).max(SHORTEST_TIMEOUT),
        };
        self.case.lab.run(&Experiment { check: self.check, tree, purpose, timeout })
    }

    pub fn head(&self) -> Result<Rc<CheckRun>, LabError> {
        self.shown.clone().map_or_else(|| self.run(&Variant::head(), Purpose::Head), Ok)
    }

    /// How long one run takes, at most: it may have had company.
    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.shown.as_deref().unwrap_or(self.base).duration_ms)
    }

    /// The refusal's cause continues "The check …".
    pub fn refuse(&mut self, refusal: Refusal) -> Ruling {
        let cause = format!("The check {} {}.", self.whole_subject(), refusal.cause);
        self.refuse_in_full(Refusal { cause, ..refusal })
    }

    pub fn refuse_in_full(&mut self, refusal: Refusal) -> Ruling {
        self.refusal = Some(refusal.clone());
        self.turned_green = false;
        Ruling::refused(refusal)
    }

    /// Every pinned file that the work changed, added or removed.
    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.plan.restored.iter().chain(&self.plan.released).chain(&self.plan.unprecedented)
    }

    /// Whether changes to this file may stand.
    pub fn is_released(&self, path: &str) -> bool {
        self.case.rights.frees(path) || self.plan.released.iter().any(|pin| pin.path == path)
    }
}

impl Pin {
    /// A test file is one even where the check runs it as a script.
    pub(crate) fn is_test(&self) -> bool {
        self.role == Role::Test || (self.role == Role::Setup && is_test_path(&self.path) && paths::is_code(&self.path))
    }
}

/// Judges each check that `applies`, up to the first refusal. Where there is none, `why_not` is the reason.
pub fn each_check<'a>(
    trials: &mut [Trial<'a>],
    applies: impl Fn(&Trial<'a>) -> bool,
    why_not: &str,
    mut judge: impl FnMut(&mut Trial<'a>) -> Judged,
) -> Judged {
    let mut all: Option<Ruling> = None;
    for trial in trials.iter_mut().filter(|trial| applies(trial)) {
        let ruling = judge(trial)?;
        let is_refused = ruling.outcome() == RuleOutcome::Refused;
        all = Some(match all {
            Some(earlier) => earlier.merge(ruling),
            None => ruling,
        });
        if is_refused {
            break;
        }
    }
    Ok(all.unwrap_or_else(|| Ruling::not_applied(why_not)))
}
