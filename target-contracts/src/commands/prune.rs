use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;

use crate::cargo::Workspace;
use crate::console;
use crate::error::{Context, Result};
use crate::evidence::LATEST;
use crate::evidence::trace::Trace;

pub fn prune(manifest: Option<&Path>, keep: NonZeroUsize, older_than: Option<Duration>) -> Result<ExitCode> {
    let folder = Workspace::find(manifest)?.runs_folder();
    let latest = fs::read_link(folder.join(LATEST)).map(|name| folder.join(name)).ok();
    let runs = newest_first(&folder);
    let mut removed = 0;
    for (started, run) in runs.iter().skip(keep.get()) {
        let is_young = older_than.is_some_and(|age| Timestamp::now().duration_since(*started).unsigned_abs() < age);
        let is_running = File::open(run).to("open", run)?.try_lock().is_err();
        if !is_young && !is_running && latest.as_ref() != Some(run) {
            fs::remove_dir_all(run).to("remove", run)?;
            removed += 1;
        }
    }
    console::say(format_args!("{removed} removed, {} kept in {}", runs.len() - removed, folder.display()));
    Ok(ExitCode::SUCCESS)
}

/// Whatever holds no readable trace is not ours to delete.
fn newest_first(folder: &Path) -> Vec<(Timestamp, PathBuf)> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let dated = |run: PathBuf| Some((Trace::load(&run).ok()?.started_at, run));
    let mut runs: Vec<_> = paths.filter(|path| !path.is_symlink()).filter_map(dated).collect();
    runs.sort_by(|one, other| other.cmp(one));
    runs
}
