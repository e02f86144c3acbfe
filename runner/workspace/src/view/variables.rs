//! The variables that a check needs in a view. Its build tools must share no output with the user's own builds, or with
//! another snapshot's.

use std::fs;
use std::path::{Path, PathBuf};

use jeden_process::Command;

/// Where a check's own caches go when it must leave nothing in the shared ones.
const CACHE_PLACES: [&str; 3] = ["XDG_CACHE_HOME", "GOCACHE", "npm_config_cache"];

pub fn with_own_output(mut command: Command, workspace: &Path, root: &Path) -> Command {
    if cargo_builds_elsewhere(&command, workspace) {
        command = command.env("CARGO_TARGET_DIR", root.join("target"));
    }
    // Python trusts bytecode whose source has the same size and second, as two snapshots' may. Beside its source,
    // bytecode is swept away after each run.
    command.without_envs(["PYTHONPYCACHEPREFIX"])
}

/// A view of a repository's subfolder is a mount, at which git would stop looking for the repository.
pub fn with_repository_in_reach(command: Command, workspace: &Path) -> Command {
    let is_a_part = workspace.ancestors().position(|folder| folder.join(".git").exists()).is_some_and(|up| up > 0);
    command.envs(is_a_part.then_some(("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1")))
}

pub fn with_own_caches(command: Command, temporary: &Path) -> Command {
    command.envs(CACHE_PLACES.map(|name| (name, temporary.join(name))))
}

fn cargo_builds_elsewhere(command: &Command, workspace: &Path) -> bool {
    if ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"].iter().any(|name| command.get_env(name).is_some()) {
        return true;
    }
    let home = command.get_env("HOME").map(|home| Path::new(home).join(".cargo"));
    let home = command.get_env("CARGO_HOME").map(PathBuf::from).or(home);
    let mut folders = workspace.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    folders.any(|folder| {
        let settings = fs::read_to_string(folder.join("config.toml")).unwrap_or_default();
        let lines =
            settings.lines().filter(|line| line.trim_start().trim_start_matches("build.").starts_with("target-dir"));
        let mut places = lines.filter_map(|line| line.split(['"', '\'']).nth(1));
        places.any(|place| !folder.starts_with(workspace) || place.starts_with('/') || place.starts_with(".."))
    })
}
