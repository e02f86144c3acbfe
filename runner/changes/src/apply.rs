//! `jeden apply`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jeden_contracts::transcript::Isolation;
use jeden_home::sessions::{refuse_if_only_proved, workplace};
use jeden_home::{Home, OperationError};
use jeden_ledger::{Session, checkout_of};
use jeden_workspace::{Change, Edit, Merging, Plan, Refusal, Tracker};

use crate::attribution::{Scope, attribute};
use crate::closing::{Ending, close};
use crate::patch::recover;
use crate::pending::{Act, carry_out, finish_pending, take_turn};
use crate::reading;
use crate::vouching::Proved;

#[derive(Debug)]
pub struct Application {
    pub folder: PathBuf,
    pub plan: Plan,
    /// The checkout's own ignored files, such as a database, are never replaced.
    pub ignored: Vec<Change>,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing was changed.
    Refused(Vec<Refusal>),
    /// The folder is now the tree on which the work was verified.
    Proved,
    /// It differs from that tree in these files.
    Differs(Vec<String>),
    /// The branch changes these too, where snapshots do not reach: in a submodule, a dependency folder or a sibling.
    LeftOnBranch {
        paths: Vec<String>,
        branch: String,
    },
    Unverified,
}

/// Brings the session's work into a folder, by default its checkout. A dry run only says what would come of it.
pub fn apply(
    home: &Home,
    session: &mut Session,
    into: Option<&Path>,
    dry_run: bool,
) -> Result<Application, OperationError> {
    refuse_if_only_proved(session, "applied")?;
    let _lease = session.lease()?;
    finish_pending(home, session)?;
    let folder = Home::workspace(into.unwrap_or(checkout_of(session.state())))?;
    if session.projection().is_at_work() {
        let own = reading::tracker(home, session, workplace(session, None)?)?;
        close(session, &own, &own.snapshot()?, Ending::Killed)?;
    }
    let tracker = reading::tracker(home, session, &folder)?;
    let (edit, ignored) = work_to_apply(home, session, &tracker)?;
    let shortfall = left_on_branch(home, session, &folder, &edit)?;

    let turn = take_turn(home);
    let plan = tracker.plan(edit, Merging::ByLine)?;
    let mut refused = plan.refused.clone();
    if refused.is_empty() && !dry_run {
        refused = carry_out(home, &turn, session, &tracker, (Act::Apply, &plan.edit))?;
    }
    drop(turn);
    let outcome = match shortfall {
        _ if !refused.is_empty() => Outcome::Refused(refused),
        Some(shortfall) => shortfall,
        None => judge(session, &tracker, &plan)?,
    };
    Ok(Application { folder, plan, ignored, outcome })
}

/// Whether the checkout has all of an isolated session's work, by whatever way it came.
pub fn is_merged(home: &Home, session: &Session, branch: &str) -> Result<bool, OperationError> {
    let checkout = checkout_of(session.state());
    if reading::destination(home, session, checkout)?.has_merged(branch) {
        return Ok(true);
    }
    let tracker = reading::tracker(home, session, checkout)?;
    let plan = tracker.plan(work_to_apply(home, session, &tracker)?.0, Merging::ByLine)?;
    // After an apply, a conflict means that the user has built on the work. Work that would apply cleanly is gone.
    Ok(if plan.refused.is_empty() { plan.edit.files.is_empty() } else { session.projection().is_applied })
}

fn left_on_branch(
    home: &Home,
    session: &Session,
    folder: &Path,
    edit: &Edit,
) -> Result<Option<Outcome>, OperationError> {
    let Some(Isolation { branch, start: Some(start), .. }) = &session.state().isolation else { return Ok(None) };
    let destination = reading::destination(home, session, folder)?;
    let carried: HashSet<_> = edit.files.iter().map(|file| destination.prefix().join(&file.path)).collect();
    let left = destination.changed_on(branch, start).into_iter().filter(|path| !carried.contains(path));
    let paths: Vec<String> = left.map(|path| path.display().to_string()).collect();
    let is_lacking = !paths.is_empty() && !destination.has_merged(branch);
    Ok(is_lacking.then(|| Outcome::LeftOnBranch { paths, branch: branch.clone() }))
}

/// The edit, and the changes to ignored files that it leaves out. Every work period must have ended.
fn work_to_apply(home: &Home, session: &Session, target: &Tracker) -> Result<(Edit, Vec<Change>), OperationError> {
    let source = &session.state().cwd;
    let found = attribute(home, session, target, Scope::of(session))?;
    let tracked = reading::destination(home, session, target.root())?.tracked_though_ignored()?;
    let claimed = found.edit.files.into_iter().filter(|file| !found.unclaimed.contains(&file.path));
    let (ignored, mut files): (Vec<_>, Vec<_>) =
        claimed.partition(|file| (file.is_ignored() || file.alters_an_ignored_file()) && !tracked.contains(&file.path));
    for file in &mut files {
        recover(target, file, &[source, target.root()])?;
    }
    let above: HashSet<&Path> = files.iter().flat_map(|file| file.path.ancestors().skip(1)).collect();
    let folders = found.edit.folders.into_iter().filter(|folder| above.contains(&*folder.path)).collect();
    Ok((Edit { files, folders }, ignored))
}

/// Compares the folder, with the plan carried out, with the proved tree.
fn judge(session: &Session, tracker: &Tracker, plan: &Plan) -> Result<Outcome, OperationError> {
    let (state, files) = (session.work(), &plan.edit.files);
    if !state.is_complete() {
        return Ok(Outcome::Unverified);
    }
    let untouched = tracker.peek()?.without(files.iter().map(|file| &file.path));
    let result = untouched.with(files.iter().filter_map(|file| file.new.clone()));
    Ok(match Proved::nearest_to(&result, state, tracker)? {
        Some(Proved { changed, .. }) if changed.is_empty() => Outcome::Proved,
        Some(Proved { changed, .. }) => Outcome::Differs(changed),
        None => Outcome::Unverified,
    })
}
