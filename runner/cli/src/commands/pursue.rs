//! `jeden pursue`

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
pub struct Pursue {
    /// What should be true when the work is done
    objective: String,
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    proof: ProofFlags,
}

impl Pursue {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let request = NewRequest { prompt: self.objective, mode: Mode::Pursuit, orders: self.proof.into() };
        invocation::start(request, self.cwd.as_deref(), &self.flags, format)
    }
}
