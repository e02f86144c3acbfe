//! The home folder and the environment, which only the binary reads.

use std::collections::BTreeMap;
use std::env;
use std::path::{self, Path, PathBuf};

use jeden_config::Theme;
use jeden_home::Home;
use jeden_ledger::Session;

use crate::error::{CliError, Result};
use crate::logs;

pub fn home() -> Result<Home> {
    let no_home = || CliError::Usage("there is no home folder to keep sessions in; set HOME".into());
    let folder = path::absolute(env::home_dir().ok_or_else(no_home)?.join(".jeden"))?;
    let variables = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut environment: BTreeMap<String, String> = variables.collect();
    jeden_config::merge_env_file(&folder, &mut environment)?;

    let chosen_root = environment.get("JEDEN_SESSION_ROOT").filter(|root| !root.is_empty());
    let session_root = chosen_root.map_or_else(|| Ok(folder.join("sessions")), path::absolute)?;
    let mut home = Home::new(folder, session_root, environment);
    home.parser = env::current_exe().ok();
    home.executor_environment = env::vars_os().collect();
    home.find_logs = logs::files;
    Ok(home)
}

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
