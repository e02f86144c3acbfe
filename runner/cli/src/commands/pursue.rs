//! `jeden pursue`

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ArgGroup, Args};
use jeden_contracts::completion::Mode;
use jeden_contracts::job::NewRequest;
use jeden_contracts::terms::GivenTerms;
use jeden_home::requests::{self, read_contract};

use crate::error::Result;
use crate::flags::{ProofFlags, RunFlags};
use crate::invocation::Outlet;
use crate::new_pursuit::PursuitKind;
use crate::output::Format;
use crate::sharing::ShareFlags;

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("source").required(true).multiple(true).args(["objective", "objective_file", "contract"])))]
pub struct Pursue {
    /// What should be true when the work is done; - reads it from standard input
    objective: Option<String>,
    /// Read the objective from a file
    #[arg(long, value_name = "FILE", conflicts_with = "objective")]
    objective_file: Option<PathBuf>,
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Print the contract and stop before any work
    #[arg(long, conflicts_with_all = ["isolate", "attempts", "share"])]
    plan: bool,
    /// Run a contract (YAML or JSON) instead of asking intake for one
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// Work in a git worktree, and leave the result on a branch
    #[arg(long)]
    isolate: bool,
    /// Make this many isolated attempts at once; the first verified wins
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=16), conflicts_with = "share")]
    attempts: Option<u8>,
    /// Print each event as a line of JSON, in place of the progress and the summary
    #[arg(long, conflicts_with = "json")]
    events: bool,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    proof: ProofFlags,
    /// Let the checks alone decide; every criterion of the contract needs one
    #[arg(long, requires = "contract", help_heading = "Proof")]
    no_review: bool,
    #[command(flatten)]
    share: ShareFlags,
}

impl Pursue {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let outlet = Outlet::of(self.events, format);
        let kind = match self.attempts {
            _ if self.plan => PursuitKind::Plan,
            Some(count @ 2..) => PursuitKind::Race(count.into()),
            _ if self.isolate || self.attempts.is_some() => PursuitKind::Isolated,
            _ => PursuitKind::InPlace,
        };
        self.flags
            .reports
            .covering_errors(|| kind.start(self.request()?, self.cwd.as_deref(), &self.flags, &self.share, outlet))
    }

    fn request(&self) -> Result<NewRequest> {
        let mut given = GivenTerms { no_review: self.no_review, ..self.proof.clone().into() };
        let mut prompt = match (&self.objective_file, self.objective.as_deref()) {
            (Some(path), _) => Some(read_objective(path)?),
            (None, Some("-")) => Some(read_objective(Path::new("-"))?),
            (None, given) => given.map(str::to_owned),
        };
        if let Some(path) = &self.contract {
            let contract = read_contract(path)?;
            prompt = prompt.or_else(|| Some(contract.request()));
            given.adopt(contract);
        }
        Ok(NewRequest { prompt: prompt.unwrap_or_default(), mode: Mode::Pursuit, given })
    }
}

pub fn read_objective(path: &Path) -> Result<String> {
    Ok(if path == "-" { requests::read_text(path, io::stdin()) } else { requests::read_text_file(path) }?)
}
