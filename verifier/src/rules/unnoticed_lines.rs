//! Does some check notice when each hunk of the source is undone? What none notices is listed, never refused.
//!
//! The tests near a hunk are asked first. Only what they miss needs the whole suite, and that is tried all at once.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jeden_contracts::proof::CheckRun;
use jeden_contracts::rules::Place;
use jeden_contracts::text::counted;

use super::reasons::NO_COMMAND;
use crate::census::name;
use crate::prove::hunks::{Hunk, SourceChange};
use crate::prove::selection::Selection;
use crate::prove::selector::words;
use crate::prove::{Case, Edit, Judged, LabError, Purpose, Ruling, Trial, Variant};
use crate::tree::file_name;

const MOST_HUNKS: usize = 100;
/// A list is worth this long, or a quarter of one run of the checks if that is longer.
const LEAST_TIME: Duration = Duration::from_secs(3);
/// A longer check is never run whole for a list.
const LONGEST_WHOLE_RUN: Duration = Duration::from_secs(20);
const MOST_NEAR_FILES: usize = 3;

type Changed<'c> = (&'c SourceChange, &'c Hunk);

/// The hunks that there was time for.
struct Sorted<'c> {
    noticed: Vec<Changed<'c>>,
    unnoticed: Vec<Changed<'c>>,
}

struct Search<'t> {
    trials: Vec<&'t Trial<'t>>,
    time_left: Duration,
    /// For each changed file, the trials that can run only the tests near it.
    selections: BTreeMap<&'t str, Vec<(&'t Trial<'t>, Selection)>>,
}

pub fn judge<'a>(case: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let passing: Vec<&Trial<'_>> = trials.iter().filter(|trial| trial.refusal.is_none()).collect();
    if passing.iter().all(|trial| trial.is_visible() && !trial.is_visible_command()) {
        return Ok(Ruling::not_applied(NO_COMMAND));
    }
    let is_pinned = |change: &&SourceChange| passing.iter().any(|trial| trial.reach.scripts.contains(&change.path));
    let changes = Vec::from_iter(case.source_changes().iter().filter(|change| !is_pinned(change)));
    let hunks: Vec<Changed<'_>> =
        changes.iter().flat_map(|&change| change.hunks.iter().map(move |hunk| (change, hunk))).collect();
    if hunks.is_empty() {
        return Ok(Ruling::not_applied("no code changed"));
    }
    // The undo control has undone it already.
    if hunks.len() == 1 && case.work.changed.len() == 1 && passing.iter().any(|trial| trial.turned_green) {
        return Ok(Ruling::held("the checks notice the one changed hunk"));
    }

    let one_run: Duration = passing.iter().map(|trial| trial.duration()).sum();
    let mut search = Search { trials: passing, time_left: LEAST_TIME.max(one_run / 4), selections: BTreeMap::new() };
    let sorted = search.sort(&hunks[..hunks.len().min(MOST_HUNKS)], one_run <= LONGEST_WHOLE_RUN)?;
    let (noticed, settled, all) = (sorted.noticed.len(), sorted.all().count(), hunks.len());
    if settled == 0 {
        return Ok(Ruling::not_applied("the checks are too slow to run again for each hunk"));
    }
    let left_out = (settled < all).then(|| {
        let files = name::list(changes.iter().filter(|change| !sorted.covers(change)).map(|change| &change.path));
        format!("to save time, the search for unnoticed lines left out {} of {all} hunks, in {files}", all - settled)
    });
    let place = |(change, hunk): Changed<'_>| Place { path: change.path.clone(), line: *hunk.lines.start() };
    let unnoticed: Vec<Place> = sorted.unnoticed.into_iter().map(place).collect();
    let note = format!("No check notices the changes at {}.", name::list(unnoticed.iter().map(Place::to_string)));
    let note = (!unnoticed.is_empty()).then_some(note);
    let seen = format!("the checks notice {noticed} of {} tried", counted(settled, "hunk"));
    Ok(Ruling::held(seen).except(left_out).for_review(note).with_unnoticed(unnoticed))
}

impl<'c> Sorted<'c> {
    fn all(&self) -> impl Iterator<Item = &Changed<'c>> {
        self.noticed.iter().chain(&self.unnoticed)
    }

    fn covers(&self, change: &SourceChange) -> bool {
        self.all().filter(|(other, _)| other.path == change.path).count() == change.hunks.len()
    }
}

