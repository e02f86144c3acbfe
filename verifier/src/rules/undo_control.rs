//! Is what turned green still red without the work, in a fresh run after the head's?
//!
//! If not, something else caused the green: a warm cache, a lucky run, or an edit inside a dependency folder.

use jeden_contracts::proof::{Census, CheckRun, Refusal};

use super::reasons::NOTHING_TURNED_GREEN;
use crate::census::name;
use crate::listed;
use crate::prove::fate::{self, Fate};
use crate::prove::{Case, Judged, LabError, Purpose, Ruling, Trial, each_check};
use crate::tree::{extension, file_name};

/// Files that say what belongs in a dependency folder.
const MANIFESTS: &str = "package.json package-lock.json npm-shrinkwrap.json pnpm-workspace.yaml pnpm-lock.yaml \
    bun.lockb pyproject.toml setup.py setup.cfg Pipfile environment.yml environment.yaml tox.ini noxfile.py Gemfile \
    go.mod Cargo.toml composer.json";
const MOST_TESTS_SELECTED: usize = 3;

pub fn judge<'a>(case: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let folders = &case.surroundings.changed_dependencies;
    let is_explained = case.work.changed.iter().any(|path| is_manifest(path) && !case.work.after.is_ignored(path));
    let unexplained = (!folders.is_empty() && !is_explained).then(|| name::list(folders));
    let judge_check = |trial: &mut Trial<'_>| judge_check(trial, unexplained.as_deref());
    let ruling = each_check(trials, |trial| trial.turned_green, NOTHING_TURNED_GREEN, judge_check)?;
    let note = format!("Dependency folders changed, and their files are not in the diff: {}", name::list(folders));
    Ok(ruling.for_review((!folders.is_empty()).then_some(note)))
}

/// `unexplained` names the dependency folders that changed though no manifest did.
fn judge_check(trial: &mut Trial<'_>, unexplained: Option<&str>) -> Judged {
    let subject = trial.subject();
    let is_still_red = is_still_red(trial)?;
    trial.turned_green = is_still_red;
    Ok(match unexplained {
        // The controller revises this if the review strikes the exam's failing tests.
        _ if trial.refusal.is_some() => Ruling::not_applied(format!("{subject} fails")),
        _ if is_still_red => Ruling::held(format!("{subject} fails again when the work is undone")),
        Some(folders) => Ruling::refused(Refusal::new(format!(
            "With the work undone, {subject} passes too, and {folders} changed though no manifest did. What changes \
             in a dependency folder reaches no other checkout: make the change in the project, or in its manifest."
        ))),
        None => {
            let why = format!("{subject} now passes without the work too, so the work did not cause that");
            Ruling::not_applied(&why).except([why])
        }
    })
}

fn is_still_red(trial: &Trial<'_>) -> Result<bool, LabError> {
    let head = trial.head()?;
    let (mended, undone) = (trial.mended(&head), trial.undone());
    let fails_again = |run: &CheckRun| run.census.iter().flat_map(Census::faults).any(|fault| mended.contains(&fault));

    let homes: Vec<&str> = mended.iter().take(MOST_TESTS_SELECTED).flat_map(|test| trial.homes_on_base(test)).collect();
    if let Some(few) = trial.selecting(&undone, &homes)
        && fails_again(&*trial.run(&few, Purpose::UndoControl)?)
    {
        return Ok(true);
    }
    let run = trial.run(&undone, Purpose::UndoControl)?;
    // Failures that are new to this run may have kept those tests from running, or go by a fresh name.
    let fails_otherwise =
        trial.passes(&run).is_err() && !trial.mended(&run).iter().any(|test| fate::of_name(&run, test) == Fate::Passed);
    Ok(fails_again(&run) || fails_otherwise)
}

fn is_manifest(path: &str) -> bool {
    let name = file_name(path);
    listed(MANIFESTS, name)
        || listed("lock gemspec patch", extension(path))
        || (listed("txt in", extension(path)) && (path.contains("requirements") || name.starts_with("constraints")))
}
