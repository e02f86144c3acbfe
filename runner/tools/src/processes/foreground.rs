//! Runs a program to its end, and says how it went.

use std::time::Duration;

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_process::{Command, Ending, Output};

use super::background;
use super::output::{OUTPUT_LIMIT, readable};
use super::timeout::timeout;
use crate::context::Context;
use crate::error::Result;
use crate::outcome::said;

pub(super) fn run(command: Command, timeout_ms: Option<i64>, cx: &Context<'_>) -> Result<ToolOutcome> {
    let timeout = timeout(timeout_ms);
    let mut outcome = report(&cx.run(command.merge_stderr().keep(OUTPUT_LIMIT).timeout(timeout))?, timeout);
    if outcome.status == ToolStatus::Failed
        && let Some(why) = background::why_a_server_may_be_unreachable(cx)
    {
        outcome.text = format!("{}\n[{why}]", outcome.text.trim_end());
    }
    Ok(outcome)
}

/// How a program with merged streams ended, then what it printed.
pub(crate) fn report(output: &Output, timeout: Duration) -> ToolOutcome {
    let (status, ending) = match output.ending {
        Ending::Exited(0) => (ToolStatus::Ok, "[exit status 0]".to_owned()),
        Ending::Exited(code) => (ToolStatus::Failed, format!("[exit status {code}]")),
        Ending::Signalled(signal) => (ToolStatus::Failed, format!("[killed by signal {signal}]")),
        Ending::OverLimit(limit) => {
            (ToolStatus::Failed, format!("[stopped at {limit}, which only the operator can raise]"))
        }
        Ending::Cancelled => (ToolStatus::Interrupted, "[interrupted, outcome unknown]".to_owned()),
        Ending::TimedOut => {
            let advice = "it was ended with all that it started; if it only needs longer, raise timeoutMs";
            (ToolStatus::Failed, format!("[timed out after {} ms; {advice}]", timeout.as_millis()))
        }
    };
    ToolOutcome { status, ..said(format!("{ending}\n{}", readable(&output.stdout))) }
}
