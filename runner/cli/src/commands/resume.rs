//! `jeden resume`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_commands::slash;
use jeden_contracts::completion::RequestStatus;
use jeden_contracts::job::Operation;
use jeden_contracts::terms::GivenTerms;
use jeden_engine::Runner;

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
        let home = surroundings::home()?;
        let parent = home.open_session(&self.session)?;
        let mut statuses = parent.work().requests.iter().map(|request| request.status);
        let has_open_work = statuses.any(|status| matches!(status, RequestStatus::Open | RequestStatus::Paused));
        let operation = match self.prompt.as_deref() {
            Some(prompt) if slash::is_command(prompt) => {
                return Err(CliError::Usage(format!("give slash commands to `jeden run --session {}`", parent.id())));
            }
            // With work open, that word asks for nothing new that could be verified.
            Some(prompt) if !(has_open_work && prompt.trim().eq_ignore_ascii_case("continue")) => {
                Operation::turn(prompt, GivenTerms::default())
            }
            _ => Operation::Continue,
        };
        let job = self.flags.job(operation);
        let runner = Runner::prepare(&home, self.cwd.as_ref().unwrap_or(&parent.state().cwd), &job, Some(&parent))?;
        let child = home.resume(parent, runner.workspace())?;
        invocation::run(&runner, child, job.operation, &self.flags, format)
    }
}
