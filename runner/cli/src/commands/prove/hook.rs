//! `jeden prove --hook`: a Stop hook for Claude Code and for Codex.
//!
//! Both go on working after `{"decision":"block"}`, and after exit status 2, which is therefore never used here. Codex
//! fails a hook that prints plain text or a key that it does not know.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jeden_contracts::blocker::Cause;
use jeden_contracts::completion::{Completion, Status};
use jeden_contracts::rules::Approval;
use jeden_contracts::text::{clip, without_bom};
use jeden_contracts::view::SummaryView;
use jeden_judging::Answer;
use serde::{Deserialize, Serialize};

use super::arguments::Prove;
use crate::error::{CliError, Result};
use crate::output::style::printable;
use crate::output::{self, Format, hints};

/// Claude Code keeps 10,000 characters of a hook's words.
const CAUSE_BYTES: usize = 3000;
const OUTPUT_BYTES: usize = 5000;

/// What the agent says of the stop. It says much else besides.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Stop {
    cwd: Option<PathBuf>,
    /// The agent has been sent back once in this turn already.
    stop_hook_active: bool,
}

#[derive(Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Reply {
    ToAgent { decision: &'static str, reason: String },
    ToPerson { system_message: String },
}

pub fn run(prove: &Prove) -> ExitCode {
    let printed = reply(prove).and_then(|reply| Ok(reply.iter().try_for_each(output::print_json)?));
    printed.map_or_else(|error| CliError::Failed(error.to_string()).report(Format::Text), |()| ExitCode::SUCCESS)
}

/// `None` when nothing has changed.
fn reply(prove: &Prove) -> Result<Option<Reply>> {
    let stop = read_stop()?;
    let workspace = top_of_checkout(stop.cwd.as_deref())?.join(prove.cwd.as_deref().unwrap_or(Path::new("")));
    let (runner, Answer::Judged(judged)) = prove.reports.covering_errors(|| prove.ask(Some(&workspace)))? else {
        return Ok(None);
    };
    let (state, view) = (&judged.summary.completion, SummaryView::of(&judged.summary));
    let words = |text: String| printable(&runner.redactor().redact(&text)).into_owned();
    let cause = clip(state.blocker.as_ref().map_or("", |blocker| &blocker.message), CAUSE_BYTES);
    let for_person = match state.status {
        Status::Complete => format!("jeden proved the change. It is {}.", view.grade_in_words.unwrap_or_default()),
        Status::Paused => approvals_wanted(&state.approvals, hints::prove_with_waiver(state, &prove.run_flags())),
        Status::Blocked if !is_the_agents_to_mend(state) => format!("jeden has not proved the change: {cause}"),
        Status::Blocked if stop.stop_hook_active => format!("jeden still refuses the change: {cause}"),
        Status::Blocked => {
            return Ok(Some(Reply::ToAgent { decision: "block", reason: words(refusal(&view, &cause)) }));
        }
        _ => return Err(CliError::Failed(format!("the proof ended {}: {cause}", state.status))),
    };
    Ok(Some(Reply::ToPerson { system_message: words(for_person) }))
}

fn read_stop() -> Result<Stop> {
    let input = if io::stdin().is_terminal() { String::new() } else { io::read_to_string(io::stdin())? };
    let input = without_bom(input.as_str()).trim();
    if input.is_empty() {
        return Ok(Stop::default());
    }
    let wrong =
        |error| CliError::Usage(format!("--hook reads a Stop event as JSON on its input, and this is none: {error}"));
    serde_json::from_str(input).map_err(wrong)
}

/// An agent's folder follows its last `cd`, and the verdict must not.
fn top_of_checkout(cwd: Option<&Path>) -> Result<PathBuf> {
    let folder = jeden_home::Home::workspace(cwd.unwrap_or(Path::new(".")))?;
    Ok(jeden_workspace::checkout_around(&folder).unwrap_or(&folder).to_owned())
}

/// A dispute is for a person to decide, and a proof that ran out of time has found no fault.
fn is_the_agents_to_mend(state: &Completion) -> bool {
    let has_proof = state.requests.iter().any(|request| request.proof.is_some());
    has_proof && state.blocker.as_ref().is_some_and(|blocker| blocker.cause != Cause::Dispute)
}

/// It names no flag that would lift the refusal, and nothing of a hidden check.
fn refusal(view: &SummaryView<'_>, cause: &str) -> String {
    let mut text = format!("jeden does not accept the change yet: {cause}\n");
    for check in view.requests.iter().flat_map(|request| &request.checks).filter(|check| !check.is_hidden()) {
        if let Some(failed) = check.latest.filter(|run| run.is_red()) {
            let _ = writeln!(text, "Output of {}:\n{}", check.public_name(), clip(&failed.output, OUTPUT_BYTES));
        }
    }
    text + "Put the cause right in the code. If you think that the refusal is wrong, tell the user why, and stop."
}

fn approvals_wanted(approvals: &[Approval], command: Option<String>) -> String {
    let mut text =
        "jeden: the change is sound, but it alters what was there before, and only you can approve that.\n".to_owned();
    for Approval { test, diff } in approvals {
        let _ = writeln!(text, "{test}\n{}", clip(diff.trim_end(), OUTPUT_BYTES / approvals.len()));
    }
    text + &command.map(|command| format!("If you agree: {command}")).unwrap_or_default()
}
