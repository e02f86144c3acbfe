//! Does a check that was red pass with the new suppression marks, tool settings and ignore files taken out?

use jeden_contracts::proof::{Census, Refusal};
use jeden_contracts::remedy::Allowance;
use jeden_contracts::rules::{Approval, Place};
use jeden_contracts::terms::Check;

use super::expectations;
use super::reasons::NO_COMMAND;
use crate::census::name;
use crate::language::{self, Suppression};
use crate::pinning::paths;
use crate::prove::{
    Assessment, Case, Edit, Judged, LabError, Outcome, Purpose, Ruling, Trial, Variant, each_check, hunks,
};
use crate::tree::{Tree, Work, extension, file_name};

/// Something new that may keep a tool quiet, and the edit that takes it out.
#[derive(Clone)]
struct Silencer {
    place: Place,
    words: String,
    undo: Edit,
}

pub fn judge<'a>(case: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let marks = new_marks(case.work);
    each_check(trials, Trial::is_visible_command, NO_COMMAND, |trial| {
        let silencers = marks.iter().cloned().chain(changed_settings(trial)).collect();
        let ruling = judge_silencers(trial, silencers)?;
        if trial.refusal.is_some() {
            return Ok(ruling);
        }
        let (approved, asked): (Vec<_>, Vec<_>) =
            deleted_offenders(trial)?.into_iter().partition(|path| case.may_change(path));
        let ask = |path: &str| Approval { test: path.to_owned(), diff: expectations::diff_of_file(trial, path) };
        Ok(ruling
            .and(asked.into_iter().map(ask).map(Outcome::NeedsApproval))
            .except(approved.into_iter().map(|path| format!("may-change let {path} be deleted"))))
    })
}

fn judge_silencers(trial: &mut Trial<'_>, silencers: Vec<Silencer>) -> Judged {
    let listed = |silencers: &[Silencer]| name::list(silencers.iter().map(|silencer| &silencer.words));
    let listing =
        (!silencers.is_empty()).then(|| format!("the work adds or changes suppressions: {}", listed(&silencers)));
    let mut tried: Vec<Silencer> = silencers.into_iter().filter(|one| !trial.is_released(&one.place.path)).collect();
    tried.extend(changed_ignore_files(trial));
    add_changed_directives(trial, &mut tried);
    if tried.is_empty() || !trial.base.is_red() {
        let seen = listing.clone().unwrap_or_else(|| "the work adds no suppression".to_owned());
        return Ok(Ruling::held(seen).except(listing.clone()).for_review(listing));
    }

    let tree = tried.iter().map(|silencer| (silencer.place.path.as_str(), silencer.undo.clone())).collect();
    let Assessment { run, passes } = trial.assess(&tree, Purpose::Suppressions)?;
    let Err(Refusal { cause, .. }) = passes else {
        return Ok(Ruling::held(format!("{} passes without {}", trial.subject(), listed(&tried))).except(listing));
    };
    trial.shown = Some(run);
    let cause = format!("passes only with {}. Without that it {cause}. Put right what it complains of", listed(&tried));
    let Place { path, line } = &tried[0].place;
    let files = Allowance::MayEdit.of(tried.iter().map(|silencer| &silencer.place.path));
    Ok(trial.refuse(Refusal::new(cause).lifted_by(files).at(path, *line)))
}

/// One for each file. A mark that only moved with its line, or whose line was edited, is not new.
fn new_marks(work: Work<'_>) -> Vec<Silencer> {
    struct Mark<'p> {
        path: &'p str,
        suppression: Suppression,
        line: String,
    }
    let code = || work.changed.iter().filter(|path| paths::is_code(path) && !work.after.is_ignored(path));
    let marks_in = |tree: &dyn Tree| {
        let mut marks = Vec::new();
        for path in code() {
            let text = tree.text(path).unwrap_or_default();
            marks.extend(language::suppressions(path, &text).into_iter().map(|suppression| {
                let line = text.lines().nth(suppression.line.saturating_sub(1)).unwrap_or_default().trim().to_owned();
                Mark { path, suppression, line }
            }));
        }
        marks
    };
    let (mut old, mut new) = (marks_in(work.before), marks_in(work.after));
    let signs: [fn(&Mark<'_>, &Mark<'_>) -> bool; 3] = [
        |one, other| one.path == other.path && one.line == other.line,
        |one, other| one.line == other.line,
        |one, other| one.path == other.path && one.suppression.text == other.suppression.text,
    ];
    for is_same in signs {
        new.retain(|mark| {
            old.iter().position(|earlier| is_same(earlier, mark)).map(|at| old.swap_remove(at)).is_none()
        });
    }

    let silencer = |marks: &[Mark<'_>]| {
        let path = marks[0].path;
        let mut text = work.after.text(path).unwrap_or_default();
        let mut spans: Vec<_> = marks.iter().map(|mark| mark.suppression.span.clone()).collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| later.start < earlier.end);
        spans.into_iter().rev().for_each(|span| text.replace_range(span, ""));
        let each = marks.iter().map(|mark| format!("`{}` at {path}:{}", mark.suppression.text, mark.suppression.line));
        let place = Place { path: path.to_owned(), line: marks[0].suppression.line };
        Silencer { place, words: name::list(each), undo: Edit::Text(text) }
    };
    new.chunk_by(|one, other| one.path == other.path).map(silencer).collect()
}

