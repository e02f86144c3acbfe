//! A workspace as jeden sees it: what it held at some moment, and what may be done to it.
//!
//! Nothing here knows of models or sessions, or reads the environment.

mod copy;
mod diff;
mod files;
mod git_folder;
pub mod jail;
mod patch;
mod redirect;
mod remove;
mod repository;
mod restore;
mod sandbox;
mod seed;
mod snapshot;
mod surroundings;
mod temporary;
mod view;
mod worktree;

use std::io;
use std::path::{Path, PathBuf};

pub use diff::{Change, ChangeKind, diff};
use files::{listing, named};
pub use git_folder::checkout_around;
use jeden_contracts::Digest;
pub use patch::{Destination, Patcher};
pub use remove::remove_all;
pub use repository::{BaseError, Commit, Difference, Repository};
pub use restore::{Merging, Obstacle, Plan, Refusal};
pub use sandbox::{Level, Origin, Policy, Sandbox};
pub use snapshot::{Edit, Entry, Folder, FolderChange, FolderKind, Mode, Outline, Repack, Skipped, Snapshot, Tracker};
pub use temporary::TemporaryFolder;
pub use view::View;
pub use worktree::{Checkout, Handover, Work, forget_worktree, has_latecomers, path_in_repository};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is not a snapshot store that this version of jeden can read; if a newer one wrote it, upgrade jeden", .0.display())]
    UnknownStore(PathBuf),
    #[error("{} is damaged, and what follows the damage cannot be read; restore it from a copy, or start a new session", .0.display())]
    BrokenStore(PathBuf),
    #[error("the snapshot was interrupted")]
    Cancelled,
    #[error("object {} is missing or damaged in {}; restore the session's folder from a copy", digest.short(), store.display())]
    Damaged { store: PathBuf, digest: Digest },
    #[error("the content of {} was not kept, because it was too large or unreadable", .0.display())]
    NotStored(PathBuf),
    #[error("{} is not a path inside the workspace; give a relative path without `..`", .0.display())]
    Outside(PathBuf),
    #[error("the workspace lies inside {}, which is closed to commands; move one of the two", .0.display())]
    MaskedWorkspace(PathBuf),
    #[error("this machine cannot take the network away from a command; allow user namespaces or drop --no-network")]
    NetworkStaysOn,
    #[error("{} is in no git checkout ({message}); run `git init` there, or work in place", path.display())]
    NoRepository { path: PathBuf, message: String },
    #[error("the submodule {} lacks commit {commit}, which the base has it at; run `git fetch --unshallow` in it", path.display())]
    ShallowSubmodule { path: PathBuf, commit: String },
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    #[error(
        "a check was stopped at {0}, so it neither passed nor failed; raise that setting, or have the check use less"
    )]
    OverLimit(jeden_process::Limit),
    #[error(transparent)]
    Process(#[from] jeden_process::Error),
}

/// For `map_err`: says what could not be done to which path.
fn cannot<E: Into<io::Error>>(action: &'static str, path: &Path) -> impl Fn(E) -> Error {
    move |source| Error::Io { action, path: path.into(), source: source.into() }
}
