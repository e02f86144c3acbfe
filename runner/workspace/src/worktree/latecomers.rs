//! What was put around a worktree's workspace after it was made. No snapshot and no branch need hold that.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::{FolderKind, listing};

/// Whether a file under `folder` changed after `made`: outside the workspace, or among the refs of a nested repository.
pub fn has_latecomers(folder: &Path, workspace: &Path, made: SystemTime) -> bool {
    holds_a_newer_file(folder, Some(workspace), made)
}

fn holds_a_newer_file(folder: &Path, workspace: Option<&Path>, made: SystemTime) -> bool {
    listing(folder).iter().any(|path| {
        let Ok(found) = path.symlink_metadata() else { return false };
        if !found.is_dir() {
            let changed = Duration::new(found.ctime().unsigned_abs(), found.ctime_nsec() as u32);
            let is_accounted_for = workspace.is_some_and(|own| path.starts_with(own)) || path.ends_with(".git");
            return !is_accounted_for && SystemTime::UNIX_EPOCH + changed > made;
        }
        match FolderKind::of(path) {
            Some(FolderKind::Repository) => holds_a_newer_file(&path.join("refs"), None, made),
            Some(_) => false,
            None => !path.ends_with(".jeden") && holds_a_newer_file(path, workspace, made),
        }
    })
}
