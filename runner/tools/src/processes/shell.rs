//! The shell that reads the model's commands.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jeden_process::Command;
use jeden_workspace::Policy;

/// Models write for bash, so it is used wherever there is one.
pub(crate) enum Shell {
    Bash(PathBuf),
    Posix,
}

impl Shell {
    /// Looks in the `PATH` that commands get.
    pub fn of(policy: &Policy) -> Self {
        let folders = policy.environment.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths);
        let mut candidates = folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join("bash"));
        candidates.find(|path| is_executable(path)).map_or(Self::Posix, Self::Bash)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Bash(_) => "bash",
            Self::Posix => "sh",
        }
    }

    pub fn command(&self, line: &str) -> Command {
        match self {
            // Under ssh, bash would read ~/.bashrc even for one command.
            Self::Bash(program) => Command::new(program).args(["--norc", "-c", line, "bash"]),
            Self::Posix => Command::shell(line),
        }
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}
