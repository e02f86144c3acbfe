//! `jeden acp`

use std::io;
use std::process::ExitCode;

use clap::Args;

use crate::error::{INTERRUPTED, Result};
use crate::flags::RunFlags;
use crate::{signals, surroundings};

#[derive(Debug, Args)]
pub struct Acp {
    #[command(flatten)]
    flags: RunFlags,
}

impl Acp {
    pub fn run(self) -> Result<ExitCode> {
        self.flags.refuse_reports()?;
        let stop = signals::cancel_on_signal()?;
        jeden_serve::acp::serve(surroundings::engine()?, self.flags.options(), io::stdin(), io::stdout(), &stop)?;
        Ok(if stop.is_cancelled() { ExitCode::from(INTERRUPTED) } else { ExitCode::SUCCESS })
    }
}
