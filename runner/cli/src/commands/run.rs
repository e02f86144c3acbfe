//! `jeden run`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_commands::slash::{self, Scope, View};
use jeden_contracts::job::Operation;
use jeden_engine::Runner;
use jeden_home::Home;
use jeden_ledger::LedgerError;
use jeden_ledger::Session;

use crate::error::{CliError, Result};
use crate::flags::{ProofFlags, RunFlags};
use crate::output::{Format, view};
use crate::{invocation, surroundings};

#[derive(Debug, Args)]
pub struct Run {
    /// A question, something to do, or a slash command such as /help
    prompt: String,
    /// The workspace [default: the session's, else the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Go on in this session [default: a new one; for a slash command, the workspace's latest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// A text or an image of the workspace to send along
    #[arg(long, value_name = "PATH")]
    attach: Vec<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    proof: ProofFlags,
}

impl Run {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        self.flags.reports.covering_errors(|| self.take_turn(format))
    }

    fn take_turn(&self, format: Format) -> Result<ExitCode> {
        let (home, flags) = (surroundings::home()?, &self.flags);
        let session = self.session.as_deref().map(|name| home.open_session(name)).transpose()?;
        let workspace = surroundings::workspace_of(session.as_ref(), self.cwd.as_deref())?;
        if slash::is_command(&self.prompt) {
            return command(&home, workspace, session, &self.prompt, flags, format);
        }

        let job = flags.job(Operation::turn(&self.prompt, self.proof.clone().into()));
        let runner = Runner::prepare(&home, &workspace, &job, session.as_ref())?;
        let files = self.attach.iter().map(|path| home.attachment(&workspace, path)).collect::<Result<Vec<_>, _>>()?;
        let mut session = match session {
            Some(session) => home.continuable(session, &workspace)?,
            None => home.sessions().create(&workspace)?,
        };
        jeden_home::attachments::attach(&mut session, files)?;
        invocation::run(&runner, session, job.operation, flags, format)
    }
}

fn command(
    home: &Home,
    workspace: PathBuf,
    mut session: Option<Session>,
    line: &str,
    flags: &RunFlags,
    format: Format,
) -> Result<ExitCode> {
    let is_implied = session.is_none() && slash::find(line).is_some_and(|command| command.needs_session);
    if is_implied {
        session = Some(match home.sessions().latest(&workspace) {
            Err(LedgerError::NoSession { .. }) => home.sessions().create(&workspace)?,
            latest => latest?,
        });
    }
    let shown = slash::run(Scope { home, workspace: &workspace, session: session.as_mut() }, line)?;
    match (&shown, session) {
        (View::Continue, Some(session)) => invocation::carry_on(home, session, Some(&workspace), flags, format),
        (View::Continue, None) => Err(CliError::Usage("name the session to continue with --session".into())),
        (_, Some(session)) if is_implied && format == Format::Text => {
            anstream::eprintln!("In session {0}; `jeden run --session {0} PROMPT` takes its next turn.", session.id());
            view::print(&shown, format)
        }
        _ => view::print(&shown, format),
    }
}
