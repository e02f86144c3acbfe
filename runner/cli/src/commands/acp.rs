//! `jeden acp`

use std::io;
use std::process::ExitCode;

use clap::Args;
use jeden_contracts::job::RunOptions;

use crate::error::{INTERRUPTED, Result};
use crate::flags::{ProofFlags, RunFlags, hide_report_flag};
use crate::{signals, surroundings};

#[derive(Debug, Args)]
#[command(mut_args(hide_report_flag))]
pub struct Acp {
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    proof: ProofFlags,
}

impl Acp {
    pub fn run(self) -> Result<ExitCode> {
        self.flags.refuse_reports()?;
        let stop = signals::cancel_on_signal()?;
        let options = RunOptions { attended: true, ..self.flags.options() };
        jeden_serve::acp::serve(surroundings::home()?, options, self.proof.into(), io::stdin(), io::stdout(), &stop)?;
        Ok(if stop.is_cancelled() { ExitCode::from(INTERRUPTED) } else { ExitCode::SUCCESS })
    }
}
