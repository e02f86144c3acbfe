//! The commands that the executor really ran, from the transcript. A log that it merely typed is not among them.

use std::collections::{HashMap, VecDeque};

use jeden_contracts::RequestId;
use jeden_contracts::change::Change;
use jeden_contracts::chat::Stage;
use jeden_contracts::tool::ToolStatus;
use jeden_contracts::transcript::Record;
use jeden_ledger::LedgerError;
use jeden_ledger::transcript::Reader;
use jeden_prompts::data;

use crate::executor::claim::Claim;
use crate::run::state::Run;

/// A command with less room than this would show nothing of its output.
const SMALLEST_SHARE: usize = 500;
/// They start nothing, but a background command's output comes through them.
const BACKGROUND_TOOLS: [&str; 2] = ["read_process", "stop_process"];
const UNSEEN: &str = "Another program did the work, and its commands cannot be seen. Believe no log that it wrote.\n";
const NONE: &str = "The agent ran no command, so any log or output that it shows was typed.\n";
const LEAD: &str = "The commands that the agent really ran, oldest first. The files may have changed since, so they \
    are no observation. A log or result that it shows, and that no command made, was typed.";

#[derive(Default)]
struct History {
    latest: VecDeque<Ran>,
    left_out: usize,
    was_delegated: bool,
}

struct Ran {
    tool: String,
    input: String,
    output: String,
}

/// For the review, in about `budget` bytes. The latest commands are the ones that are kept.
pub fn account(run: &Run<'_>, claim: &Claim, budget: usize) -> Result<String, LedgerError> {
    if !claim.commands_are_recorded {
        return Ok(UNSEEN.to_owned());
    }
    let Some(earliest) = run.state().open_requests().next() else { return Ok(String::new()) };
    let History { latest, left_out, was_delegated } = History::since(earliest.id, run, budget / SMALLEST_SHARE)?;
    if latest.is_empty() && !was_delegated {
        return Ok(NONE.to_owned());
    }
    let share = budget / latest.len().max(1);
    let mut parts = Vec::from_iter((left_out > 0).then(|| format!("[{left_out} earlier commands are left out]")));
    parts.extend(was_delegated.then(|| "[so are those of the agents that it handed work to]".to_owned()));
    for Ran { tool, input, output } in &latest {
        let input = run.kit.clip(input, share / 3);
        let output = run.kit.clip(output.trim_end(), share.saturating_sub(input.len()));
        // Each has its own tags, so that no output can pose as a further command.
        parts.push(data::mark(&format!("{tool} {input}\n{output}")));
    }
    Ok(format!("{LEAD}\n{}\n", parts.join("\n")))
}

impl History {
    fn since(request: RequestId, run: &Run<'_>, most: usize) -> Result<Self, LedgerError> {
        let path = run.journal.session.transcript_path();
        let mut reader = Reader::open(&path)?;
        let (mut history, mut requests_made) = (Self::default(), 0);
        let mut inputs: HashMap<String, String> = HashMap::new();
        while let Some(entry) = reader.next_entry()? {
            match entry.record()? {
                Record::CompletionChanged(Change::Requested { .. }) => requests_made += 1,
                _ if requests_made < request.0 => {}
                Record::Delegated { .. } => history.was_delegated = true,
                Record::Reply(reply) => {
                    inputs = reply.calls().map(|call| (call.id.clone(), call.arguments.clone())).collect();
                }
                Record::ToolResult(result)
                    if result.stage == Stage::Execution
                        && result.outcome.status != ToolStatus::Refused
                        && (run.kit.tools.runs_programs(&result.tool) || BACKGROUND_TOOLS.contains(&&*result.tool)) =>
                {
                    let input = inputs.remove(&result.call_id).unwrap_or_default();
                    history.keep(Ran { tool: result.tool, input, output: result.outcome.text }, most.max(1));
                }
                _ => {}
            }
        }
        Ok(history)
    }

    fn keep(&mut self, ran: Ran, most: usize) {
        self.latest.push_back(ran);
        if self.latest.len() > most {
            self.latest.pop_front();
            self.left_out += 1;
        }
    }
}
