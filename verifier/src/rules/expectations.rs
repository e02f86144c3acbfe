//! What to make of an earlier test that no longer runs, or whose old form no longer passes.
//!
//! Code cannot tell a wanted change of behaviour from a regression whose test was edited to match. It can tell what
//! is never wanted, and asks about the rest, test by test. Census and Originals both decide through this file.

use std::collections::BTreeSet;
use std::rc::Rc;

use jeden_contracts::proof::{Census, CheckRun};
use jeden_contracts::rules::Approval;

use crate::census::name;
use crate::pinning::{Pin, paths};
use crate::prove::fate::{self, Fate};
use crate::prove::test_changes::{EarlierTest, TestInFile};
use crate::prove::{LabError, Outcome, Purpose, Ruling, Trial, hunks};

const FAILED_ON_THE_BASE: &str = "A test that failed before the work must pass as it was written";
const WEAKENED: &str = "The new form passes without the work too, so it asks for less than the old one";
const SKIPPED: &str = "Its text is still there, so something skips it";
const PATCHED: &str = "No earlier test changed, so new test code makes it pass";

const MOST_FILES_SHOWN: usize = 3;
const MOST_DIFF_LINES: usize = 40;

pub struct Decision {
    test: String,
    answer: Answer,
}

enum Answer {
    Held,
    Refused(&'static str),
    /// With the diff to decide on.
    Ask(String),
}

/// For a test that ran on the base under this name, and does not on the head.
pub fn on_missing(trial: &Trial<'_>, head: &CheckRun, reported: &str) -> Decision {
    let found = trial.case.test_changes().find(reported);
    let answer = match found {
        Some(test) if has_a_new_title(test, head, reported) => Answer::Held,
        _ if trial.failed_before(reported) && !trial.is_known_failing(reported) => Answer::Refused(FAILED_ON_THE_BASE),
        Some(test @ EarlierTest { new: None, .. }) => Answer::Ask(test.diff()),
        _ if trial.has_new_skips(head) => Answer::Refused(SKIPPED),
        // It runs, less one of the cases in its table.
        Some(test @ EarlierTest { new: Some(new), .. }) if fate::of_test(head, new) == Fate::Passed => {
            Answer::Ask(diff_of(trial, Some(test)))
        }
        Some(_) => Answer::Refused(SKIPPED),
        // Such as an example in a comment, or a test in a language that has no module.
        None if has_left_its_file(trial, reported) => Answer::Ask(diff_of(trial, None)),
        None => Answer::Refused(SKIPPED),
    };
    Decision { test: name::family(reported).to_owned(), answer }
}

/// For a test that the text shows to be deleted or skipped, where the runner does not name those that pass.
pub fn on_missing_test(trial: &Trial<'_>, head: &CheckRun, test: &EarlierTest) -> Decision {
    let reported = test.old.name_in(trial.base);
    let answer = match &test.new {
        _ if fate::of_test(trial.base, &test.old) == Fate::Failed && !trial.is_known_failing(&reported) => {
            Answer::Refused(FAILED_ON_THE_BASE)
        }
        None => Answer::Ask(test.diff()),
        Some(_) if trial.has_new_skips(head) => Answer::Refused(SKIPPED),
        // Its condition for skipping does not hold here.
        Some(_) => Answer::Held,
    };
    Decision { test: reported, answer }
}

/// For a test whose old form fails on the work under this name.
pub fn on_failing(trial: &Trial<'_>, reported: &str) -> Result<Decision, LabError> {
    let found = trial.case.test_changes().find(reported);
    let answer = match found {
        _ if fate::of_name(trial.base, reported) != Fate::Passed => Answer::Refused(FAILED_ON_THE_BASE),
        // The census has decided.
        Some(EarlierTest { new: None, .. }) => Answer::Held,
        _ => {
            let new_form = found.and_then(|test| test.new.as_ref());
            let on_base = run_on_base(trial, new_form)?;
            let fate = new_form.map_or_else(|| fate::of_name(&on_base, reported), |new| fate::of_test(&on_base, new));
            let is_new_data = |pin: &Pin| pin.is_new && !paths::is_code(&pin.path);
            if trial.plan.restored.iter().all(is_new_data) {
                Answer::Ask(diff_of(trial, found))
            } else if trial.plan.restored.iter().all(|pin| pin.is_new) {
                Answer::Refused(PATCHED)
            } else if fate == Fate::Passed {
                Answer::Refused(WEAKENED)
            } else {
                Answer::Ask(diff_of(trial, found))
            }
        }
    };
    Ok(Decision { test: name::family(reported).to_owned(), answer })
}

/// For a test of whose old form the run says nothing, because it did not load or its runner names no test.
pub fn on_unseen(trial: &Trial<'_>, originals: &CheckRun, test: &EarlierTest) -> Result<Decision, LabError> {
    let answer = match &test.new {
        _ if fate::of_test(trial.base, &test.old) != Fate::Passed => Answer::Refused(FAILED_ON_THE_BASE),
        None => Answer::Ask(diff_of(trial, Some(test))),
        Some(new) if is_at_fault(trial, originals, test) && passes_on_base(trial, new)? => Answer::Refused(WEAKENED),
        Some(_) => Answer::Ask(diff_of(trial, Some(test))),
    };
    Ok(Decision { test: test.old.name_in(trial.base), answer })
}

/// Whether an unseen test's old form is known to fail. If not, it may merely share a file with what does not load.
fn is_at_fault(trial: &Trial<'_>, originals: &CheckRun, test: &EarlierTest) -> bool {
    if test.old.names.iter().any(|name| trial.case.renames().was_dropped(name)) {
        // A script holds many tests, so this is the removal of one of them.
        return !test.old.form.is_script;
    }
    let rewritten = trial.case.test_changes().earlier.iter().filter(|earlier| earlier.has_changed());
    failed_outside_a_runner(originals) && (test.old.form.is_script || rewritten.count() == 1)
}

fn failed_outside_a_runner(run: &CheckRun) -> bool {
    run.census.as_ref().is_none_or(Census::is_clean) && fate::failed_an_assertion(run)
}

fn passes_on_base(trial: &Trial<'_>, test: &TestInFile) -> Result<bool, LabError> {
    Ok(fate::of_test(&*run_on_base(trial, Some(test))?, test) == Fate::Passed)
}

/// The head's tests on the base's source: at least this one, and all if it is not known.
fn run_on_base(trial: &Trial<'_>, test: Option<&TestInFile>) -> Result<Rc<CheckRun>, LabError> {
    // With all of the work's files, the decisions on its tests share one run.
    let own = trial.case.test_changes().own().chain(test).filter(|_| test.is_some());
    let files = Vec::from_iter(own.map(|test| test.path.as_str()).collect::<BTreeSet<_>>());
    let selection =
        trial.tried_selection(&files, |run| test.is_some_and(|test| fate::of_test(run, test) == Fate::Passed))?;
    trial.run(&selection.of(trial.tests_on_base()), Purpose::TestsOnBase)
}

/// For a helper or a fixture whose old form keeps the earlier tests from running. It holds no test to name.
pub fn on_helper(trial: &Trial<'_>, originals: &CheckRun, pin: &Pin) -> Result<Decision, LabError> {
    let answer = if trial.passes(trial.base).is_err() {
        Answer::Refused(FAILED_ON_THE_BASE)
    } else if failed_outside_a_runner(originals) && !trial.run(&trial.tests_on_base(), Purpose::TestsOnBase)?.is_red() {
        Answer::Refused(WEAKENED)
    } else {
        Answer::Ask(diff_of_file(trial, &pin.path))
    };
    Ok(Decision { test: pin.path.clone(), answer })
}

/// The tests that are refused for the first reason that any is, and that reason.
pub fn refused(decisions: &[Decision]) -> Option<(Vec<String>, &'static str)> {
    let reason_of = |decision: &Decision| match decision.answer {
        Answer::Refused(reason) => Some(reason),
        _ => None,
    };
    let reason = decisions.iter().find_map(reason_of)?;
    let tests = decisions.iter().filter(|decision| reason_of(decision) == Some(reason));
    Some((tests.map(|decision| decision.test.clone()).collect(), reason))
}

/// Asks about each test that the operator has not approved. None of the `decisions` is a refusal.
pub fn ruling(trial: &mut Trial<'_>, seen: String, decisions: Vec<Decision>) -> Ruling {
    let (mut approved, mut asked) = (Vec::new(), Vec::new());
    for Decision { test, answer } in decisions {
        let Answer::Ask(diff) = answer else { continue };
        trial.has_new_expectations = true;
        match trial.case.may_change(&test) {
            true => approved.push(format!("may-change let {test} change")),
            false => asked.push(Outcome::NeedsApproval(Approval { test, diff })),
        }
    }
    Ruling::held(seen).and(asked).except(approved)
}

fn has_a_new_title(test: &EarlierTest, head: &CheckRun, reported: &str) -> bool {
    let Some(new) = &test.new else { return false };
    let has_moved = new.path != test.old.path || new.form.suites != test.old.form.suites;
    let is_retitled = !new.answers_to(reported) || has_moved;
    is_retitled && fate::of_test(head, new) == Fate::Passed
}

fn has_left_its_file(trial: &Trial<'_>, reported: &str) -> bool {
    let work = trial.case.work;
    let mentions = |text: Option<String>| text.unwrap_or_default().matches(name::title(reported)).count();
    let homes = trial.homes_on_base(reported);
    homes.iter().any(|path| !work.after.has(path) || mentions(work.after.text(path)) < mentions(work.before.text(path)))
}

/// The test's own diff, and that of the code around it. Where neither changed, that of the fixtures and helpers.
fn diff_of(trial: &Trial<'_>, test: Option<&EarlierTest>) -> String {
    let changes = trial.case.test_changes();
    let own = test.filter(|test| test.has_changed()).map(EarlierTest::diff);
    let shared = test.and_then(|test| changes.shared.iter().find(|shared| shared.path == test.old.path));
    let shared = shared.filter(|shared| own.is_none() || shared.has_lost_code).map(|shared| shared.diff.clone());
    if own.is_some() || shared.is_some() {
        return own.into_iter().chain(shared).collect();
    }
    let mut files: Vec<&Pin> = trial.plan.restored.iter().filter(|pin| pin.is_test()).collect();
    files.sort_by_key(|pin| (pin.is_new, paths::is_code(&pin.path)));
    files.iter().take(MOST_FILES_SHOWN).map(|pin| diff_of_file(trial, &pin.path)).collect()
}

pub fn diff_of_file(trial: &Trial<'_>, path: &str) -> String {
    let work = trial.case.work;
    let [old, new] = [work.before, work.after].map(|tree| tree.text(path).unwrap_or_default());
    match old == new || old.contains('\0') || new.contains('\0') {
        true => format!("{path} changed, and is too large to show or is no text\n"),
        false => hunks::unified(path, &old, &new, MOST_DIFF_LINES),
    }
}
