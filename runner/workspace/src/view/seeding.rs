//! Which of a view's build folders start from which of the user's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use jeden_process::{Cancelled, Command};

use super::plan::Plan;
use crate::seed::{has_vendored_crates, seed};
use crate::{Error, Snapshot, Tracker, cannot};

/// Comes before the files are laid out, so that they are dated after all that was built.
pub fn seed_build_folders(
    plan: &Plan<'_>,
    snapshot: &Snapshot,
    tracker: &Tracker,
    command: &Command,
    cancelled: Cancelled<'_>,
) -> Result<(), Error> {
    if !plan.needs.has_crate || has_vendored_crates(snapshot.entries().iter().map(|entry| &entry.path)) {
        return Ok(());
    }
    let is_release = command.get_args().any(|word| word.to_string_lossy().contains("--release"));
    for lock in snapshot.entries().iter().filter(|entry| entry.path.ends_with("Cargo.lock") && entry.stored) {
        let place = lock.path.with_file_name("target");
        let own = plan.files.join(&place);
        // A check may have left a link anywhere in the view.
        let is_in_the_view = own.ancestors().take_while(|above| *above != plan.files).all(|above| !above.is_symlink());
        let Some(users) = users_folder(plan, &place).filter(|_| is_in_the_view && !own.exists()) else { continue };
        let text = String::from_utf8_lossy(&tracker.read(lock)?).into_owned();
        for profile in ["debug"].into_iter().chain(is_release.then_some("release")) {
            seed(&own, &users, &text, profile, cancelled).map_err(cannot("copy", &users))?;
        }
    }
    Ok(())
}

/// Where the user's Cargo builds what belongs at this place of the workspace.
fn users_folder(plan: &Plan<'_>, place: &Path) -> Option<PathBuf> {
    let (policy, here) = (plan.site.sandbox.policy(), plan.site.workspace.join(place));
    let chosen =
        policy.environment.get(&OsString::from("CARGO_TARGET_DIR")).map(|folder| plan.site.workspace.join(folder));
    let in_the_checkout =
        policy.origin.as_ref().and_then(|it| Some(it.checkout.join(here.strip_prefix(&it.worktree).ok()?)));
    let candidates =
        chosen.into_iter().chain(in_the_checkout).chain([here.clone()]).filter_map(|folder| folder.canonicalize().ok());
    let masked = plan.site.sandbox.masked();
    candidates
        .into_iter()
        .find(|folder| folder.join(".rustc_info.json").is_file() && masked.iter().all(|mask| !folder.starts_with(mask)))
}
