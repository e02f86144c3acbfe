//! `jeden resume`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_contracts::completion::{Request, RequestStatus};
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
        self.flags.reports.covering_errors(|| self.in_a_child(format))
    }

    fn in_a_child(&self, format: Format) -> Result<ExitCode> {
        let engine = surroundings::engine()?;
        let parent = engine.open_session(&self.session)?;
        let is_open = |request: &Request| matches!(request.status, RequestStatus::Open | RequestStatus::Paused);
        let has_open_work = parent.completion().requests.iter().any(is_open);
        let (operation, options) = match self.prompt.as_deref() {
            Some(prompt) if slash::is_command(prompt) => {
                return Err(CliError::Usage(format!("give slash commands to `jeden run --session {}`", parent.id())));
            }
            // With work open, that word asks for nothing new that could be verified.
            Some(prompt) if !(has_open_work && prompt.trim().eq_ignore_ascii_case("continue")) => {
                (Operation::turn(prompt), self.flags.options())
            }
            _ => (Operation::Continue, self.flags.options_to_continue(&parent)),
        };
        let runner = engine.prepare(self.cwd.as_ref().unwrap_or(&parent.state().cwd), options)?;
        if let Operation::Request(request) = &operation {
            request.validate(&runner.options().grants)?;
        }
        let child = engine.resume(parent, runner.workspace())?;
        invocation::run(&runner, child, operation, &self.flags, format)
    }
}
