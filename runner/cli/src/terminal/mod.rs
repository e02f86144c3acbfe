//! `jeden` alone: a conversation, at a terminal or read line by line from a script.

mod completion;
mod console;
mod dialog;
mod editor;
mod ending;
mod guests;
mod interactive;
mod layout;
mod paths;
mod relay;
mod screen;
mod script;
mod setup;
mod story;
mod tasks;
mod turn;
mod views;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use self::console::Console;
use self::guests::Guests;
use crate::error::Result;
use crate::flags::{ProofFlags, RunFlags, hide_report_flag};
use crate::output::Format;

#[derive(Debug, Default, PartialEq, Args)]
#[command(mut_args(hide_report_flag))]
pub struct Terminal {
    /// Without a command: the workspace to talk in [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Without a command: go on in this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Without a command: let others follow and act through this relay
    #[arg(long, value_name = "RELAY")]
    share: Option<String>,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    proof: ProofFlags,
}

impl Terminal {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        self.flags.refuse_reports()?;
        let mut console = Console::open(self.cwd.as_deref(), self.session.as_deref(), self.flags, self.proof.into())?;
        if let Some(relay) = &self.share {
            console.guests = Guests::invite(relay, &console.home)?;
        }
        let can_draw = console.home.environment().get("TERM").is_none_or(|kind| kind != "dumb");
        if format == Format::Text && can_draw && io::stdin().is_terminal() && io::stdout().is_terminal() {
            interactive::run(Console { attended: true, ..console })
        } else {
            script::run(console, format)
        }
    }
}
