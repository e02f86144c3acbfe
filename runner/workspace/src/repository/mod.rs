//! Reads the git repository around a workspace. Its index, its objects, its branches and its files stay as they are.

mod base;
mod commit;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use base::{BaseError, Commit};
pub use commit::Difference;

use crate::worktree::{Plumbing, copy_index};
use crate::{Error, Policy, TemporaryFolder, cannot};

pub struct Repository {
    /// It runs at the top of the checkout, on an index and an object folder in `scratch`.
    git: Plumbing,
    policy: Policy,
    scratch: PathBuf,
    _folder: TemporaryFolder,
}

impl Repository {
    /// For a checkout whose git settings are the user's own.
    pub fn open(policy: &Policy) -> Result<Self, Error> {
        Self::with(policy, Plumbing::around)
    }

    /// For a checkout that sandboxed commands have worked in. They could have put a filter into git's settings, which
    /// must not get to change the files that were just proved.
    pub fn confined(policy: &Policy) -> Result<Self, Error> {
        let mut policy = policy.clone();
        policy.read_only.push(policy.workspace.clone());
        Self::with(&policy, |policy| Plumbing::confined(policy.clone()).at_top())
    }

    fn with(policy: &Policy, git: impl FnOnce(&Policy) -> Result<Plumbing, Error>) -> Result<Self, Error> {
        let folder = TemporaryFolder::new(policy.temporary_root())?;
        // `TMPDIR` may lie in the checkout, and under this name nothing counts as a part of it.
        let scratch = folder.path().join(".jeden");
        fs::create_dir(&scratch).map_err(cannot("create", &scratch))?;
        let mut policy = policy.clone();
        policy.writable.push(scratch.clone());
        let real = git(&policy).map_err(|error| match error {
            Error::Git { message, .. } => Error::NoRepository { path: policy.workspace.clone(), message },
            other => other,
        })?;
        let own_path = |name| real.text(&["rev-parse", "--git-path", name]).map(|path| real.root().join(path));

        let (real_index, index) = (own_path("index")?, scratch.join("index"));
        if real_index.exists() {
            copy_index(&real_index, &index).map_err(cannot("copy", &real_index))?;
        }
        let (real_objects, objects) = (own_path("objects")?, scratch.join("objects"));
        fs::create_dir_all(objects.join("info"))
            .and_then(|()| fs::write(objects.join("info/alternates"), real_objects.as_os_str().as_bytes()))
            .map_err(cannot("write to", &objects))?;
        let git = real.with_index(&index).with_variable("GIT_OBJECT_DIRECTORY", &objects);
        Ok(Self { git, policy, scratch, _folder: folder })
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Path {
        self.git.root()
    }

    /// The workspace, from the top of the checkout.
    pub fn prefix(&self) -> &Path {
        self.policy.workspace.strip_prefix(self.root()).unwrap_or(Path::new(""))
    }

    /// The tree that a commit of all the present files would have, less the `withheld` ones.
    pub fn present_tree(&self, withheld: &[PathBuf]) -> Result<String, Error> {
        self.distrust_flags()?;
        let inside = withheld.iter().filter_map(|path| path.strip_prefix(self.root()).ok());
        self.git.store_files(&inside.map(PathBuf::from).collect::<Vec<_>>())
    }

    /// Whether a submodule has edits, which no tree of this repository can name.
    pub fn has_edited_submodule(&self) -> Result<bool, Error> {
        if !self.root().join(".gitmodules").exists() {
            return Ok(false);
        }
        let arguments = ["--no-optional-locks", "status", "--porcelain=v2", "-z", "--untracked-files=no"];
        let status = self.git.feed(&[&arguments[..], &["--ignore-submodules=untracked"]].concat(), Vec::new())?;
        // A record is `1 XY S<commit><modified><untracked> …`.
        Ok(records(&status).any(|record| matches!(record, [b'1' | b'2', b' ', _, _, b' ', b'S', _, b'M', ..])))
    }

    /// Git does not look at a file that is marked `assume-unchanged` or `skip-worktree`. Entering it anew lifts that.
    fn distrust_flags(&self) -> Result<(), Error> {
        let listing = self.git.feed(&["ls-files", "-z", "-v", "--stage"], Vec::new())?;
        let mut entries = Vec::new();
        for record in records(&listing) {
            let [tag, b' ', entry @ ..] = record else { continue };
            let path = path_of(entry.splitn(2, |byte| *byte == b'\t').last().unwrap_or_default());
            // What a sparse checkout leaves out has not been deleted.
            if *tag == b'h' || tag.eq_ignore_ascii_case(&b'S') && self.root().join(path).symlink_metadata().is_ok() {
                entries.push(entry);
            }
        }
        if !entries.is_empty() {
            self.git.feed(&["update-index", "-z", "--index-info"], joined(entries))?;
        }
        Ok(())
    }
}

/// The parts of git's `-z` output.
fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// Git's `-z` input.
fn joined<'a>(records: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    records.into_iter().flat_map(|record| record.iter().copied().chain([0])).collect()
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
