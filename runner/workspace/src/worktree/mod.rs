//! A git worktree in which work goes on while the user's checkout stays as it is.

mod fill;
mod handover;
mod latecomers;
mod plumbing;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub use handover::{Handover, Work};
pub use latecomers::has_latecomers;
pub(crate) use plumbing::Plumbing;

use crate::redirect::Relocation;
use crate::{Error, Policy, TemporaryFolder, cannot, remove_all, surroundings};

const CARRIED: &str = "Uncommitted edits, carried in from the checkout";

/// The user's checkout, and the commit that its worktrees start from.
pub struct Checkout {
    git: Plumbing,
    start: String,
    /// Paths that no worktree may get, relative to the checkout.
    withheld: Vec<PathBuf>,
    /// Whether that commit was made from the checkout's own files.
    holds_the_checkout: bool,
}

/// Git reads the records of all worktrees to add or remove one, and fails on a record that is half made.
static REGISTRY: Mutex<()> = Mutex::new(());

impl Checkout {
    /// Reads the repository around the policy's workspace. Its index, its files and its branches do not change.
    pub fn capture(policy: &Policy) -> Result<Self, Error> {
        let Self { git, withheld, .. } = Self::at(policy, "HEAD")?;
        let folder = PathBuf::from(git.text(&["rev-parse", "--absolute-git-dir"])?);
        let scratch = TemporaryFolder::new(policy.temporary_root())?;
        let (real, copy) = (folder.join("index"), scratch.path().join("index"));
        if real.exists() {
            copy_index(&real, &copy).map_err(cannot("copy", &real))?;
        }
        let tree = git.with_index(&copy).store_files(&withheld)?;
        let start = match git.head() {
            Some(head) if git.tree_of(&head)? == tree => head,
            head => git.commit(&tree, head.as_deref(), CARRIED)?,
        };
        Ok(Self { git, start, withheld, holds_the_checkout: true })
    }

    /// For worktrees of any commit. They get only their git-ignored files from the checkout.
    pub fn at(policy: &Policy, commit: &str) -> Result<Self, Error> {
        let git = Plumbing::around(policy).or_else(|_| Plumbing::as_named(policy)).map_err(|error| match error {
            Error::Git { message, .. } => Error::NoRepository { path: policy.workspace.clone(), message },
            other => other,
        })?;
        let masked = policy.masked.iter().filter_map(|path| path.canonicalize().ok());
        let withheld = masked.filter_map(|path| path.strip_prefix(git.root()).map(PathBuf::from).ok()).collect();
        Ok(Self { git, start: commit.to_owned(), withheld, holds_the_checkout: false })
    }

    pub fn root(&self) -> &Path {
        self.git.root()
    }

    /// The commit that every worktree starts from.
    pub fn start(&self) -> &str {
        &self.start
    }

    /// Git cannot have both a branch `jeden` and one below it.
    pub fn branch_for(&self, name: &str) -> String {
        let is_taken = self.git.text(&["show-ref", "--verify", "--quiet", "refs/heads/jeden"]).is_ok();
        format!("jeden{}{name}", if is_taken { '-' } else { '/' })
    }

    /// Where the worktree lies in a folder that is made for it. It has the checkout's neighbours around it there.
    pub fn worktree_in(&self, stage: &Path) -> PathBuf {
        surroundings::on_stage(stage, self.root())
    }

    /// Makes a worktree on a new branch that holds all that the checkout does, ignored files and dependencies too.
    /// Returns, in words, whatever it lacks.
    pub fn add_worktree(&self, stage: &Path, branch: &str) -> Result<Vec<String>, Error> {
        let worktree = self.worktree_in(stage);
        let place = worktree.to_string_lossy();
        self.register(&["worktree", "add", "--quiet", "--no-checkout", "-b", branch, &place, &self.start])?;
        let mut relocation = Relocation::default();
        relocation.add(self.root(), &worktree);
        // The stage's own `.jeden` is for signposts.
        let own = BTreeSet::from([self.root(), Path::new("/.jeden")]);
        surroundings::arrange(stage, &own, &relocation).map_err(cannot("create", stage))?;
        self.fill(&self.git.inside(&worktree).ignoring_sparseness())
    }

    /// The branch stays.
    pub fn remove_worktree(&self, stage: &Path) -> Result<(), Error> {
        // If git fails, it forgets the worktree by itself some time after the files have gone.
        let _ = self.register(&["worktree", "remove", "--force", &self.worktree_in(stage).to_string_lossy()]);
        remove_all(stage).map_err(cannot("remove", stage))
    }

    fn register(&self, arguments: &[&str]) -> Result<String, Error> {
        let _turn = REGISTRY.lock();
        self.git.text(arguments)
    }

    /// Fails if anything was committed to the branch.
    pub fn remove_unused_branch(&self, branch: &str) -> Result<(), Error> {
        self.git.text(&["update-ref", "-d", &format!("refs/heads/{branch}"), &self.start]).map(drop)
    }
}

/// Removes from the repository around the policy's workspace a worktree that was never used, and its branch if that
/// is still at `start`. Either may be missing.
pub fn forget_worktree(policy: &Policy, worktree: &Path, branch: &str, start: &str) {
    if let Ok(git) = Plumbing::around(policy) {
        let _ = git.text(&["worktree", "remove", "--force", "--force", &worktree.to_string_lossy()]);
        // Git may have been stopped before its record named the worktree. `never` spares those that are only away.
        let _ = git.text(&["worktree", "prune", "--expire", "never"]);
        let _ = git.text(&["update-ref", "-d", &format!("refs/heads/{branch}"), start]);
    }
}

/// Where the policy's workspace lies below the root of its repository. `None` without one, or without git.
pub fn path_in_repository(policy: &Policy) -> Option<PathBuf> {
    policy.workspace.strip_prefix(Plumbing::around(policy).ok()?.root()).ok().map(PathBuf::from)
}

/// Git trusts what an index says of a file only if the index is the newer of the two, so the copy keeps its date.
pub(crate) fn copy_index(real: &Path, copy: &Path) -> std::io::Result<()> {
    fs::copy(real, copy)?;
    fs::File::options().write(true).open(copy)?.set_modified(real.metadata()?.modified()?)
}
