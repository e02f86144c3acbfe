//! What a model would otherwise spend its first calls on: the system, the shell, the date and the state of git.
//!
//! These change between invocations, so they go into a message that is recorded once, and never into the executor's
//! system prompt. A provider's cache then holds for the whole conversation.

use std::env::consts::{ARCH, OS};
use std::time::SystemTime;

use crate::run::Run;

/// The branch and the first changed files. The `git_status` tool has the rest.
const GIT_STATUS_LINES: usize = 6;
const GIT_STATUS_BYTES: usize = 400;

/// For a stage that writes checks or judges work.
pub fn for_inspection() -> String {
    format!("The system is {}, and checks run in POSIX sh. Today is {}.", system(), today())
}

pub fn for_executor(run: &Run<'_>) -> String {
    let (shell, workspace) = (run.tools.shell(), run.runner.workspace().display());
    let network = if run.sandbox.policy().network { "" } else { ", without a network" };
    format!(
        "The system is {}, and today is {}. Each command runs in a new {shell}, in {workspace}{network}.\n{}\n",
        system(),
        today(),
        run.git_state()
    )
}

/// Starts a process only inside a repository.
pub fn ask_git(run: &Run<'_>) -> String {
    if !run.runner.workspace().ancestors().any(|folder| folder.join(".git").exists()) {
        return "This is no git repository.".to_owned();
    }
    let Some(status) = run.tools.git_status(&run.cancel) else { return "The state of git is unknown.".to_owned() };
    let lines: Vec<_> = status.lines().filter(|line| *line != "?? .jeden/").collect();
    let remark = match lines.len() {
        0 | 1 => " (nothing is uncommitted)".to_owned(),
        2..=GIT_STATUS_LINES => String::new(),
        more => format!(" (the first of {} changes)", more - 1),
    };
    let shown = lines[..lines.len().min(GIT_STATUS_LINES)].join("\n");
    format!("git status when this run began{remark}:\n{}", run.quote(&shown, GIT_STATUS_BYTES))
}

/// Such as `linux x86_64, Debian GNU/Linux 12`.
fn system() -> String {
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    let name = jeden_secrets::dotenv::parse(&release).into_iter().find(|entry| entry.name == "PRETTY_NAME");
    format!("{OS} {ARCH}{}", name.map(|name| format!(", {}", name.value)).unwrap_or_default())
}

fn today() -> String {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    format!("{} (UTC)", now.split('T').next().unwrap_or_default())
}
