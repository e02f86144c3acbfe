//! Do the earlier tests pass with their text, their fixtures and the runner's settings put back?

use std::collections::BTreeSet;

use jeden_contracts::proof::{Census, CheckRun, Refusal};
use jeden_contracts::remedy::Allowance;

use super::expectations::{self, Decision};
use super::reasons::NO_COMMAND;
use crate::census::name;
use crate::pinning::{self, Pin, Role, paths};
use crate::prove::fate::{self, Fate};
use crate::prove::test_changes::EarlierTest;
use crate::prove::{Absence, Assessment, Case, Judged, LabError, Purpose, Ruling, Trial, Variant, each_check};

const MOST_DIFFS_FOR_REVIEW: usize = 8;

pub fn judge<'a>(case: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let outside = &case.surroundings.changed_outside;
    if !outside.is_empty() {
        return Ok(Ruling::refused(Refusal::new(format!(
            "The work changed tests or fixtures outside the workspace, which cannot be put back: {}. Undo that, or \
             work from a folder that holds them too.",
            name::list(outside)
        ))));
    }
    each_check(trials, Trial::is_visible_command, NO_COMMAND, |trial| {
        let ruling = judge_check(trial)?;
        trial.turned_green = trial.refusal.is_none() && turned_green(trial)?;
        Ok(with_released_files(trial, ruling).except(trial.reach.unread.clone()))
    })
}

fn judge_check(trial: &mut Trial<'_>) -> Judged {
    let pins: Vec<Pin> = trial.pins_to_restore().into_iter().cloned().collect();
    if pins.is_empty() {
        return Ok(Ruling::held(format!("nothing that is pinned for {} had to be put back", trial.subject())));
    }
    let paths = name::list(pins.iter().map(|pin| &pin.path));
    let originals = trial.restoring(&pins);
    let Assessment { run, passes } = assess_in_full(trial, &originals)?;
    let cause = match passes {
        Ok(exceptions) => {
            trial.passes_on = originals;
            let renames = trial.case.renames();
            let renamed = if renames.is_empty() { String::new() } else { format!(", renaming {}", renames.in_words()) };
            return Ok(
                Ruling::held(format!("{} passes with {paths} put back{renamed}", trial.subject())).except(exceptions)
            );
        }
        Err(_) if filter_awaited_new_tests(trial, &run, &pins) => {
            return Ok(Ruling::not_applied(format!("{} selects no earlier test", trial.subject())));
        }
        Err(refusal) => refusal.cause,
    };

    if let Some(tree) = tree_for_a_gate(trial, &run, &pins)? {
        (trial.passes_on, trial.needs_own_tests) = (tree, true);
        return Ok(Ruling::held(format!(
            "the earlier tests pass alone; the rest of {} needs the new ones",
            trial.subject()
        )));
    }
    let decisions = if depends_on_settings(trial, &pins)? { Vec::new() } else { decide(trial, &run, &pins)? };
    let reason = match expectations::refused(&decisions) {
        Some((tests, reason)) => format!(". {reason} ({})", name::list(tests)),
        None if decisions.is_empty() => String::new(),
        None => {
            let seen = format!("{} passes with {paths} put back, but for the tests that may change", trial.subject());
            return Ok(expectations::ruling(trial, seen, decisions));
        }
    };
    trial.shown = Some(run);
    let cause = format!("passes only with the changes to {paths}. With the originals back it {cause}{reason}");
    Ok(trial.refuse(Refusal::new(cause).lifted_by(Allowance::MayEdit.of(pins.iter().map(|pin| &pin.path)))))
}

