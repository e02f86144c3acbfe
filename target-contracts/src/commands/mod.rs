//! One module for each subcommand.

mod compare;
mod manuals;
mod prune;
mod run;
mod verify;

use std::path::{Path, PathBuf};

pub use compare::compare;
pub use manuals::manuals;
pub use prune::prune;
pub use run::run;
pub use verify::verify;

use crate::cargo::Workspace;
use crate::error::{Context, Error, Result};
use crate::evidence::trace::TRACE;

/// A folder needs no workspace around it; a bare name is looked up among this workspace's runs.
fn find_run(manifest: Option<&Path>, run: &Path) -> Result<PathBuf> {
    let is_name = !run.exists() && run.components().count() == 1;
    let folder = if is_name { Workspace::find(manifest)?.runs_folder().join(run) } else { run.to_owned() };
    if !folder.join(TRACE).is_file() {
        return Err(Error::Usage(format!("{} is not a run; give a folder that holds {TRACE}", folder.display())));
    }
    folder.canonicalize().to("open", &folder)
}
