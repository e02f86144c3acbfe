//! `run_command`, and the shell that reads it.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_process::Command;
use jeden_workspace::Policy;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{background, run};
use crate::context::Context;
use crate::error::{Result, refused};
use crate::tool::{Effect, Tool};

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

/// Run a shell command; background keeps a server running
///
/// It starts in the workspace root with no input. Whatever it leaves running is ended when it exits.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunCommand {
    command: String,
    /// 120000 by default. A background process has no limit.
    timeout_ms: Option<i64>,
    /// Returns at once, with an id for read_process and stop_process.
    background: Option<bool>,
}

impl Tool for RunCommand {
    const NAME: &str = "run_command";
    const EFFECT: Effect = Effect::Run;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        if self.command.trim().is_empty() {
            return Err(refused("`command` is empty; give a shell command"));
        }
        if self.background == Some(true) {
            return background::start(&self.command, cx);
        }
        let mut outcome = run(cx.setup.shell().command(&self.command), self.timeout_ms, cx)?;
        if let Some(advice) = advice(&self.command, &outcome) {
            outcome.text = format!("{}\n[{advice}]", outcome.text.trim_end());
        }
        Ok(outcome)
    }

    fn preview(self, _: &Context<'_>) -> Option<String> {
        Some(self.command)
    }
}

/// For a command that counted on something that is different here.
fn advice(line: &str, outcome: &ToolOutcome) -> Option<&'static str> {
    let is_about_the_patch = |printed: &str| printed.contains("apply_patch: ") && printed.ends_with("not found");
    if outcome.text.lines().any(is_about_the_patch) {
        return Some("apply_patch is no program, so no patch was applied. Give the patch to the apply_patch tool");
    }
    (outcome.status == ToolStatus::Ok && leaves_a_job(line))
        .then_some("what it left running has been ended; to keep a process running, set background to true")
}

fn leaves_a_job(line: &str) -> bool {
    let has_word = |wanted: &str| line.split_whitespace().any(|word| word.trim_end_matches(';') == wanted);
    has_word("&") && !line.contains("<<") && !has_word("wait") && !has_word("kill")
}
