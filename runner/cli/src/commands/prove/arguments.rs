//! What `jeden prove` is given, and the proof that follows from it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args};
use jeden_contracts::terms::GivenTerms;
use jeden_engine::{Purpose, Runner};
use jeden_judging::{Answer, Question};

use crate::commands::pursue::read_objective;
use crate::error::Result;
use crate::flags::{self, ProofFlags, RunFlags};
use crate::output::reports::{self, Reports};
use crate::output::sarif;
use crate::{invocation, surroundings};

const EXIT_STATUSES: &str = "Exit status: 0 proved, 1 failed, 2 wrong usage or no change, 3 refused, 4 only approvals \
                             are missing";

#[derive(Debug, Args)]
#[command(after_help = EXIT_STATUSES)]
#[command(group(ArgGroup::new("asked").args(["request", "request_file"])))]
#[command(group(ArgGroup::new("examined").args(["exam", "keep_exam"]).multiple(true).requires("asked")))]
pub struct Prove {
    /// Judge all since HEAD left this branch or commit [default: the default branch]
    #[arg(long, value_name = "REF", value_parser = NonEmptyStringValueParser::new())]
    base: Option<String>,
    /// What the change was meant to do; a model then writes an exam and reviews
    #[arg(long, value_name = "TEXT")]
    request: Option<String>,
    /// Read the request from a file; - is standard input
    #[arg(long, value_name = "FILE")]
    request_file: Option<PathBuf>,
    /// Judge each of the last N commits against its parent, and print a table
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    #[arg(conflicts_with_all = ["base", "asked", "hook", "sarif", "junit", "summary", "html", "timeout"])]
    pub(super) history: Option<u16>,
    /// Act as a Stop hook of Claude Code or Codex: a refusal goes back to that agent
    #[arg(long)]
    pub(super) hook: bool,
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    pub(super) cwd: Option<PathBuf>,

    #[command(flatten)]
    proof: ProofFlags,

    /// Let checks write this folder too
    #[arg(long, value_name = "DIR", value_parser = flags::folder, help_heading = "Sandbox")]
    writable: Vec<PathBuf>,
    /// Keep checks off the network
    #[arg(long, help_heading = "Sandbox")]
    no_network: bool,
    /// Refuse to start on a machine that offers no sandbox
    #[arg(long, help_heading = "Sandbox")]
    require_sandbox: bool,
    /// Give up after this long, such as 9m
    #[arg(long, value_name = "DURATION", value_parser = flags::duration, help_heading = "Sandbox")]
    timeout: Option<Duration>,

    /// The model for --request, instead of JEDEN_MODEL
    #[arg(long, value_name = "NAME", requires = "asked", help_heading = "Model")]
    model: Option<String>,
    /// Another model for the review
    #[arg(long, value_name = "NAME", requires = "asked", help_heading = "Model")]
    review_model: Option<String>,

    #[command(flatten)]
    pub(super) reports: Reports,
    /// Write SARIF, which puts refusals and unnoticed changes on their lines
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    sarif: Option<PathBuf>,
}

impl Prove {
    /// Proves the working tree, and writes the reports.
    pub(super) fn ask(&self, cwd: Option<&Path>) -> Result<(Runner, Answer)> {
        self.sarif.as_deref().map_or(Ok(()), reports::clear)?;
        let request = self.request_file.as_deref().map(read_objective).transpose()?.or_else(|| self.request.clone());
        let question =
            Question { base: self.base.clone(), request, given: self.given_terms(), leaves_no_record: self.hook };
        let runner = self.runner(cwd)?;
        let answer =
            invocation::watch(&runner, |frontend, cancel| jeden_judging::prove(&runner, question, frontend, cancel))?;
        if let Answer::Judged(judged) = &answer {
            self.reports.write(&judged.summary, &runner)?;
            if let Some(path) = &self.sarif {
                reports::write_file(path, &sarif::log(judged, &runner.redactor())?)?;
            }
        }
        Ok((runner, answer))
    }

    pub(super) fn runner(&self, cwd: Option<&Path>) -> Result<Runner> {
        let has_request = self.request.is_some() || self.request_file.is_some();
        let mut options = self.run_flags().options();
        // Asking for an exam is asking to run it. There is no executor that the grant could reach.
        options.grants.command = has_request;
        options.reports.extend(self.sarif.as_deref().and_then(reports::real_path));
        let purpose = Purpose { asks_a_model: has_request, only_judges: true };
        Ok(Runner::new(&surroundings::home()?, &surroundings::workspace(cwd)?, options, purpose)?)
    }

    pub(super) fn given_terms(&self) -> GivenTerms {
        self.proof.clone().into()
    }

    pub(super) fn run_flags(&self) -> RunFlags {
        let mut flags = RunFlags::default();
        (flags.work.no_network, flags.work.require_sandbox) = (self.no_network, self.require_sandbox);
        (flags.work.writable, flags.work.limits.timeout) = (self.writable.clone(), self.timeout);
        (flags.work.model, flags.work.review_model) = (self.model.clone(), self.review_model.clone());
        flags.reports = self.reports.clone();
        flags
    }
}
