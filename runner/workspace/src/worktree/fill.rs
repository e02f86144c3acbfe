//! Fills a new worktree with copies of the checkout's own files.
//!
//! Git would write only what it tracks, with new dates and plain permissions, without submodules and empty folders, and
//! through filters that may lack their keys there. Checks need the files as the user has them.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Checkout;
use super::plumbing::{Plumbing, Tracked, submodules};
use crate::copy::{self, Copier, Treatment};
use crate::git_folder::GitFolder;
use crate::redirect::Relocation;
use crate::seed::{has_vendored_crates, seed};
use crate::{Error, cannot, listing, named};

/// An ignored file that takes more of the disk counts against the room for large files.
const LARGE: u64 = 64 << 20;
const ROOM_FOR_LARGE_FILES: u64 = 16 << 30;

impl Checkout {
    /// Returns, in words, each way in which the worktree differs from the checkout.
    pub(super) fn fill(&self, worktree: &Plumbing) -> Result<Vec<String>, Error> {
        let tracked = worktree.tracked_in(&self.start)?;
        let mut warnings = self.copy_files(worktree.root(), &tracked)?;
        let shared = GitFolder::around(worktree.root()).map_or(Ok(()), |git| git.share_keys());
        shared.map_err(cannot("link git-crypt's keys into", worktree.root()))?;

        let replaced = self.return_to_start(worktree, &tracked)?;
        self.seed_build_folders(worktree.root(), &tracked)?;
        if !replaced.is_empty() && self.holds_the_checkout {
            warnings.push(format!("the worktree has {} as git records it, without your edits", named(&replaced)));
        }
        let leads_back = |link: &&PathBuf| {
            let target = fs::read_link(worktree.root().join(link));
            target.is_ok_and(|target| target.starts_with(self.root()))
        };
        let links: Vec<_> =
            tracked.iter().filter(|(_, file)| file.is_link()).map(|it| it.0).filter(leads_back).collect();
        if !links.is_empty() {
            warnings.push(format!(
                "{}: git tracks these as absolute links into your checkout, so an outside executor that writes through \
                 them changes your own files; make them relative",
                named(&links)
            ));
        }
        for submodule in submodules(&tracked) {
            if reset_submodule(&worktree.inside(submodule), &tracked[submodule].id)? && self.holds_the_checkout {
                warnings.push(format!(
                    "no commit can carry the uncommitted edits in the submodule {}, so the worktree is without them",
                    submodule.display()
                ));
            }
        }
        Ok(warnings)
    }

    /// So that the executor's first build is not from nothing.
    fn seed_build_folders(&self, worktree: &Path, tracked: &Tracked) -> Result<(), Error> {
        if has_vendored_crates(tracked.keys()) {
            return Ok(());
        }
        for manifest in tracked.keys().filter(|path| path.ends_with("Cargo.toml")) {
            let (own, users) = (worktree.join(manifest), self.root().join(manifest).with_file_name("target"));
            let Ok(lock) = fs::read_to_string(own.with_file_name("Cargo.lock")) else { continue };
            seed(&own.with_file_name("target"), &users, &lock, "debug", &|| false).map_err(cannot("copy", &users))?;
        }
        Ok(())
    }

    /// Undoes what the start does not hold: edits that git was told to overlook, and any made since it was committed.
    /// Returns the files that had such edits.
    fn return_to_start(&self, worktree: &Plumbing, tracked: &Tracked) -> Result<Vec<PathBuf>, Error> {
        let is_absent = |path: &PathBuf| worktree.root().join(path).symlink_metadata().is_err();
        let sparse = self.git.skipped_paths()?;
        let left_out = tracked.keys().filter(|path| sparse.contains(*path) || self.is_withheld(path));
        worktree.text(&["read-tree", &self.start])?;
        worktree.update_index(&["--skip-worktree"], left_out.filter(|path| is_absent(path)))?;
        worktree.text(&["update-index", "-q", "--ignore-submodules", "--refresh"])?;

        let differing = worktree.paths(&["diff-files", "-z", "--name-only", "--ignore-submodules"])?;
        let edited = differing.iter().filter(|path| !is_absent(path)).cloned().collect();
        worktree.check_out(&differing)?;
        for added in worktree.new_sources()?.iter().map(|path| worktree.root().join(path)) {
            fs::remove_file(&added).map_err(cannot("remove", &added))?;
        }
        Ok(edited)
    }

