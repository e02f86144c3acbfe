//! `jeden resume`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_engine::{Operation, slash};

use crate::error::{CliError, Result};
use crate::flags::RunFlags;
use crate::output::Format;
use crate::{invocation, surroundings};

#[derive(Debug, Args)]
pub struct Resume {
    /// The session's id, its unique start, or the path of its folder
    session: String,
    /// A further request [default: continue the unfinished work]
    prompt: Option<String>,
    /// The workspace, if it has moved [default: the recorded one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
}

impl Resume {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let engine = surroundings::engine()?;
        let parent = engine.open_session(&self.session)?;
        let runner = engine.prepare(self.cwd.as_ref().unwrap_or(&parent.state().cwd), self.flags.options())?;
        if self.prompt.as_deref().is_some_and(slash::is_command) {
            return Err(CliError::Usage(format!("give slash commands to `jeden run --session {}`", parent.id())));
        }
        let operation = self.prompt.map_or(Operation::Continue, Operation::turn);
        if let Operation::Request(request) = &operation {
            request.validate(&runner.options().grants)?;
        }
        let child = engine.resume(parent, runner.workspace())?;
        invocation::run(&runner, child, operation, &self.flags, format)
    }
}
