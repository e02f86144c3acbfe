//! A git worktree in which work goes on while the user's checkout stays as it is.

mod git;
mod ignored;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use git::Git;

use crate::{Error, Policy, cannot, remove_all};

const CARRIED: &str = "Uncommitted edits, carried in from the checkout";

/// The user's checkout, and a commit of all that it holds.
pub struct Checkout {
    git: Git,
    start: String,
    /// Paths that no worktree may get, relative to the checkout.
    withheld: Vec<PathBuf>,
}

impl Checkout {
    /// Reads the repository around the policy's workspace. Its index, its files and its branches do not change.
    pub fn capture(policy: &Policy) -> Result<Self, Error> {
        let git = Git::around(policy).map_err(|error| match error {
            Error::Git { message, .. } => Error::NoRepository { path: policy.workspace.clone(), message },
            other => other,
        })?;
        let masked = policy.masked.iter().filter_map(|path| path.canonicalize().ok());
        let withheld: Vec<_> =
            masked.filter_map(|path| path.strip_prefix(git.root()).map(PathBuf::from).ok()).collect();

        let folder = PathBuf::from(git.text(&["rev-parse", "--absolute-git-dir"])?);
        let scratch = tempfile::tempdir_in(&folder).map_err(cannot("write to", &folder))?;
        let (real, copy) = (folder.join("index"), scratch.path().join("index"));
        if real.exists() {
            copy_index(&real, &copy).map_err(cannot("copy", &real))?;
        }
        let tree = git.with_index(&copy).store_files(&withheld)?;
        let start = match git.head() {
            Some(head) if git.tree_of(&head)? == tree => head,
            head => git.commit(&tree, head.as_deref(), CARRIED)?,
        };
        Ok(Self { git, start, withheld })
    }

    pub fn root(&self) -> &Path {
        self.git.root()
    }

    /// Checks the commit out on a new branch, with copies of the ignored files and dependencies that checks need.
    /// Returns those that could not be read, and so are missing.
    pub fn add_worktree(&self, path: &Path, branch: &str) -> Result<Vec<PathBuf>, Error> {
        self.git.text(&["worktree", "add", "--quiet", "-b", branch, &path.to_string_lossy(), &self.start])?;
        ignored::copy(self.root(), path, &self.git.left_out()?, &self.withheld)
    }

    /// The branch stays.
    pub fn remove_worktree(&self, path: &Path) -> Result<(), Error> {
        self.git
            .text(&["worktree", "remove", "--force", &path.to_string_lossy()])
            .map(drop)
            .or_else(|_| remove_all(path).map_err(cannot("remove", path)))
    }

    /// Fails if anything was committed to the branch.
    pub fn remove_unused_branch(&self, branch: &str) -> Result<(), Error> {
        self.git.text(&["update-ref", "-d", &format!("refs/heads/{branch}"), &self.start]).map(drop)
    }
}

/// Where the policy's workspace lies below the root of its repository. `None` without one, or without git.
pub fn path_in_repository(policy: &Policy) -> Option<PathBuf> {
    policy.workspace.strip_prefix(Git::around(policy).ok()?.root()).ok().map(PathBuf::from)
}

/// Git trusts what an index says of a file only if the index is the newer of the two, so the copy keeps its date.
pub(crate) fn copy_index(real: &Path, copy: &Path) -> std::io::Result<()> {
    fs::copy(real, copy)?;
    fs::File::options().write(true).open(copy)?.set_modified(real.metadata()?.modified()?)
}

/// Commits all that a worktree holds to its branch, unless the branch already ends in just that commit.
///
/// The work could have put commands into git's settings, so git runs in the sandbox.
pub fn commit_worktree(policy: Policy, branch: &str, message: &str) -> Result<(), Error> {
    let git = Git::confined(policy);
    let head = git.head();
    // A fresh index, because flags in the old one can make git overlook a change.
    git.text(&["read-tree", head.as_deref().unwrap_or("--empty")])?;
    let tree = git.store_files(&[])?;
    let commit = match head {
        Some(head) if git.tree_of(&head)? == tree && git.message_of(&head)? == message.trim_end() => head,
        head => git.commit(&tree, head.as_deref(), message)?,
    };
    let branch = format!("refs/heads/{branch}");
    git.text(&["update-ref", &branch, &commit])?;
    git.text(&["symbolic-ref", "HEAD", &branch]).map(drop)
}
