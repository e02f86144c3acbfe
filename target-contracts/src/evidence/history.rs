//! The runs that a workspace has kept, and the binaries that they have in common.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jeden_attest::digest_file;

use super::trace::{Binary, Trace};

/// A binary that none of this many runs has is taken to be new.
const RUNS_SEARCHED: usize = 10;

/// Newest first, since their names sort by time. Whatever holds no readable trace is not a run.
pub fn runs_in(folder: &Path) -> impl Iterator<Item = (PathBuf, Trace)> + use<> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| !path.is_symlink()).collect();
    paths.sort();
    paths.into_iter().rev().filter_map(|run| Trace::load(&run).ok().map(|trace| (run, trace)))
}

/// Replaces each binary of `run` by a hard link to the same bytes in a sealed run, where there is one.
///
/// Only call this once the tests are over: they run on copies of their own, and so cannot damage earlier evidence.
pub fn share_binaries(runs: &Path, run: &Path, binaries: &[Binary]) {
    let mut unshared: Vec<&Binary> = binaries.iter().collect();
    let mut sealed = runs_in(runs).filter(|(_, trace)| trace.checksums.is_some()).take(RUNS_SEARCHED);
    while !unshared.is_empty()
        && let Some((earlier, trace)) = sealed.next()
    {
        // Sharing only saves room. Where it fails, as on a disk without hard links, the run keeps its copy.
        unshared.retain(|binary| {
            let twin = trace.binaries.iter().find(|twin| twin.sha256 == binary.sha256);
            twin.is_none_or(|twin| link(&earlier.join(&twin.path), run, binary).is_err())
        });
    }
}

fn link(twin: &Path, run: &Path, binary: &Binary) -> io::Result<()> {
    let scratch = tempfile::tempdir_in(run)?;
    let link = scratch.path().join("link");
    fs::hard_link(twin, &link)?;
    if link.is_symlink() || digest_file(&link).ok() != Some(binary.sha256) {
        return Err(io::Error::other("it has changed since its run"));
    }
    // An edit in place would now reach every run that has it.
    fs::set_permissions(&link, Permissions::from_mode(0o555))?;
    fs::rename(link, run.join(&binary.path))
}
