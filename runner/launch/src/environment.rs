//! The home folder and the variables.

use std::collections::BTreeMap;
use std::env;
use std::path::{self, Path};

use jeden_home::{Home, OperationError};
use jeden_secrets::is_service_credential;

use crate::logs;

pub fn home() -> Result<Home, OperationError> {
    let absolute = |path: &Path| path::absolute(path).map_err(OperationError::machine);
    let no_home = || OperationError::usage("there is no home folder to keep sessions in; set HOME");
    let folder = absolute(&env::home_dir().ok_or_else(no_home)?.join(".jeden"))?;
    let variables = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut environment: BTreeMap<String, String> = variables.collect();
    jeden_config::merge_env_file(&folder, &mut environment)?;

    let chosen_root = environment.get("JEDEN_SESSION_ROOT").filter(|root| !root.is_empty());
    let session_root = chosen_root.map_or_else(|| Ok(folder.join("sessions")), |root| absolute(Path::new(root)))?;
    let mut home = Home::new(folder, session_root, environment);
    home.parser = env::current_exe().ok();
    home.executor_environment =
        env::vars_os().filter(|(name, _)| !name.to_str().is_some_and(is_service_credential)).collect();
    home.find_logs = logs::files;
    Ok(home)
}
