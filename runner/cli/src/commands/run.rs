//! `jeden run`

use std::process::ExitCode;

use clap::Args;
use jeden_contracts::completion::Mode;
use jeden_engine::NewRequest;

use super::turn::Turn;
use crate::error::Result;
use crate::flags::{ProofFlags, RunFlags};
use crate::output::Format;

#[derive(Debug, Args)]
pub struct Run {
    /// A question, something to do, or a slash command such as /help
    prompt: String,
    #[command(flatten)]
    turn: Turn,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    proof: ProofFlags,
}

impl Run {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let request = NewRequest { prompt: self.prompt, mode: Mode::Turn, orders: self.proof.into() };
        self.turn.take(request, &self.flags, format)
    }
}
