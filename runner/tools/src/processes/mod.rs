//! Running programs in the sandbox. Each call is a new process, and only a background one outlives its call.

mod background;
mod eval;
mod package;
mod shell;

use std::time::Duration;

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_process::{Captured, Command, Ending, Output};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use self::background::{Processes, ReadProcess, StopProcess};
pub(crate) use self::eval::{NodeEval, PythonEval};
pub(crate) use self::package::{ListPackageScripts, RunPackageScript};
pub(crate) use self::shell::{RunCommand, Shell};
use crate::context::Context;
use crate::error::Result;
use crate::tool::{Effect, Tool, said};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(4 * 60 * 60);
/// How much of a program's output is kept, half from each end.
pub(crate) const OUTPUT_LIMIT: usize = 4 * 1024 * 1024;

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

fn run(command: Command, timeout_ms: Option<i64>, cx: &Context<'_>) -> Result<ToolOutcome> {
    let timeout = timeout(timeout_ms);
    let mut outcome = report(&cx.run(command.merge_stderr().keep(OUTPUT_LIMIT).timeout(timeout))?, timeout);
    if outcome.status == ToolStatus::Failed
        && let Some(why) = background::why_a_server_may_be_unreachable(cx)
    {
        outcome.text = format!("{}\n[{why}]", outcome.text.trim_end());
    }
    Ok(outcome)
}

pub(crate) fn timeout(milliseconds: Option<i64>) -> Duration {
    let given = milliseconds.filter(|ms| *ms > 0).map(|ms| Duration::from_millis(ms.unsigned_abs()));
    given.unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT)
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

/// What a program printed for a terminal, as a model should get it.
pub(crate) fn readable(stream: &Captured) -> String {
    without_colours(&printed(stream))
}

/// Drops every escape code. It goes line by line, so that a code that is never closed takes only its line with it.
pub fn without_colours(text: &str) -> String {
    let plain = |line: &str| anstream::adapter::strip_str(last_drawn(line)).to_string();
    text.split('\n').map(plain).collect::<Vec<_>>().join("\n")
}

/// A progress bar draws its line again and again.
fn last_drawn(line: &str) -> &str {
    let drawn = line.trim_end_matches('\r');
    drawn.rfind('\r').filter(|_| drawn.contains('%')).map_or(line, |at| &line[at + 1..])
}

/// A stream as text. The edges of a gap go too, since either may hold half a secret.
pub(crate) fn printed(stream: &Captured) -> String {
    const EDGE: usize = 4096;
    if stream.omitted == 0 {
        return stream.text();
    }
    let newline = |byte: &u8| *byte == b'\n';
    let head = stream.head.iter().rposition(newline).unwrap_or(stream.head.len().saturating_sub(EDGE));
    let tail = stream.tail.iter().position(newline).map_or(EDGE.min(stream.tail.len()), |end| end + 1);
    let omitted = stream.omitted + (stream.head.len() - head + tail) as u64;
    Captured { head: stream.head[..head].to_vec(), omitted, tail: stream.tail[tail..].to_vec() }.text()
}
