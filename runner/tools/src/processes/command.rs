//! `run_command` and `run_process`.

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_process::Command;
use schemars::JsonSchema;
use serde::Deserialize;

use super::background;
use super::foreground::run;
use crate::context::Context;
use crate::error::{Result, refused};
use crate::tool::{Effect, Tool};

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

/// Runs a program with arguments that no shell reads
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunProcess {
    /// The program's name or path.
    command: String,
    args: Option<Vec<String>>,
    timeout_ms: Option<i64>,
}

impl Tool for RunProcess {
    const NAME: &str = "run_process";
    const EFFECT: Effect = Effect::Run;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        run(Command::new(self.command).args(self.args.unwrap_or_default()), self.timeout_ms, cx)
    }
}
