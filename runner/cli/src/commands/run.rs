//! `jeden run`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_commands::slash::{self, Errand, Need, Scope, View};
use jeden_ledger::LedgerError;

use crate::error::Result;
use crate::flags::{ProofFlags, RunFlags};
use crate::one_turn::OneTurn;
use crate::output::{Format, view};
use crate::surroundings;

#[derive(Debug, Args)]
pub struct Run {
    /// A question, something to do, or a slash command such as /help; @PATH sends a file along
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
        let mut turn = OneTurn::open(self.session.as_deref(), self.cwd.as_deref())?;
        let (view, is_implied) = match slash::is_command(&self.prompt) {
            false => (View::Errand(Errand::Request(self.prompt.clone())), false),
            true => self.command(&mut turn)?,
        };
        if is_implied && matches!(view, View::Errand(_)) {
            // Isolated work goes on in its worktree.
            turn.workspace = surroundings::workspace_of(turn.session.as_ref(), Some(&turn.workspace))?;
        }
        match (view, &turn.session) {
            (View::Errand(errand), _) => {
                turn.take(errand, &self.attach, &self.flags, self.proof.clone().into(), format)
            }
            (shown, Some(session)) if is_implied && format == Format::Text => {
                let id = session.id();
                anstream::eprintln!("In session {id}; `jeden run --session {id} PROMPT` takes its next turn.");
                view::print(&shown, format)
            }
            (shown, _) => view::print(&shown, format),
        }
    }

    /// With whether the session that it acted on was not named.
    fn command(&self, OneTurn { home, workspace, session }: &mut OneTurn) -> Result<(View, bool)> {
        let need = slash::need_of(&self.prompt);
        let is_implied = session.is_none() && need != Need::NoSession;
        if is_implied {
            *session = match (home.sessions().latest(workspace), need) {
                (Err(LedgerError::NoSession { .. }), Need::SessionIfAny) => None,
                (Err(LedgerError::NoSession { .. }), Need::AnySession) => Some(home.sessions().create(workspace)?),
                (latest, _) => Some(latest?),
            };
        }
        let scope = Scope { home, workspace, session: session.as_mut(), model: self.flags.work.model.as_deref() };
        Ok((slash::run(scope, &self.prompt)?, is_implied))
    }
}