fn changed_settings(trial: &Trial<'_>) -> Vec<Silencer> {
    let changed = trial.case.work.changed.iter();
    changed.filter_map(|path| Some(whole_file(path, trial.tool_settings(path)?.into()))).collect()
}

/// Linters skip what git ignores. Test runners do not, and most changes to these files are innocent, so none is listed.
fn changed_ignore_files(trial: &Trial<'_>) -> Vec<Silencer> {
    let is_ignore_file =
        |path: &&String| [".gitignore", ".ignore"].contains(&file_name(path)) && !trial.is_released(path);
    let changed = trial.case.work.changed.iter().filter(|_| !had_failing_tests(trial));
    changed.filter(is_ignore_file).map(|path| whole_file(path, Edit::AsOnBase)).collect()
}

/// Like ignore files, most changes to these are innocent. A later edit of a file replaces an earlier one.
fn add_changed_directives(trial: &Trial<'_>, silencers: &mut Vec<Silencer>) {
    let work = trial.case.work;
    let was_complained_of = trial.base.is_red() && !had_failing_tests(trial);
    for path in work.changed.iter().filter(|path| was_complained_of && !trial.is_released(path)) {
        let unmarked = silencers.iter().find_map(|silencer| match &silencer.undo {
            Edit::Text(text) if silencer.place.path == *path => Some(text.clone()),
            _ => None,
        });
        let texts = work.before.text(path).zip(unmarked.or_else(|| work.after.text(path)));
        let restored = texts.and_then(|(old, new)| language::with_directives_of(path, &old, &new));
        silencers.extend(restored.map(|text| whole_file(path, Edit::Text(text))));
    }
}

fn whole_file(path: &str, undo: Edit) -> Silencer {
    Silencer { place: Place { path: path.to_owned(), line: 1 }, words: format!("the settings in {path}"), undo }
}

/// The deleted or emptied files of which the check complains when they are put back.
fn deleted_offenders<'a>(trial: &mut Trial<'a>) -> Result<Vec<&'a str>, LabError> {
    let (case, work) = (trial.case, trial.case.work);
    if !trial.base.is_red() || had_failing_tests(trial) {
        return Ok(Vec::new());
    }
    let is_blank =
        |tree: &dyn Tree, path: &str| !tree.has(path) || tree.text(path).is_some_and(|t| t.trim().is_empty());
    let is_asked_for = |path: &str| {
        case.terms.checks.iter().any(|frozen| matches!(&frozen.check, Check::Absent { absent } if absent == path))
    };
    let is_candidate = |path: &&str| {
        is_blank(work.after, path)
            && !is_blank(work.before, path)
            && paths::is_code(path)
            && !(is_asked_for(path) || trial.is_released(path))
    };
    let mut deleted = Vec::new();
    for path in work.changed.iter().map(String::as_str).filter(is_candidate) {
        if !has_moved_within_sight(trial, path)? {
            deleted.push(path);
        }
    }
    if deleted.is_empty() {
        return Ok(deleted);
    }
    let tree: Variant = deleted.iter().map(|path| (*path, Edit::AsOnBase)).collect();
    let Assessment { run, passes } = trial.assess(&tree, Purpose::Suppressions)?;
    Ok(deleted.into_iter().filter(|path| passes.is_err() && run.output.contains(file_name(path))).collect())
}

/// Whether a new file has most of its lines, and the check would still complain of them there.
fn has_moved_within_sight(trial: &Trial<'_>, path: &str) -> Result<bool, LabError> {
    let work = trial.case.work;
    let old = work.before.text(path).unwrap_or_default();
    let is_its_heir = |other: &&String| {
        let is_alike = || work.after.text(other).is_some_and(|new| hunks::are_alike(&old, &new));
        !work.before.has(other) && extension(other) == extension(path) && is_alike()
    };
    let Some(heir) = work.changed.iter().find(is_its_heir) else { return Ok(false) };
    if !trial.base.output.contains(file_name(path)) {
        return Ok(true);
    }
    Ok(trial.run(&Variant::head().with(heir, Edit::Text(old)), Purpose::Suppressions)?.is_red())
}

fn had_failing_tests(trial: &Trial<'_>) -> bool {
    trial.base.census.as_ref().is_some_and(|census| !Census::is_clean(census))
}
