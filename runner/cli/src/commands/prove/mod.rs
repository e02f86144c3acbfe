//! `jeden prove`

mod arguments;
mod history;
mod hook;

use std::process::ExitCode;

use jeden_judging::Answer;

pub use self::arguments::Prove;
use crate::error::{CliError, Result, exit_code};
use crate::output::Format;
use crate::output::summary::SummaryText;

impl Prove {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        if self.hook {
            return Ok(hook::run(&self));
        }
        let cwd = self.cwd.as_deref();
        if let Some(count) = self.history {
            return history::run(&self.runner(cwd)?, count.into(), self.given_terms(), format);
        }
        self.reports.covering_errors(|| match self.ask(cwd)? {
            (_, Answer::Unchanged { base }) => Err(CliError::Usage(format!(
                "nothing has changed since {base}, so there is nothing to prove. Name an earlier start with --base, as \
                 in `--base HEAD~1` for the last commit, or judge the last commits with `--history 10`"
            ))),
            (runner, Answer::Judged(judged)) => {
                SummaryText::of_run(&judged.summary, &runner, &self.run_flags()).print(format)?;
                Ok(exit_code(judged.summary.completion.status))
            }
        })
    }
}
