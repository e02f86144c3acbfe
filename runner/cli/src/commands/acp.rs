//! `jeden acp`

use std::io;
use std::process::ExitCode;

use clap::Args;

use crate::error::Result;
use crate::flags::RunFlags;
use crate::{signals, surroundings};

#[derive(Debug, Args)]
pub struct Acp {
    #[command(flatten)]
    flags: RunFlags,
}

impl Acp {
    pub fn run(self) -> Result<ExitCode> {
        let stop = signals::cancel_on_signal()?;
        jeden_serve::acp::serve(surroundings::engine()?, self.flags.options(), io::stdin(), io::stdout(), &stop)?;
        Ok(if stop.is_cancelled() { ExitCode::from(130) } else { ExitCode::SUCCESS })
    }
}
