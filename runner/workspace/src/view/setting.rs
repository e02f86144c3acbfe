//! Carries out a plan: puts the snapshot's files and all that they need in place.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use jeden_process::Cancelled;

use super::mirror::{Mirror, Scene};
use super::plan::{Plan, Way};
use super::{links, screen};
use crate::copy::{Copier, Copies, Treatment};
use crate::files::{open_up, open_up_to};
use crate::git_folder::GitFolder;
use crate::redirect::{Redirection, Relocation};
use crate::sandbox::StandIn;
use crate::{Error, Snapshot, Tracker, cannot, listing, remove_all, surroundings};

/// What a view knows to be in its folder.
#[derive(Default)]
pub struct Setting {
    mirror: Mirror,
    copies: Copies,
    /// The one that both were written under.
    relocation: Relocation,
}

impl Setting {
    pub fn arrange(
        &mut self,
        plan: &Plan<'_>,
        snapshot: &Snapshot,
        tracker: &Tracker,
        cancelled: Cancelled<'_>,
    ) -> Result<StandIn, Error> {
        let (folder, workspace) = (plan.site.folder, plan.site.workspace);
        if self.relocation != plan.relocation {
            self.relocation = plan.relocation.clone();
            self.copies.clear();
            self.mirror.distrust();
        }
        make_room(plan).map_err(cannot("prepare", folder))?;

        let inside = |real: &Path| real.strip_prefix(workspace).ok().map(PathBuf::from);
        let lent = plan.loans(Way::Copied).chain(plan.loans(Way::Shared));
        let reserved = lent.filter_map(inside).chain(plan.needs.build_links.iter().cloned()).collect();
        let may_build_elsewhere = !plan.site.sandbox.policy().writable.is_empty();
        let scene = Scene {
            root: &plan.files,
            snapshot,
            relocation: &plan.relocation,
            reserved: &reserved,
            may_build_elsewhere,
        };
        self.mirror.update(&scene, tracker, cancelled)?;
        for place in plan.needs.build_links.iter().map(|path| plan.files.join(path)) {
            open_up(&place).map_err(cannot("create", &place))?;
        }
        self.lend(plan, cancelled)?;
        repoint_packages(plan, &plan.redirection(snapshot)).map_err(cannot("link packages in", &plan.files))?;

        let layers = folder.join("layers");
        let screened: BTreeSet<_> = plan.loans(Way::Screened).filter_map(inside).collect();
        let screen = Some(layers.join("screen")).filter(|_| !screened.is_empty());
        if let Some(screen) = &screen {
            screen::build(screen, workspace, &screened, &plan.files).map_err(cannot("create", screen))?;
        }
        self.mirror.close(&scene, workspace).map_err(cannot("prepare", &plan.files))?;
        Ok(StandIn {
            files: plan.stage.as_ref().unwrap_or(&plan.files).clone(),
            screen,
            uncovered: uncovered(plan).map_err(cannot("prepare", &plan.files))?,
            layered: plan.layered.clone(),
            cover: cover(plan, &layers).map_err(cannot("prepare", &layers))?,
            layers,
        })
    }

    fn lend(&mut self, plan: &Plan<'_>, cancelled: Cancelled<'_>) -> Result<(), Error> {
        let masked = plan.site.sandbox.masked();
        let is_masked = |path: &Path| masked.iter().any(|mask| path.starts_with(mask));
        let treatment = |path: &Path, _: &Metadata| if is_masked(path) { Treatment::Omit } else { Treatment::Repoint };
        let (project, workspace) = (&plan.needs.project, plan.site.workspace);
        // A check may run a neighbour's programs, but the snapshot's own crates must be built from the snapshot.
        let may_hold_ours =
            |output: &Path| plan.needs.has_crate && output.parent().is_some_and(|top| workspace.starts_with(top));
        let mut copier = Copier {
            project,
            relocation: &plan.relocation,
            treatment: &treatment,
            wants_programs: &|output| !may_hold_ours(output),
            cancelled,
            copies: &mut self.copies,
            unreadable: Vec::new(),
        };
        for loan in &plan.loans {
            let (real, place) = (&loan.real, plan.place_of(&loan.real));
            let lent = match loan.way {
                Way::Screened => Ok(()),
                Way::Copied => copier.copy(real, &place),
                Way::Shared if plan.stage.is_none() => links::mount_point(real, &place),
                Way::Shared if real.starts_with(project) => links::link(real, &place),
                // The surroundings link to it.
                Way::Shared => Ok(()),
            };
            lent.map_err(cannot("copy", real))?;
        }
        Ok(())
    }
}