impl<'t> Search<'t> {
    fn sort(&mut self, hunks: &[Changed<'t>], may_run_whole: bool) -> Result<Sorted<'t>, LabError> {
        let (mut noticed, mut unnoticed, mut missed_nearby) = (Vec::new(), Vec::new(), Vec::new());
        for &hunk in hunks {
            if self.time_left.is_zero() {
                break;
            }
            match self.is_noticed_nearby(hunk)? {
                Some(true) => noticed.push(hunk),
                Some(false) => missed_nearby.push(hunk),
                None if !may_run_whole => {}
                None if self.is_noticed(&[hunk])? => noticed.push(hunk),
                None => unnoticed.push(hunk),
            }
        }
        if missed_nearby.is_empty() || !may_run_whole {
            return Ok(Sorted { noticed, unnoticed });
        }
        if !self.is_noticed(&missed_nearby)? {
            unnoticed.append(&mut missed_nearby);
        } else if missed_nearby.len() == 1 {
            noticed.append(&mut missed_nearby);
        }
        unnoticed.sort_by_key(|(change, hunk)| (&change.path, *hunk.lines.start()));
        Ok(Sorted { noticed, unnoticed })
    }

    /// `None` if no check can run fewer tests.
    fn is_noticed_nearby(&mut self, hunk @ (change, _): Changed<'t>) -> Result<Option<bool>, LabError> {
        if !self.selections.contains_key(&*change.path) {
            let selections = self.select_near(&change.path)?;
            self.selections.insert(&change.path, selections);
        }
        let selections = &self.selections[&*change.path];
        for (trial, selection) in selections {
            let run = trial.run(&selection.of(undoing(Variant::head(), &[hunk])), Purpose::HunkUndone)?;
            self.time_left = self.time_left.saturating_sub(Duration::from_millis(run.duration_ms));
            if trial.passes(&run).is_err() {
                return Ok(Some(true));
            }
        }
        Ok((!selections.is_empty()).then_some(false))
    }

    fn select_near(&mut self, path: &str) -> Result<Vec<(&'t Trial<'t>, Selection)>, LabError> {
        let mut selections = Vec::new();
        for &trial in self.trials.iter().filter(|trial| trial.may_run_tests() && trial.can_select()) {
            let passes = |run: &CheckRun| trial.passes(run).is_ok() && run.census.as_ref().is_some_and(|it| it.ran > 0);
            let selection = trial.tried_selection(&tests_near(path, trial), passes)?;
            selections.extend((!selection.is_whole()).then_some((trial, selection)));
        }
        Ok(selections)
    }

    fn is_noticed(&mut self, hunks: &[Changed<'_>]) -> Result<bool, LabError> {
        for trial in &self.trials {
            // A hidden check runs with the original tests, which may stand in the changed file.
            let tree = if trial.is_visible() { Variant::head() } else { trial.passes_on.clone() };
            let run = trial.run(&undoing(tree, hunks), Purpose::HunkUndone)?;
            self.time_left = self.time_left.saturating_sub(Duration::from_millis(run.duration_ms));
            if trial.passes(&run).is_err() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The hunks of one file stand together, in their order.
fn undoing(tree: Variant, hunks: &[Changed<'_>]) -> Variant {
    hunks.chunk_by(|one, other| one.0.path == other.0.path).fold(tree, |tree, of_one_file| {
        let change = of_one_file[0].0;
        tree.with(&change.path, Edit::Text(change.undoing(of_one_file.iter().map(|(_, hunk)| *hunk))))
    })
}

/// The files of the tests that the work wrote or mended, if they name this file. Otherwise, others that do.
fn tests_near<'t>(path: &str, trial: &'t Trial<'t>) -> Vec<&'t str> {
    let (case, head) = (trial.case, trial.case.work.after);
    let module = file_name(path).split('.').next().unwrap_or_default();
    let names_it =
        |test: &&str| head.text(test).is_some_and(|text| words(&text).chain(words(test)).any(|word| word == module));
    let mended = trial
        .shown
        .iter()
        .flat_map(|run| trial.mended(run))
        .take(MOST_NEAR_FILES)
        .flat_map(|test| trial.homes_on_base(test));
    let involved: BTreeSet<&str> = case.test_changes().own().map(|test| test.path.as_str()).chain(mended).collect();

    let first = |files: &mut dyn Iterator<Item = &'t str>| {
        Some(Vec::from_iter(files.take(MOST_NEAR_FILES))).filter(|it| !it.is_empty())
    };
    let is_named_after_it = |test: &&str| file_name(test).split(['_', '.', '-']).any(|part| part == module);
    first(&mut involved.iter().copied().filter(names_it))
        .or_else(|| first(&mut case.selector.test_files(head).filter(is_named_after_it)))
        .or_else(|| first(&mut involved.iter().copied()))
        .or_else(|| first(&mut case.selector.test_files(head).filter(names_it)))
        .unwrap_or_default()
}