    fn copy_files(&self, worktree: &Path, tracked: &Tracked) -> Result<Vec<String>, Error> {
        let submodules: HashSet<&Path> = submodules(tracked).collect();
        let (room, too_large) = (Cell::new(copy::allowance(worktree, ROOM_FOR_LARGE_FILES)), RefCell::new(Vec::new()));
        let treatment = |real: &Path, found: &Metadata| {
            let path = real.strip_prefix(self.root()).unwrap_or(real);
            let size = copy::bytes_on_disk(found);
            if self.is_withheld(path) || is_usage_record(path) {
                Treatment::Omit
            } else if tracked.contains_key(path) || path.ancestors().any(|above| submodules.contains(above)) {
                Treatment::Verbatim
            } else if !found.is_file() || size <= LARGE {
                Treatment::Repoint
            } else if size <= room.get() {
                room.set(room.get() - size);
                Treatment::Verbatim
            } else {
                too_large.borrow_mut().push(path.to_owned());
                Treatment::Omit
            }
        };

        let mut relocation = Relocation::default();
        relocation.add(self.root(), worktree);
        let (project, copies) = (self.root(), &mut copy::Copies::new());
        let mut copier = Copier {
            project,
            relocation: &relocation,
            treatment: &treatment,
            wants_programs: &|_| false,
            cancelled: &|| false,
            copies,
            unreadable: Vec::new(),
        };
        for real in listing(project).iter().filter(|real| !real.ends_with(".git")) {
            let place = worktree.join(real.file_name().unwrap_or_default());
            copier.copy(real, &place).map_err(cannot("copy", real))?;
        }

        let mut warnings = Vec::new();
        for path in copier.unreadable.iter().filter_map(|real| real.strip_prefix(project).ok()) {
            warnings
                .push(format!("the git-ignored {} cannot be read, so the worktree has no copy of it", path.display()));
        }
        if !too_large.borrow().is_empty() {
            warnings.push(format!(
                "the worktree has no room for a copy of {}; to share such a file, move it out of the checkout and \
                 leave a link in its place",
                named(&too_large.borrow())
            ));
        }
        Ok(warnings)
    }

    fn is_withheld(&self, path: &Path) -> bool {
        self.withheld.iter().any(|withheld| path.starts_with(withheld))
    }
}

/// Brings a copied submodule, and those inside it, to their commits. Returns whether that changed anything.
fn reset_submodule(submodule: &Plumbing, commit: &str) -> Result<bool, Error> {
    if fs::symlink_metadata(submodule.root().join(".git")).is_err() {
        return Ok(false);
    }
    let mut was_edited = !submodule.text(&["status", "--porcelain", "--ignore-submodules"])?.is_empty();
    if was_edited {
        submodule.text(&["reset", "--quiet", "--hard", "--no-recurse-submodules"])?;
        submodule.text(&["clean", "--quiet", "--force", "-d"])?;
    }
    if submodule.head().is_some_and(|head| head != commit) {
        submodule.text(&["checkout", "--quiet", "--detach", "--no-recurse-submodules", commit])?;
        was_edited = true;
    }
    let tracked = submodule.tracked_in("HEAD")?;
    for path in submodules(&tracked) {
        was_edited |= reset_submodule(&submodule.inside(path), &tracked[path].id)?;
    }
    Ok(was_edited)
}

/// Spending is counted where it happened, so a copy would count twice.
fn is_usage_record(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(".jeden"))
        && path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"usage"))
}
