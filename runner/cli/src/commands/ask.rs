//! `jeden ask`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use jeden_commands::slash::Errand;
use jeden_contracts::chat::Effort;
use jeden_contracts::terms::GivenTerms;
use jeden_launch::flags::dollars;

use super::pursue::read_objective;
use crate::error::Result;
use crate::flags::{RunFlags, duration};
use crate::one_turn::OneTurn;
use crate::output::Format;

#[derive(Debug, Args)]
#[command(
    after_help = "Exit status: 0 answered, 1 failed, 2 wrong usage, 3 blocked by a hook, 4 at a limit, 130 interrupted"
)]
pub struct Ask {
    /// The question, in which @PATH sends a file along; - reads it from standard input
    question: String,
    /// The workspace [default: the session's, else the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Ask in this session, with what was said in it [default: a new one]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// A text or an image of the workspace to send along
    #[arg(long, value_name = "PATH")]
    attach: Vec<PathBuf>,

    /// Stop after this many model calls
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    max_steps: Option<u64>,
    /// Stop before spending more than this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Limits")]
    max_cost: Option<f64>,
    /// Stop after this long, such as 90s
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// Wait up to this long for a quota or a rate limit to lift, instead of failing
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Limits")]
    wait_for_quota: Option<Duration>,

    /// The model to use, instead of JEDEN_MODEL
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    model: Option<String>,
    /// How much the model reasons: none, minimal, low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL", help_heading = "Model")]
    effort: Option<Effort>,
}

impl Ask {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let question = if self.question == "-" { read_objective(Path::new("-"))? } else { self.question };
        let mut flags = RunFlags::default();
        (flags.work.model, flags.work.effort, flags.work.wait_for_quota) =
            (self.model, self.effort, self.wait_for_quota);
        let limits = &mut flags.work.limits;
        (limits.max_steps, limits.max_cost, limits.timeout) = (self.max_steps, self.max_cost, self.timeout);
        let turn = OneTurn::open(self.session.as_deref(), self.cwd.as_deref())?;
        turn.take(Errand::Ask(question), &self.attach, &flags, GivenTerms::default(), format)
    }
}
