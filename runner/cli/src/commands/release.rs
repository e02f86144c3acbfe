//! The hidden commands that `scripts/release` is built on.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{fs, io};

use clap::{Args, Command, Subcommand};
use clap_complete::Shell;
use jeden_attest::{SigningKey, digest_file};
use jeden_update::{Manifest, Version, host_triple};
use jiff::Timestamp;

use crate::error::{CliError, Result};
use crate::{output, surroundings};

#[derive(Debug, Subcommand)]
pub enum Release {
    /// Write shell completions and man pages into a folder
    Manuals { folder: PathBuf },
    /// Print the target triple that this binary updates from
    Triple,
    /// Print the signed manifest of an archive of this binary
    Manifest(Publication),
}

#[derive(Debug, Args)]
pub struct Publication {
    archive: PathBuf,
    #[arg(long)]
    channel: String,
    #[arg(long, value_parser = humantime::parse_duration)]
    valid_for: Duration,
    #[arg(long)]
    provenance: String,
    #[arg(long)]
    sbom: String,
}

impl Release {
    pub fn run(self, whole: fn() -> Command) -> Result<ExitCode> {
        match self {
            Self::Manuals { folder } => write_manuals(&folder, whole())?,
            Self::Triple => output::print(&(host_triple() + "\n"))?,
            Self::Manifest(publication) => publication.print()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_manuals(folder: &Path, whole: Command) -> io::Result<()> {
    for part in ["completions", "man"] {
        fs::create_dir_all(folder.join(part))?;
    }
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut whole.clone(), "jeden", folder.join("completions"))?;
    }
    clap_mangen::generate_to(whole, folder.join("man"))
}

impl Publication {
    fn print(self) -> Result<()> {
        let key = SigningKey::load(&surroundings::home()?.signing_key()).map_err(unusable)?;
        let now = Timestamp::now();
        let manifest = Manifest {
            artifact_url: self.archive.file_name().unwrap_or_default().display().to_string(),
            channel: self.channel,
            expires_at: now.checked_add(self.valid_for).map_err(unusable)?,
            key_id: key.signer().to_string(),
            minimum_version: Version::new(0, 0, 0),
            provenance_ref: self.provenance,
            published_at: now,
            sbom_ref: self.sbom,
            schema_version: Manifest::SCHEMA_VERSION,
            sha256: digest_file(&self.archive).map_err(unusable)?,
            size: fs::metadata(&self.archive)?.len(),
            target_triple: host_triple(),
            version: env!("CARGO_PKG_VERSION").parse().map_err(unusable)?,
        };
        Ok(output::print_json(&manifest.seal(&key).map_err(unusable)?)?)
    }
}

fn unusable(cause: impl ToString) -> CliError {
    CliError::Usage(cause.to_string())
}
