//! The folder that a command is about, and the theme that it prints in.

use std::env;
use std::path::{Path, PathBuf};

use jeden_config::Theme;
use jeden_home::Home;
pub use jeden_launch::home;
use jeden_ledger::Session;

use crate::error::Result;

/// A fault in the settings is left for the command to report.
pub fn theme() -> Theme {
    let config = home().ok().and_then(|home| home.sources(Path::new(".")).load().ok());
    config.map(|config| config.settings.ui.theme).unwrap_or_default()
}

/// The folder given with `--cwd`, or else the current one. The home and the root folder are no project, so from
/// there it is the adopted workspace, if there is one.
pub fn workspace(cwd: Option<&Path>) -> Result<PathBuf> {
    let folder = Home::workspace(cwd.unwrap_or(Path::new(".")))?;
    let is_home = || env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == folder);
    if cwd.is_none() && (folder.parent().is_none() || is_home()) {
        return Ok(home()?.adopted_workspace()?.unwrap_or(folder));
    }
    Ok(folder)
}

/// The same for a command that may go on in a session.
pub fn workspace_of(session: Option<&Session>, cwd: Option<&Path>) -> Result<PathBuf> {
    match session {
        Some(session) => workspace(Some(jeden_home::sessions::workplace(session, cwd)?)),
        None => workspace(cwd),
    }
}
