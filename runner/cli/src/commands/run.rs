//! `jeden run`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_contracts::completion::Mode;
use jeden_engine::slash::{self, Scope, View};
use jeden_engine::{Engine, NewRequest, Session};
use jeden_ledger::LedgerError;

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
        let (engine, flags) = (surroundings::engine()?, &self.flags);
        let session = self.session.as_deref().map(|name| engine.open_session(name)).transpose()?;
        let workspace = surroundings::workspace_of(session.as_ref(), self.cwd.as_deref())?;
        if slash::is_command(&self.prompt) {
            return command(&engine, workspace, session, &self.prompt, flags, format);
        }

        let runner = engine.prepare(&workspace, flags.options())?;
        let request = NewRequest { prompt: self.prompt.clone(), mode: Mode::Turn, orders: self.proof.clone().into() };
        request.validate(&runner.options().grants)?;
        let files =
            self.attach.iter().map(|path| engine.attachment(&workspace, path)).collect::<Result<Vec<_>, _>>()?;
        let mut session = match session {
            Some(session) => engine.continuable(session, &workspace)?,
            None => engine.sessions().create(&workspace)?,
        };
        jeden_engine::attach(&mut session, files)?;
        invocation::run(&runner, session, request.into(), flags, format)
    }
}

fn command(
    engine: &Engine,
    workspace: PathBuf,
    mut session: Option<Session>,
    line: &str,
    flags: &RunFlags,
    format: Format,
) -> Result<ExitCode> {
    let is_implied = session.is_none() && slash::find(line).is_some_and(|command| command.needs_session);
    if is_implied {
        session = Some(match engine.sessions().latest(&workspace) {
            Err(LedgerError::NoSession { .. }) => engine.sessions().create(&workspace)?,
            latest => latest?,
        });
    }
    let shown = slash::run(Scope { engine, workspace: &workspace, session: session.as_mut() }, line)?;
    match (&shown, session) {
        (View::Continue, Some(session)) => invocation::carry_on(engine, session, Some(&workspace), flags, format),
        (View::Continue, None) => Err(CliError::Usage("name the session to continue with --session".into())),
        (_, Some(session)) if is_implied && format == Format::Text => {
            anstream::eprintln!("In session {0}; `jeden run --session {0} PROMPT` takes its next turn.", session.id());
            view::print(&shown, format)
        }
        _ => view::print(&shown, format),
    }
}