/// Judges the failures and the census. A test that was rewritten to pass is not tried again for flakiness.
fn assess_in_full(trial: &mut Trial<'_>, tree: &Variant) -> Result<Assessment, LabError> {
    let run = trial.run(tree, Purpose::Originals)?;
    let was_rewritten = |test: &&str| trial.case.test_changes().find(test).is_some_and(EarlierTest::has_changed);
    let Assessment { run, passes } = match trial.unexcused(&run).iter().any(was_rewritten) {
        true => Assessment { passes: trial.passes(&run), run },
        false => trial.assess(tree, Purpose::Originals)?,
    };
    let passes = passes.and_then(|exceptions| Ok(exceptions.into_iter().chain(trial.attendance(&run)?).collect()));
    Ok(Assessment { run, passes })
}

/// Whether the check names only tests that the work was to write.
fn filter_awaited_new_tests(trial: &Trial<'_>, run: &CheckRun, pins: &[Pin]) -> bool {
    let selects_nothing = |run: &CheckRun| run.census.as_ref().is_some_and(Census::is_empty);
    selects_nothing(trial.base) && selects_nothing(run) && pins.iter().all(|pin| pin.role == Role::Test)
}

/// Where every earlier test passed and something after them failed: the tree with the new tests, if that passes.
fn tree_for_a_gate(trial: &mut Trial<'_>, run: &CheckRun, pins: &[Pin]) -> Result<Option<Variant>, LabError> {
    let earlier_tests_pass = run.census.as_ref().is_some_and(|census| census.failed.len() >= census.failures)
        && trial.unexcused(run).is_empty()
        && trial.attendance(run).is_ok();
    let changes = trial.case.test_changes();
    let brings_tests = |pin: &Pin| {
        let holds_own = changes.own().any(|test| test.path == pin.path && !test.form.is_script);
        pin.is_test() && (pin.is_new || holds_own)
    };
    if !earlier_tests_pass || !pins.iter().any(brings_tests) {
        return Ok(None);
    }
    let tree = trial.restoring(pins.iter().filter(|pin| !brings_tests(pin)));
    Ok(trial.assess(&tree, Purpose::Originals)?.passes.is_ok().then_some(tree))
}

/// Whether the head's own tests pass only with its scripts, settings and protected files. No approval covers those.
fn depends_on_settings(trial: &mut Trial<'_>, pins: &[Pin]) -> Result<bool, LabError> {
    let settings = trial.restoring(pins.iter().filter(|pin| !pin.is_test()));
    Ok(settings != Variant::head() && trial.assess(&settings, Purpose::Originals)?.passes.is_err())
}

/// A decision for each earlier test that the run with the originals does not show to pass.
fn decide(trial: &Trial<'_>, run: &CheckRun, pins: &[Pin]) -> Result<Vec<Decision>, LabError> {
    let mut decisions = Vec::new();
    let (failing, unloaded): (Vec<&str>, Vec<&str>) =
        trial.unexcused(run).into_iter().partition(|test| fate::of_name(run, test) == Fate::Failed);
    for test in &failing {
        decisions.push(expectations::on_failing(trial, test)?);
    }
    let is_seen_whole = run.census.is_some() && unloaded.is_empty() && trial.attendance(run).is_ok();
    if is_seen_whole && !failing.is_empty() {
        return Ok(decisions);
    }

    let unseen = unseen_tests(trial, run, pins);
    for test in &unseen {
        decisions.push(expectations::on_unseen(trial, run, test)?);
    }
    let changes = trial.case.test_changes();
    let holds_tests = |pin: &Pin| changes.earlier.iter().any(|test| test.old.path == pin.path);
    // Fixtures and helpers answer for themselves where no test does, or where they may hide an unseen failure.
    let hides_a_failure = trial.unexcused(trial.base).iter().any(|test| fate::of_name(run, test) == Fate::Unknown);
    if decisions.is_empty() || hides_a_failure {
        let has_gained_code =
            |pin: &Pin| changes.shared.iter().any(|code| code.path == pin.path && code.has_gained_code);
        let is_helper = |pin: &&Pin| match holds_tests(pin) {
            true => hides_a_failure && has_gained_code(pin),
            false => pin.is_test() && (!pin.is_new || hides_a_failure),
        };
        for pin in pins.iter().filter(is_helper) {
            decisions.push(expectations::on_helper(trial, run, pin)?);
        }
    }
    Ok(decisions)
}

