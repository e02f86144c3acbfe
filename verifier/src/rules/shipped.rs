//! Is all new code that the checks need in what is handed over? A git-ignored file reaches no other checkout.

use jeden_contracts::proof::Refusal;
use jeden_contracts::remedy::Allowance;

use super::reasons::NO_COMMAND;
use crate::census::name;
use crate::pinning::{is_test_path, paths};
use crate::prove::{Assessment, Case, Edit, Judged, Purpose, Ruling, Trial, each_check};
use crate::tree::{Work, file_name, folder};

/// A folder is loaded by its own name through one of these.
const ENTRY_POINTS: [&str; 3] = ["__init__", "index", "mod"];

pub fn judge<'a>(case: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let work = case.work;
    let source = NewSource::in_work(work);
    let is_ignored =
        |path: &String| [work.before, work.after].iter().all(|tree| !tree.has(path) || tree.is_ignored(path));
    let nothing_ships = !work.changed.is_empty() && work.changed.iter().all(is_ignored);
    // Where nothing else changed, the request was about that very file.
    let is_edited_code = |path: &str| !nothing_ships && paths::is_code(path) && !paths::is_build_output(path);
    let is_unshipped = |path: &&str| match work.before.has(path) {
        true => work.before.is_ignored(path) && is_edited_code(path),
        false => may_be_needed(path, &source, work),
    };
    let ignored = work.changed.iter().map(String::as_str).filter(|path| work.after.is_ignored(path));
    let shared =
        work.after.paths().filter(|path| case.surroundings.shares_ignored_files && work.after.is_ignored(path));
    let newly_needed = shared.filter(|path| work.before.has(path) && is_newly_named_code(path, &source, work));
    let unshipped: Vec<&str> =
        ignored.filter(is_unshipped).chain(newly_needed).filter(|path| !case.rights.frees(path)).collect();

    let ruling = each_check(trials, Trial::is_visible_command, NO_COMMAND, |trial| judge_check(trial, &unshipped))?;
    let warning = "only git-ignored files changed, so no other checkout will have this work";
    Ok(ruling.except(nothing_ships.then(|| warning.to_owned())).for_review(newly_ignored(work)))
}

fn judge_check(trial: &mut Trial<'_>, unshipped: &[&str]) -> Judged {
    // A check that names such a file asks for it where it is.
    let unshipped: Vec<&str> = unshipped.iter().copied().filter(|path| !trial.reach.named.contains(*path)).collect();
    if unshipped.is_empty() {
        return Ok(Ruling::held("no code that the work is known to have written or newly loads is git-ignored"));
    }
    let is_changed = |path: &str| trial.case.work.changed.iter().any(|changed| changed == path);
    let tree = unshipped.iter().map(|path| (*path, if is_changed(path) { Edit::AsOnBase } else { Edit::Removed }));
    let (tree, files) = (tree.collect(), name::list(&unshipped));
    let Assessment { run, passes } = trial.assess(&tree, Purpose::Shipped)?;
    let Err(Refusal { cause, .. }) = passes else {
        return Ok(Ruling::held(format!("{} passes without the git-ignored {files}", trial.subject())));
    };
    trial.shown = Some(run);
    let cause = format!(
        "needs the work in {files}, which git ignores, so that no other checkout will have it. Without that it {cause}"
    );
    Ok(trial.refuse(Refusal::new(cause).lifted_by(Allowance::MayEdit.of(&unshipped))))
}

/// Code, and any file that new source names. What a build made from shipped code can be made again.
fn may_be_needed(path: &str, source: &NewSource, work: Work<'_>) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    if !paths::is_build_output(path) {
        return paths::is_code(path) || source.mentions(file_name(path));
    }
    let home = file_name(folder(path));
    let is_entry_point = ENTRY_POINTS.contains(&stem);
    let is_named = source.mentions(home) && (is_entry_point || source.mentions(stem));
    // `lib` is as often a home of sources, which a stock `.gitignore` happens to match.
    let may_be_source = !folder(path).split('/').any(|part| ["dist", "build", "out"].contains(&part));
    is_named || (may_be_source && paths::is_code(path) && !has_an_origin(stem, work))
}

/// For a file of unknown age: whether new source loads it, and no tool made it.
fn is_newly_named_code(path: &str, source: &NewSource, work: Work<'_>) -> bool {
    if !paths::is_code(path) {
        return false;
    }
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let home = file_name(folder(path));
    let is_entry_point = ENTRY_POINTS.contains(&stem) && !home.is_empty();
    let is_named = (home.is_empty() || source.mentions(home)) && (is_entry_point || source.mentions(stem));
    let is_generated = || {
        let start = work.after.text(path).unwrap_or_default().lines().take(20).collect::<String>();
        start.to_lowercase().contains("generated") || (!is_entry_point && has_an_origin(stem, work))
    };
    is_named && !is_generated()
}

/// Whether a shipped file has this name, so that an ignored one may have been built from it.
fn has_an_origin(stem: &str, work: Work<'_>) -> bool {
    let mut shipped = work.after.paths().filter(|other| !work.after.is_ignored(other));
    shipped.any(|other| file_name(other).split('.').next() == Some(stem))
}

/// The old and the new text of each changed source file that is shipped.
struct NewSource(Vec<[String; 2]>);

impl NewSource {
    fn in_work(work: Work<'_>) -> Self {
        let is_source = |path: &&String| paths::is_code(path) && !is_test_path(path) && !work.after.is_ignored(path);
        let texts = |path: &String| [work.before, work.after].map(|tree| tree.text(path).unwrap_or_default());
        Self(work.changed.iter().filter(is_source).map(texts).collect())
    }

    /// Whether some file has this word more often than it had.
    fn mentions(&self, word: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let count = |text: &str| {
            let stands_alone =
                |at: usize| !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word);
            text.match_indices(word).filter(|(at, _)| stands_alone(*at)).count()
        };
        !word.is_empty() && self.0.iter().any(|[old, new]| count(new) > count(old))
    }
}

/// Files that a change to `.gitignore` takes out of the diff's and the receipt's sight.
fn newly_ignored(work: Work<'_>) -> Option<String> {
    work.changed.iter().find(|path| file_name(path) == ".gitignore")?;
    let is_newly_ignored = |path: &&str| work.after.is_ignored(path) && !work.before.is_ignored(path);
    let paths: Vec<&str> = work.before.paths().filter(is_newly_ignored).collect();
    (!paths.is_empty()).then(|| format!("Newly git-ignored: {}", name::list(paths)))
}
