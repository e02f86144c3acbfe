//! Commands that go on between calls, such as a server. They end before the checks, and with the run.

use std::thread;
use std::time::{Duration, Instant};

use jeden_contracts::tool::ToolOutcome;
use jeden_workspace::Level;
use schemars::JsonSchema;
use serde::Deserialize;

use super::jobs::{Process, find, running};
use super::output::{OUTPUT_LIMIT, readable};
use super::timeout::LONGEST_TIMEOUT;
use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::outcome::said;
use crate::tool::{Effect, Tool};

const MOST_RUNNING: usize = 16;
const SHORT_WAIT: Duration = Duration::from_secs(1);
const WAIT_FOR_TEXT: Duration = Duration::from_secs(30);
const GLANCE: Duration = Duration::from_millis(25);

pub(super) fn start(line: &str, cx: &Context<'_>) -> Result<ToolOutcome> {
    let mut processes = cx.setup.background.all();
    if running(&mut processes).count() >= MOST_RUNNING {
        return Err(refused(format!("{MOST_RUNNING} background processes are running; end one with stop_process")));
    }
    // Models add `&` from habit, and a job would end with its shell.
    let command = cx.setup.shell().command(&format!("trap wait EXIT; {line}"));
    let program = cx.setup.sandbox.spawn(command.merge_stderr()).map_err(failed)?.into_background(OUTPUT_LIMIT);
    let id = format!("p{}", processes.len() + 1);
    let mut text = format!(
        "[{id} runs in the background until your final answer. Through more_tools, read_process(id, until?, waitMs?) \
         waits for its output and stop_process(id) ends it]"
    );
    processes.push(Process { id, started: Instant::now(), program });
    text.extend(why_unreachable(cx).map(|why| format!("\n[{why}]")));
    Ok(said(text))
}

/// For a command that failed, and may have tried to reach a background server.
pub(super) fn why_a_server_may_be_unreachable(cx: &Context<'_>) -> Option<&'static str> {
    running(&mut cx.setup.background.all()).next().and_then(|_| why_unreachable(cx))
}

fn why_unreachable(cx: &Context<'_>) -> Option<&'static str> {
    let sandbox = &cx.setup.sandbox;
    (!sandbox.policy().network).then(|| match sandbox.level() {
        Level::Mounts => {
            "Under --no-network each command has a loopback of its own, so no other command can reach a background \
             process's port. Start the server and its client in one command, or use a Unix socket in $TMPDIR"
        }
        Level::Landlock | Level::None => {
            "Under --no-network this sandbox refuses every TCP connection, to loopback too, so no command can reach a \
             background process's port. Use a Unix socket in $TMPDIR"
        }
    })
}

/// Shows what a background process has printed since you last asked, and whether it runs
///
/// It first waits until the process ends, prints `until`, or `waitMs` have passed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReadProcess {
    /// As run_command gave it, such as p1.
    id: String,
    /// Plain text to wait for, such as a server's word that it is listening.
    until: Option<String>,
    /// 30000 by default with `until`, else 1000.
    wait_ms: Option<u64>,
}

impl Tool for ReadProcess {
    const NAME: &str = "read_process";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let mut processes = cx.setup.background.all();
        let process = find(&mut processes, &self.id)?;
        let awaited = self.until.filter(|text| !text.is_empty());
        let usual = if awaited.is_some() { WAIT_FOR_TEXT } else { SHORT_WAIT };
        let deadline = Instant::now() + self.wait_ms.map_or(usual, Duration::from_millis).min(LONGEST_TIMEOUT);
        while process.program.ending().is_none() && Instant::now() < deadline {
            if awaited.as_ref().is_some_and(|text| readable(&process.program.peek_output()).contains(text)) {
                break;
            }
            cx.ensure_running()?;
            thread::sleep(GLANCE);
        }
        Ok(process.report())
    }
}

/// Ends a background process with all that it started, and shows the rest of its output
#[derive(Deserialize, JsonSchema)]
pub(crate) struct StopProcess {
    /// As run_command gave it, such as p1.
    id: String,
}

impl Tool for StopProcess {
    const NAME: &str = "stop_process";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let mut processes = cx.setup.background.all();
        let process = find(&mut processes, &self.id)?;
        if let Some(ending) = process.program.ending() {
            return Ok(process.tell(&format!("had ended already: it {ending}")));
        }
        process.program.stop();
        Ok(process.tell("is stopped"))
    }
}
