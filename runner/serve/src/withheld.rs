//! What a front end keeps from its clients on purpose. Every other part of a job can be asked for in all of them.
//!
//! | Front end | Withholds | Because |
//! |---|---|---|
//! | headless | Grants, checks, an executor, a model's name, slash commands | A remote client may run nothing on the host |
//! | headless | Limits above the daemon's own | The host pays |
//! | The page | Every option: its calls have no field for one | A browser gets no more than `stats --serve` was given |
//! | All that serve many runs | Report files | A report describes one run |
//! | All but `jeden pursue` | A written contract, a plan alone, isolation | Each begins a session of its own |

use jeden_commands::slash;
use jeden_contracts::job::{Job, Limits, Operation, RunOptions};
use jeden_contracts::terms::GivenTerms;
use jeden_home::Home;

use crate::fault::{Code, Fault};
use crate::rpc::wire::{PromptParams, ProofOptions};

/// The environment beats every settings file, so the host's own approval mode grants a remote client nothing.
pub fn home_for_remote_clients(home: Home) -> Home {
    home.with_variable("JEDEN_TOOLS_APPROVAL_MODE", "always-ask")
}

/// Without a turn, the job continues the open work.
pub fn remote_job(turn: Option<PromptParams>, asked: Limits, daemons: Limits) -> Result<Job, Fault> {
    let operation = turn.map_or(Ok(Operation::Continue), remote_turn)?;
    Ok(Job { operation, options: RunOptions { limits: asked.within(daemons), ..RunOptions::default() } })
}

fn remote_turn(PromptParams { prompt, proof, .. }: PromptParams) -> Result<Operation, Fault> {
    let fault = match prompt.as_str() {
        _ if proof != ProofOptions::default() => "a remote client can set no checks; give them on the host",
        text if text.trim().is_empty() => "the request is empty; say what you want done",
        text if slash::is_command(text) => "slash commands act on the host; run them there",
        _ => return Ok(Operation::turn(prompt, GivenTerms::default())),
    };
    Err(Fault::new(Code::InvalidParams, fault))
}
