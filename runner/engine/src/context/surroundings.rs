//! What a model would otherwise spend its first calls on: the system, the shell, the date and the state of git.
//!
//! These change between invocations, so they go into a message that is recorded once, and never into the executor's
//! system prompt. A provider's cache then holds for the whole conversation.

use std::env::consts::{ARCH, OS};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use jeden_workspace::checkout_around;

use crate::run::kit::Kit;

/// The branch and the first changed files. The `git_status` tool has the rest.
const GIT_STATUS_LINES: usize = 6;
const GIT_STATUS_BYTES: usize = 400;

/// For a stage that writes checks or judges work.
pub fn for_inspection() -> String {
    format!("The system is {}, and checks run in POSIX sh. Today is {}.", system(), today())
}

pub fn for_executor(kit: &Kit<'_>, git: GitState) -> String {
    let (shell, workspace) = (kit.tools.shell(), kit.runner.workspace().display());
    let network = if kit.sandbox.policy().network { "" } else { ", without a network" };
    format!(
        "The system is {}, and today is {}. Each command runs in a new {shell}, in {workspace}{network}.\n{}\n",
        system(),
        today(),
        git.in_words(kit)
    )
}

/// Git's word on the workspace. It is asked on a thread of its own, so that no model call waits for it.
#[derive(Default)]
pub struct GitState(Option<JoinHandle<Option<String>>>);

impl GitState {
    /// Starts a process only inside a repository.
    pub fn ask(kit: &Kit<'_>) -> Self {
        let is_in_repository = checkout_around(kit.runner.workspace()).is_some();
        let (tools, cancel) = (kit.tools.clone(), kit.cancel.clone());
        Self(is_in_repository.then(|| thread::spawn(move || tools.git_status(&cancel))))
    }

    fn in_words(mut self, kit: &Kit<'_>) -> String {
        match self.0.take().map(JoinHandle::join) {
            None => "This is no git repository.".to_owned(),
            Some(Ok(Some(status))) => shorten(kit, &status),
            Some(_) => "The state of git is unknown.".to_owned(),
        }
    }
}

impl Drop for GitState {
    fn drop(&mut self) {
        // Git must not outlive the run.
        let _ = self.0.take().map(JoinHandle::join);
    }
}

fn shorten(kit: &Kit<'_>, status: &str) -> String {
    let lines: Vec<_> = status.lines().filter(|line| *line != "?? .jeden/").collect();
    let remark = match lines.len() {
        0 | 1 => " (nothing is uncommitted)".to_owned(),
        2..=GIT_STATUS_LINES => String::new(),
        more => format!(" (the first of {} changes)", more - 1),
    };
    let shown = lines[..lines.len().min(GIT_STATUS_LINES)].join("\n");
    format!("git status when this run began{remark}:\n{}", kit.quote(&shown, GIT_STATUS_BYTES))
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