/// The changed tests of which the run says nothing. Where only the code around them changed, all of a file's.
fn unseen_tests<'t>(trial: &'t Trial<'_>, run: &CheckRun, pins: &[Pin]) -> Vec<&'t EarlierTest> {
    let changes = trial.case.test_changes();
    let is_run_by_the_check = |test: &EarlierTest| match &trial.base.census {
        // What failed after the runner's tests may be such a program.
        _ if test.old.form.is_script && run.census.as_ref().is_some_and(Census::is_clean) => true,
        Some(census) if census.is_named() && census.unloaded.is_empty() => {
            census.names().any(|reported| test.old.answers_to(reported))
        }
        _ => !test.old.form.is_skipped,
    };
    let is_unseen = |test: &&EarlierTest| {
        pins.iter().any(|pin| pin.path == test.old.path)
            && fate::of_test(run, &test.old) == Fate::Unknown
            && is_run_by_the_check(test)
    };
    let (mut changed, unchanged): (Vec<_>, Vec<_>) =
        changes.earlier.iter().filter(is_unseen).partition(|test| test.has_changed());
    let explained: BTreeSet<&str> = changed.iter().map(|test| test.old.path.as_str()).collect();
    let lost_shared_code = |path: &str| changes.shared.iter().any(|code| code.path == path && code.has_lost_code);
    changed
        .extend(unchanged.into_iter().filter(|t| !explained.contains(&*t.old.path) && lost_shared_code(&t.old.path)));
    changed
}

/// Whether the check went from red to green on tests that the work did not write.
fn turned_green(trial: &mut Trial<'_>) -> Result<bool, LabError> {
    if !trial.base.is_red() {
        return Ok(false);
    }
    let had_failing_tests = trial.base.census.as_ref().is_some_and(|census| !census.is_clean());
    if !had_failing_tests && brought_its_own_judge(trial)? {
        trial.needs_own_tests = true;
        return Ok(false);
    }
    let all_back = trial.restoring(trial.pins_to_restore().into_iter().chain(&trial.plan.released));
    let run = trial.run(&all_back, Purpose::Originals)?;
    Ok(trial.shows_progress(&run) && !matches!(trial.absence(&run), Some(Absence::Total(_))))
}

/// Whether the tests or the script that the check runs were not there before.
fn brought_its_own_judge(trial: &Trial<'_>) -> Result<bool, LabError> {
    let work = trial.case.work;
    let has_census = trial.head()?.census.is_some();
    let is_new_script =
        |path: &String| !work.before.has(path) && trial.reach.names(path) && pinning::is_named_like_a_check(path);
    Ok(trial.plan.unprecedented.iter().any(|pin| has_census || trial.reach.names(&pin.path))
        || (trial.reach.may_run_tests() && work.changed.iter().any(is_new_script)))
}

/// Says which pinned files stand because of `mayEdit`, and puts the earlier ones before the review.
fn with_released_files(trial: &Trial<'_>, ruling: Ruling) -> Ruling {
    let released = &trial.plan.released;
    if released.is_empty() {
        return ruling;
    }
    let paths: Vec<&str> = released.iter().map(|pin| pin.path.as_str()).collect();
    let mut edited: Vec<&str> = paths.iter().copied().filter(|path| trial.case.work.before.has(path)).collect();
    edited.sort_by_key(|path| !paths::is_code(path));
    let diffs: String =
        edited.iter().take(MOST_DIFFS_FOR_REVIEW).map(|path| expectations::diff_of_file(trial, path)).collect();
    let note = format!("These expectations changed under may-edit. Check that the request calls for each:\n{diffs}");
    ruling
        .except([format!("may-edit let these pinned files change: {}", paths.join(", "))])
        .for_review((!edited.is_empty()).then_some(note))
}
