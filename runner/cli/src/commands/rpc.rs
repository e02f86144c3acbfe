//! `jeden rpc`

use std::process::ExitCode;
use std::{env, io};

use clap::Args;

use crate::error::{INTERRUPTED, Result};
use crate::{output, signals, surroundings};

#[derive(Debug, Args)]
pub struct Rpc {
    /// Print the protocol's JSON Schema instead
    #[arg(long)]
    schema: bool,
}

impl Rpc {
    pub fn run(self) -> Result<ExitCode> {
        if self.schema {
            output::print(&format!("{:#}\n", jeden_serve::rpc::schema().as_value()))?;
            return Ok(ExitCode::SUCCESS);
        }
        let stop = signals::cancel_on_signal()?;
        jeden_serve::rpc::serve(surroundings::home()?, env::current_dir()?, io::stdin(), io::stdout(), &stop)?;
        Ok(if stop.is_cancelled() { ExitCode::from(INTERRUPTED) } else { ExitCode::SUCCESS })
    }
}
