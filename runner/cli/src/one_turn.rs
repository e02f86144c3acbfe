//! One turn of a conversation, as a whole invocation.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jeden_commands::slash::Errand;
use jeden_contracts::terms::GivenTerms;
use jeden_home::Home;
use jeden_ledger::Session;
use jeden_turns::{Outcome, Setting, Turn};

use crate::error::{Result, exit_code};
use crate::flags::RunFlags;
use crate::output::progress::Progress;
use crate::output::{Format, outcome};
use crate::{signals, surroundings};

pub struct OneTurn {
    pub home: Home,
    pub workspace: PathBuf,
    pub session: Option<Session>,
}

impl OneTurn {
    pub fn open(session: Option<&str>, cwd: Option<&Path>) -> Result<Self> {
        let home = surroundings::home()?;
        let session = session.map(|name| home.open_session(name)).transpose()?;
        Ok(Self { workspace: surroundings::workspace_of(session.as_ref(), cwd)?, home, session })
    }

    pub fn take(
        self,
        errand: Errand,
        attach: &[PathBuf],
        flags: &RunFlags,
        given: GivenTerms,
        format: Format,
    ) -> Result<ExitCode> {
        let Self { home, workspace, session } = self;
        let setting =
            Setting { home: &home, workspace: &workspace, options: flags.options(), given, session: session.as_ref() };
        let mut turn = Turn::prepare(setting, errand)?.with_mentions();
        let files = attach.iter().map(|path| home.attachment(&workspace, path)).collect::<Result<Vec<_>, _>>()?;
        let mut session = match session {
            _ if !turn.needs_session() => None,
            Some(session) => Some(home.continuable(session, &workspace)?),
            None => Some(home.sessions().create(&workspace)?),
        };
        session.as_mut().map_or(Ok(()), |session| jeden_home::attachments::attach(session, files))?;

        let (cancel, shown) = (signals::cancel_on_signal()?, turn.runner().settings().communication.effective());
        let ended = turn.run(session.as_mut(), &Progress::new(shown, cancel.clone()), &cancel)?;
        if let Outcome::Worked { summary, .. } | Outcome::Planned(summary) | Outcome::Proved(summary) = &ended {
            flags.reports.write(summary, turn.runner())?;
        }
        outcome::print(&ended, turn.runner(), flags, format)?;
        Ok(ended.status().map_or(ExitCode::SUCCESS, exit_code))
    }
}