/// Makes the folders that hold the files, and clears those that last for one run.
fn make_room(plan: &Plan<'_>) -> io::Result<()> {
    let folder = plan.site.folder;
    for scratch in [&folder.join("layers"), plan.site.signposts] {
        remove_all(scratch).and_then(|()| fs::create_dir_all(scratch))?;
    }
    plan.aliases.iter().try_for_each(|(alias, place)| symlink(place, alias))?;
    let Some(stage) = &plan.stage else { return Ok(()) };

    let filled = plan.loans.iter().filter(|loan| loan.way == Way::Copied || loan.real.starts_with(&plan.needs.project));
    let own = filled.map(|loan| &*loan.real).chain([plan.site.workspace]).collect();
    surroundings::arrange(stage, &own, &plan.relocation)?;
    remove_all(&folder.join("files"))?;
    symlink(&plan.files, folder.join("files"))
}

/// With mounts the view covers the workspace. These are the real paths that must show all the same, and where.
fn uncovered(plan: &Plan<'_>) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let mut uncovered: Vec<_> = plan.loans(Way::Shared).map(|real| (real.into(), real.into())).collect();
    for marker in plan.loans(Way::Copied).filter(|real| plan.stage.is_none() && real.ends_with(".git")) {
        let copy = plan.place_of(marker);
        let Some(git) = GitFolder::at(marker).filter(|_| copy.is_dir()) else { continue };
        if git.shared.starts_with(plan.site.workspace) {
            uncovered.push((git.shared.join("objects"), marker.join(GitFolder::make_room_for_objects(&copy)?)));
        }
    }
    Ok(uncovered)
}

/// Corrects what `npm link` has left in the project's `node_modules`.
fn repoint_packages(plan: &Plan<'_>, redirection: &Redirection<'_>) -> io::Result<()> {
    let is_mounted = |way| way == Way::Shared && plan.stage.is_none();
    let is_packages = |real: &Path| real.ends_with("node_modules") && real.starts_with(&plan.needs.project);
    for loan in plan.loans.iter().filter(|loan| is_packages(&loan.real) && !is_mounted(loan.way)) {
        for (name, target) in redirection.misleading_links(&loan.real) {
            let link = plan.place_of(&loan.real).join(name);
            if fs::read_link(&link).ok().as_ref() != Some(&target) {
                open_up_to(plan.site.folder, &link)?;
                remove_all(&link)?;
                symlink(target, link)?;
            }
        }
    }
    Ok(())
}

/// A folder to mount over the user's checkout, in which every name leads to the worktree's. Only `.git` stays real.
fn cover(plan: &Plan<'_>, layers: &Path) -> io::Result<Option<(PathBuf, PathBuf)>> {
    let (Some(checkout), Some(origin)) = (&plan.covered_checkout, &plan.site.sandbox.policy().origin) else {
        return Ok(None);
    };
    let cover = layers.join("checkout");
    fs::create_dir_all(cover.join(".git"))?;
    let is_whole = origin.worktree == plan.site.workspace;
    let shown = if is_whole { listing(&plan.files) } else { Vec::new() };
    let known = listing(checkout).into_iter().chain(listing(&origin.worktree)).chain(shown);
    let names: BTreeSet<_> = known.filter_map(|path| path.file_name().map(PathBuf::from)).collect();
    for name in names.iter().filter(|name| !name.ends_with(".git")) {
        symlink(origin.worktree.join(name), cover.join(name))?;
    }
    Ok(Some((checkout.clone(), cover)))
}
