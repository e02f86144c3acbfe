//! `jeden run`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_contracts::completion::Mode;
use jeden_engine::NewRequest;

use crate::error::Result;
use crate::flags::{ProofFlags, RunFlags};
use crate::invocation;
use crate::output::Format;

#[derive(Debug, Args)]
pub struct Run {
    /// A question, or something to do
    prompt: String,
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    proof: ProofFlags,
}

impl Run {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let request = NewRequest { prompt: self.prompt, mode: Mode::Turn, orders: self.proof.into() };
        invocation::start(request, self.cwd.as_deref(), &self.flags, format)
    }
}
