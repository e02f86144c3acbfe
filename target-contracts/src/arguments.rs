//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, Parser, Subcommand};

use crate::partition::Partition;

const EXIT_STATUSES: &str = "\
Exit status:
  0    every test that ran passed      100  a test failed or timed out
  1    the harness itself failed       101  the build failed
  2    wrong usage or settings         102  a signed binary changed during the run
  4    no test ran                     130  interrupted";

/// Builds, signs and runs a Cargo workspace's real binaries, and keeps the evidence.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXIT_STATUSES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunOptions,
    /// The workspace's Cargo.toml [default: found from the current folder]
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

impl Arguments {
    /// Like `parse`, but without clap's advice to put an unknown flag after `--`, where it would be a filter.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            if error.kind() == ErrorKind::UnknownArgument {
                let is_release = error.get(ContextKind::InvalidArg).is_some_and(|flag| flag.to_string() == "--release");
                error.remove(ContextKind::Suggested);
                if is_release {
                    error.insert(ContextKind::SuggestedArg, ContextValue::String("--profile release".into()));
                }
            }
            error.exit()
        })
    }
}

fn filter(text: &str) -> Result<String, &'static str> {
    if text.starts_with('-') {
        return Err("words after `--` are filters, and reach neither Cargo nor the tests; put flags before it");
    }
    Ok(text.to_owned())
}

#[derive(Subcommand)]
pub enum Command {
    /// Build, sign and test (the default)
    Run(RunOptions),
    /// Check that a run's evidence is as it was signed; exit 1 if not
    Verify {
        /// A run's folder, or its name under target/contract-runs
        #[arg(default_value = "latest")]
        run: PathBuf,
        /// Accept only a signer that this ssh-keygen allowed-signers file trusts
        #[arg(long, value_name = "FILE")]
        allowed_signers: Option<PathBuf>,
    },
    /// Show how two runs differ; exit 1 if a test that passed in the first did not in the second
    Compare {
        /// A run's folder, or its name under target/contract-runs
        before: PathBuf,
        #[arg(default_value = "latest")]
        after: PathBuf,
    },
    /// Delete old runs
    Prune {
        /// Spare this many of the newest runs
        #[arg(long, default_value = "5", value_name = "N")]
        keep: NonZeroUsize,
        /// Also spare runs younger than this, such as 30d
        #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
        older_than: Option<Duration>,
    },
    /// Write shell completions and man pages into a folder
    #[command(hide = true)]
    Manuals { folder: PathBuf },
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub selection: Selection,
    /// Tests to run at once [default: one for each core]
    #[arg(short, long, value_name = "N", help_heading = "Running")]
    pub jobs: Option<NonZeroUsize>,
    /// The time limit of each test, such as 90s [default: from the settings, else 5m]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, help_heading = "Running")]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub build: BuildOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Choosing tests")]
pub struct Selection {
    /// Run only tests whose `SUITE NAME` contains one of these
    #[arg(value_name = "FILTER", value_parser = filter)]
    pub filters: Vec<String>,
    /// Filters and --skip must equal a test's name
    #[arg(long)]
    pub exact: bool,
    /// Skip tests whose `SUITE NAME` contains this
    #[arg(long, value_name = "FILTER")]
    pub skip: Vec<String>,
    /// Skip an area that the settings name
    #[arg(long, value_name = "AREA")]
    pub skip_area: Vec<String>,
    /// Also run tests marked #[ignore]
    #[arg(long)]
    pub include_ignored: bool,
    /// Take the Kth of N equal shares of the tests, for a CI matrix
    #[arg(long, value_name = "K/N")]
    pub partition: Option<Partition>,
}

#[derive(Args)]
#[command(next_help_heading = "Building")]
pub struct BuildOptions {
    /// Test only this package [default: the whole workspace]
    #[arg(short, long = "package", value_name = "NAME")]
    pub packages: Vec<String>,
    /// Cargo features to turn on
    #[arg(short = 'F', long, value_name = "FEATURES")]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// The Cargo profile [default: from the settings, else test]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
}
