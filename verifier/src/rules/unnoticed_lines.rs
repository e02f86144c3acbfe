//! Does some check notice when each hunk of the source is undone? What none notices is listed, never refused.

use std::time::Duration;

use jeden_contracts::rules::Place;

use super::reasons::NO_COMMAND;
use crate::census::name;
use crate::prove::hunks::{Hunk, SourceChange};
use crate::prove::{Case, Edit, Judged, LabError, Purpose, Ruling, Trial, Variant};

const MOST_HUNKS: usize = 100;
/// Each hunk costs a run of every check. A list is not worth a longer wait than this.
const TIME_FOR_HUNKS: Duration = Duration::from_secs(20);

pub fn judge<'a>(case: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let passing: Vec<&Trial<'_>> = trials.iter().filter(|trial| trial.refusal.is_none()).collect();
    if passing.iter().all(|trial| trial.is_visible() && !trial.is_visible_command()) {
        return Ok(Ruling::not_applied(NO_COMMAND));
    }
    let is_pinned = |change: &&SourceChange| passing.iter().any(|trial| trial.reach.scripts.contains(&change.path));
    let changes = case.source_changes().iter().filter(|change| !is_pinned(change));
    let hunks: Vec<(&SourceChange, &Hunk)> =
        changes.flat_map(|change| change.hunks.iter().map(move |hunk| (change, hunk))).collect();
    if hunks.is_empty() {
        return Ok(Ruling::not_applied("no code changed"));
    }
    // The undo control has undone it already.
    if hunks.len() == 1 && case.work.changed.len() == 1 && passing.iter().any(|trial| trial.turned_green) {
        return Ok(Ruling::held("the checks notice the one changed hunk"));
    }

    let one_hunk: Duration = passing.iter().map(|trial| trial.duration()).sum();
    let (mut tried, mut unnoticed, mut spent) = (0, Vec::new(), Duration::ZERO);
    for (change, hunk) in hunks.iter().take(MOST_HUNKS) {
        if spent + one_hunk > TIME_FOR_HUNKS {
            break;
        }
        tried += 1;
        if !is_noticed(&passing, change, hunk, &mut spent)? {
            unnoticed.push(Place { path: change.path.clone(), line: *hunk.lines.start() });
        }
    }
    if tried == 0 {
        return Ok(Ruling::not_applied("the checks are too slow to run again for each hunk"));
    }
    let left_out = (tried < hunks.len())
        .then(|| format!("only the first {tried} of {} hunks were undone to see if a check notices", hunks.len()));
    let seen = format!("the checks notice {} of {tried} hunks", tried - unnoticed.len());
    let note = format!("No check notices the changes at {}.", name::list(unnoticed.iter().map(Place::to_string)));
    let note = (!unnoticed.is_empty()).then_some(note);
    Ok(Ruling::held(seen).except(left_out).for_review(note).with_unnoticed(unnoticed))
}

fn is_noticed(
    trials: &[&Trial<'_>],
    change: &SourceChange,
    hunk: &Hunk,
    spent: &mut Duration,
) -> Result<bool, LabError> {
    let undone = Edit::Text(change.undoing(hunk));
    for trial in trials {
        // A hidden check runs with the original tests, which may stand in the changed file.
        let tree = if trial.is_visible() { Variant::head() } else { trial.passes_on.clone() };
        let run = trial.run(&tree.with(&change.path, undone.clone()), Purpose::HunkUndone)?;
        *spent += Duration::from_millis(run.duration_ms);
        if trial.passes(&run).is_err() {
            return Ok(true);
        }
    }
    Ok(false)
}
