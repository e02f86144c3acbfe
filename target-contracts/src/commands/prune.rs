use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;

use crate::cargo::Workspace;
use crate::console;
use crate::error::{Context, Result};
use crate::evidence::{LATEST, runs_in};

pub fn prune(manifest: Option<&Path>, keep: NonZeroUsize, older_than: Option<Duration>) -> Result<ExitCode> {
    let folder = Workspace::find(manifest)?.runs_folder();
    let latest = fs::read_link(folder.join(LATEST)).map(|name| folder.join(name)).ok();
    let runs: Vec<_> = runs_in(&folder).map(|(run, trace)| (trace.started_at, run)).collect();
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
