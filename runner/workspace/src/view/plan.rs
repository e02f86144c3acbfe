//! Decides how a view gets each thing that it needs, with the means that the sandbox has.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jeden_process::Command;

use super::needs::Needs;
use crate::redirect::python::{self, Source};
use crate::redirect::{Redirection, Relocation, Twins};
use crate::surroundings::on_stage;
use crate::{Level, Sandbox, Snapshot, copy};

/// The most that one view copies.
const LARGEST_COPIES: u64 = 2 << 30;
/// Each takes a mount, and a file descriptor while the mounts are made.
const MOST_LAYERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// It shows through the [screen](super::screen).
    Screened,
    Copied,
    /// The real thing: read-only in a sandbox, and unprotected without one.
    Shared,
}

pub struct Loan {
    pub real: PathBuf,
    pub way: Way,
}

/// Gives out the room for copies, first come first served. A view measures each thing once.
#[derive(Default)]
pub struct Room {
    total: Option<u64>,
    costs: HashMap<PathBuf, u64>,
}

/// Where a view is, and what its sandbox can do for it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub folder: &'a Path,
    pub workspace: &'a Path,
    pub sandbox: &'a Sandbox,
    /// A short path that commands can read.
    pub signposts: &'a Path,
}

pub struct Plan<'a> {
    pub site: Site<'a>,
    pub needs: Needs,
    /// Without mounts, the folder that stands for `/`.
    pub stage: Option<PathBuf>,
    pub files: PathBuf,
    pub loans: Vec<Loan>,
    /// Folders outside the workspace that a mount makes writable for one run.
    pub layered: Vec<PathBuf>,
    /// Under isolation, the user's checkout, if a mount can make it lead to the worktree.
    pub covered_checkout: Option<PathBuf>,
    pub relocation: Relocation,
    /// Links to be made, as place and target, that give a text a plain way to write an awkward path.
    pub aliases: Vec<(PathBuf, PathBuf)>,
    room_left: u64,
}

impl<'a> Plan<'a> {
    pub fn new(site: Site<'a>, needs: Needs, has_screen: bool, room: &mut Room) -> Self {
        let stage = (site.sandbox.level() != Level::Mounts).then(|| site.folder.join("root"));
        let files = stage.as_ref().map_or_else(|| site.folder.join("files"), |stage| on_stage(stage, site.workspace));
        let room_left = *room.total.get_or_insert_with(|| copy::allowance(site.folder, LARGEST_COPIES));
        let (loans, layered, aliases, relocation) = Default::default();
        let mut plan =
            Self { site, needs, stage, files, loans, layered, covered_checkout: None, relocation, aliases, room_left };
        if plan.stage.is_some() {
            plan.with_copies(room)
        } else {
            plan.with_mounts(has_screen, room)
        }
        plan
    }

    fn with_mounts(&mut self, has_screen: bool, room: &mut Room) {
        let Site { workspace, sandbox, .. } = self.site;
        let device = |path: &Path| path.symlink_metadata().ok().map(|found| found.dev());
        for real in self.needs.borrowed.clone() {
            // An overlay does not show what is mounted inside its layers.
            if has_screen && device(&real) == device(workspace) {
                self.loans.push(Loan { real, way: Way::Screened });
            } else {
                self.copy_if_it_fits(real, room);
            }
        }
        self.layered.extend(Some(self.needs.project.clone()).filter(|project| project != workspace));
        let outside = self.needs.outside.iter().filter(|real| real.is_dir() && sandbox.is_private(real));
        self.layered.extend(outside.take(MOST_LAYERS).cloned());

        let Some(origin) = &sandbox.policy().origin else { return };
        if origin.can_be_covered() {
            self.covered_checkout = Some(origin.checkout.clone());
        } else {
            self.relocation = origin.relocation();
        }
    }

    fn with_copies(&mut self, room: &mut Room) {
        let Site { workspace, sandbox, .. } = self.site;
        let project = self.needs.project.clone();
        self.relocate(&project, &project);
        if let Some(origin) = &sandbox.policy().origin {
            self.relocate(&origin.checkout, &origin.worktree);
        }
        for real in self.needs.borrowed.clone().into_iter().chain(self.needs.siblings(workspace)) {
            self.copy_if_it_fits(real, room);
        }
        for real in self.misleading_environments().into_iter().chain(self.needs.outside.clone()) {
            let is_new = self.relocation.path(&real).is_none() && !workspace.starts_with(&real);
            if is_new && sandbox.is_private(&real) && self.copy_if_it_fits(real.clone(), room) {
                self.relocate(&real, &real);
            }
        }
    }

    /// Virtual environments outside the project that import it. A corrected copy holds whatever a check sets.
    fn misleading_environments(&self) -> Vec<PathBuf> {
        let misleads = |editable: &python::Editable| match &editable.source {
            Source::Root(path) | Source::Renamed { path, .. } => self.relocation.destination(path).is_some(),
            Source::Opaque(text) => self.relocation.text(text.as_bytes()).is_some(),
        };
        let active = python::active_environments(&self.inherited()).into_iter();
        let active =
            active.filter(|folder| python::is_virtual(folder) && python::editables(folder).iter().any(misleads));
        active.filter_map(|folder| folder.canonicalize().ok()).collect()
    }

    fn copy_if_it_fits(&mut self, real: PathBuf, room: &mut Room) -> bool {
        let cost = match real.ends_with(".git") {
            true => 0,
            false => *room.costs.entry(real.clone()).or_insert_with(|| copy::cost(&real, self.room_left)),
        };
        let fits = cost <= self.room_left;
        self.room_left -= if fits { cost } else { 0 };
        self.loans.push(Loan { real, way: if fits { Way::Copied } else { Way::Shared } });
        fits
    }

    /// Has `from` lead to the view's copy of `real`.
    fn relocate(&mut self, from: &Path, real: &Path) {
        let place = self.place_of(real);
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
        if place.as_os_str().as_bytes().iter().all(is_plain) {
            return self.relocation.add(from, &place);
        }
        let alias = self.site.signposts.join(self.aliases.len().to_string());
        self.relocation.add_spelled(from, &place, &alias);
        self.aliases.push((alias, place));
    }

    /// Where the view keeps a real path.
    pub fn place_of(&self, real: &Path) -> PathBuf {
        match &self.stage {
            Some(stage) => on_stage(stage, real),
            None => self.files.join(real.strip_prefix(self.site.workspace).unwrap_or(real)),
        }
    }

    /// Where a command finds the snapshot's files.
    pub fn root(&self) -> &Path {
        if self.stage.is_some() { &self.files } else { self.site.workspace }
    }

    pub fn loans(&self, way: Way) -> impl Iterator<Item = &Path> {
        self.loans.iter().filter(move |loan| loan.way == way).map(|loan| &*loan.real)
    }

    /// A command with nothing but the policy's variables.
    pub fn inherited(&self) -> Command {
        Command::shell("").envs(&self.site.sandbox.policy().environment)
    }

    pub fn redirection<'p>(&'p self, snapshot: &'p Snapshot) -> Redirection<'p> {
        let own = [&self.needs.project].into_iter().chain(&self.covered_checkout).chain(&self.stage);
        Redirection {
            workspace: self.site.workspace,
            relocation: &self.relocation,
            twins: Some(Twins::of(snapshot, own.map(PathBuf::as_path).collect(), self.root())),
            signposts: self.site.signposts,
        }
    }
}
