//! `jeden verify`

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::eprintln;
use clap::Args;
use jeden_home::Home;
use jeden_judging::{RerunMethod, Verification, VerifyOptions};

use crate::error::{CliError, Result};
use crate::flags::folder;
use crate::output::style::{BAD, DIM, GOOD, WARN, one_line, printable};
use crate::output::{self, Format};
use crate::{invocation, surroundings};

#[derive(Debug, Args)]
pub struct Verify {
    /// The receipt; its signature lies beside it, named like it plus .sig [default: the latest session's]
    receipt: Option<PathBuf>,
    /// Prove it again too; without a base commit, run its checks again
    #[arg(long)]
    rerun: bool,
    /// Accept only the keys in this file, in the format of ssh-keygen
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    /// The files that its hidden checks need
    #[arg(long, value_name = "DIR", value_parser = folder, requires = "rerun")]
    hidden_dir: Option<PathBuf>,
    /// The checkout [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
}

impl Verify {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let Self { receipt, rerun, allowed_signers, hidden_dir, cwd } = self;
        let (home, workspace) = (surroundings::home()?, surroundings::workspace(cwd.as_deref())?);
        let receipt = receipt.map_or_else(|| latest_receipt(&home, &workspace), Ok)?;
        let options = VerifyOptions { allowed_signers, rerun, hidden_dir };
        let verification =
            invocation::offline(|watcher| jeden_judging::verify(&home, &workspace, &receipt, &options, watcher))?;
        match format {
            Format::Json => output::print_json(&verification),
            Format::Text => output::print(&Report(&verification).to_string()),
        }?;
        Ok(if verification.holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn latest_receipt(home: &Home, workspace: &Path) -> Result<PathBuf> {
    let session = home.sessions().latest_judged(workspace)?;
    let (id, state, completion) = (session.id(), session.state(), session.work());
    let Some(receipt) = completion.receipt.clone() else {
        return Err(CliError::Usage(format!(
            "the latest session, {id}, is {} and has no receipt; finish its work, or name a receipt",
            completion.status
        )));
    };
    eprintln!("{DIM}receipt {}{DIM:#}", printable(&receipt.to_string_lossy()));
    if state.cwd != workspace && state.cwd.exists() {
        let there = output::shell_line(["jeden", "verify", "--cwd", &state.cwd.to_string_lossy()]);
        eprintln!("This checks your checkout. For the session's worktree: {}", printable(&there));
    }
    Ok(receipt)
}

struct Report<'a>(&'a Verification);

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Verification { fault, signer, principal, git_tree, assurance, requests, exceptions, reruns, .. } = self.0;
        match fault {
            None => writeln!(f, "{GOOD}The receipt holds for this tree.{GOOD:#}"),
            Some(fault) => writeln!(f, "{BAD}The receipt does not hold:{BAD:#} {}", printable(fault)),
        }?;
        match (signer, principal) {
            (Some(key), Some(name)) => writeln!(f, "  signed by  {} ({key})", printable(name))?,
            (Some(key), None) => {
                writeln!(f, "  signed by  {WARN}an unknown key{WARN:#} ({key}); see --allowed-signers")?
            }
            (None, _) => {}
        }
        git_tree.iter().try_for_each(|tree| writeln!(f, "  git tree   {}", printable(tree)))?;
        requests.iter().try_for_each(|prompt| writeln!(f, "  request    {}", one_line(prompt, 80)))?;
        match (self.0.grade, assurance) {
            (Some(grade), _) => writeln!(f, "  grade      {grade}: {}", grade.meaning())?,
            (None, Some(assurance)) => writeln!(f, "  assurance  {assurance}")?,
            (None, None) => {}
        }
        exceptions.iter().try_for_each(|exception| writeln!(f, "  exception  {}", printable(exception)))?;
        match &self.0.rerun {
            Some(RerunMethod::Proof { base }) => writeln!(f, "  rerun      every rule, against commit {base:.12}")?,
            Some(RerunMethod::Checks { because }) => {
                writeln!(f, "  rerun      the checks alone, because {}", printable(because))?
            }
            None => {}
        }
        reruns.iter().try_for_each(|rerun| {
            let ending = match rerun.passed {
                Some(true) => "passes",
                Some(false) => "fails",
                None => "was not run",
            };
            writeln!(f, "  rerun      {} {ending}", printable(&rerun.check))
        })
    }
}
