//! The home folder and the environment, which only the binary reads.

use std::collections::BTreeMap;
use std::env;
use std::path::{self, Path, PathBuf};

use jeden_config::Theme;
use jeden_engine::{Engine, Session};

use crate::error::{CliError, Result};

pub fn engine() -> Result<Engine> {
    let no_home = || CliError::Usage("there is no home folder to keep sessions in; set HOME".into());
    let home = path::absolute(env::home_dir().ok_or_else(no_home)?.join(".jeden"))?;
    let variables = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut environment: BTreeMap<String, String> = variables.collect();
    jeden_config::merge_env_file(&home, &mut environment)?;

    let chosen_root = environment.get("JEDEN_SESSION_ROOT").filter(|root| !root.is_empty());
    let session_root = chosen_root.map_or_else(|| Ok(home.join("sessions")), path::absolute)?;
    Ok(Engine::new(home, session_root, environment).with_parser(env::current_exe().ok()))
}

/// A fault in the settings is left for the command to report.
pub fn theme() -> Theme {
    let config = engine().ok().and_then(|engine| engine.sources(Path::new(".")).load().ok());
    config.map(|config| config.settings.ui.theme).unwrap_or_default()
}

/// The folder given with `--cwd`, or else the current one. The home and the root folder are no project, so from
/// there it is the adopted workspace, if there is one.
pub fn workspace(cwd: Option<&Path>) -> Result<PathBuf> {
    let folder = Engine::workspace(cwd.unwrap_or(Path::new(".")))?;
    let is_home = || env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == folder);
    if cwd.is_none() && (folder.parent().is_none() || is_home()) {
        return Ok(engine()?.adopted_workspace()?.unwrap_or(folder));
    }
    Ok(folder)
}

/// The same for a command that may go on in a session.
pub fn workspace_of(session: Option<&Session>, cwd: Option<&Path>) -> Result<PathBuf> {
    match session {
        Some(session) => workspace(Some(jeden_engine::workplace(session, cwd)?)),
        None => workspace(cwd),
    }
}
