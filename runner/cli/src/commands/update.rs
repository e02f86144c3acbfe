//! `jeden update`

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_attest::AllowedSigners;
use jeden_update::{Outcome, Version, host_triple};
use serde::Serialize;

use crate::error::{CliError, Result};
use crate::output::{self, Format};
use crate::surroundings;

#[derive(Debug, Args)]
pub struct Update {
    /// The signed release manifest: a file or an HTTPS address [default: JEDEN_UPDATE_MANIFEST]
    #[arg(long, value_name = "LOCATION")]
    manifest: Option<String>,
    /// The keys to trust, each under the channels it may sign [default: ~/.jeden/update_signers]
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    /// The channel to follow [default: JEDEN_UPDATE_CHANNEL, else stable]
    #[arg(long, value_parser = ["stable", "canary"])]
    channel: Option<String>,
    /// Only say whether a newer release is offered
    #[arg(long)]
    check: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    status: &'a str,
    previous: &'a Version,
    offered: &'a Version,
}

impl Update {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let Outcome { previous, offered, installed } = self.plan()?.run().map_err(|error| match error {
            jeden_update::Error::Location(_) => CliError::Usage(error.to_string()),
            _ => CliError::Failed(error.to_string()),
        })?;
        let (status, text) = if installed {
            ("updated", format!("Updated jeden from {previous} to {offered}.\n"))
        } else if offered > previous {
            ("available", format!("jeden {offered} is available; {previous} is installed.\n"))
        } else {
            ("current", format!("jeden {previous} is up to date; the manifest offers {offered}.\n"))
        };
        match format {
            Format::Json => output::print_json(&Report { status, previous: &previous, offered: &offered })?,
            Format::Text => output::print(&text)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    /// No file of a workspace has a say in any of this.
    fn plan(self) -> Result<jeden_update::Update> {
        let home = surroundings::home()?;
        let variable =
            |name| home.environment().get(&format!("JEDEN_UPDATE_{name}")).filter(|text| !text.is_empty()).cloned();
        let unnamed = || CliError::Usage("name the release manifest with --manifest or JEDEN_UPDATE_MANIFEST".into());
        let manifest = self.manifest.or_else(|| variable("MANIFEST")).ok_or_else(unnamed)?;
        let signers =
            AllowedSigners::load(&self.allowed_signers.unwrap_or_else(|| home.folder().join("update_signers")));
        let advice = "Put the publisher's key there, on a line such as `stable ssh-ed25519 AAAA…`.";
        Ok(jeden_update::Update {
            manifest,
            signers: signers.map_err(|cause| CliError::Usage(format!("{cause}\n{advice}")))?,
            channel: self.channel.or_else(|| variable("CHANNEL")).unwrap_or_else(|| "stable".to_owned()),
            target_triple: variable("TARGET_TRIPLE").unwrap_or_else(host_triple),
            target: variable("TARGET").map_or_else(env::current_exe, |path| Ok(path.into()))?,
            check_only: self.check,
        })
    }
}
