//! `jeden backlog run`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args};
use jeden_backlog::items::{self, Listed};
use jeden_backlog::{Backlog, Place, Temporal};
use jeden_contracts::terms::GivenTerms;
use jeden_contracts::tool::Grants;
use jeden_home::Home;
use jeden_launch::flags::TASK_QUEUE;

use super::night::NightFlags;
use super::text;
use crate::error::{CliError, Result};
use crate::flags::{self, ProofFlags};
use crate::output::{self, Format};
use crate::{signals, surroundings};

const EXIT_STATUSES: &str =
    "Exit status: 0 every item has landed, 1 failed, 2 wrong usage, 3 some are open, 130 interrupted";

#[derive(Debug, Args)]
#[command(after_help = EXIT_STATUSES)]
#[command(group(ArgGroup::new("source").required(true).multiple(true).args(["folder", "issues"])))]
pub struct Run {
    /// The items: contracts in YAML or JSON, and requests in Markdown
    #[arg(value_parser = flags::folder)]
    folder: Option<PathBuf>,
    /// Take the open GitHub issues that have this label as items
    #[arg(long, value_name = "LABEL", value_parser = NonEmptyStringValueParser::new())]
    issues: Option<String>,
    /// The branch that takes proved work; if there is none, it starts at HEAD
    #[arg(long, value_name = "BRANCH")]
    land: String,
    /// Open a pull request against that branch for each proved item, and land none
    #[arg(long)]
    pull_requests: bool,
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,

    /// Have workers do it, through this Temporal server and the remote origin
    #[arg(long, value_name = "HOST:PORT", help_heading = "Temporal")]
    temporal: Option<String>,
    /// The queue that those workers serve
    #[arg(long, value_name = "NAME", default_value = TASK_QUEUE, requires = "temporal", help_heading = "Temporal")]
    task_queue: String,
    /// Give an item to another worker when its own has been silent for this long
    #[arg(long, value_name = "DURATION", value_parser = flags::duration, default_value = "30s")]
    #[arg(requires = "temporal", help_heading = "Temporal")]
    heartbeat: Duration,

    #[command(flatten)]
    night: NightFlags,
    #[command(flatten)]
    proof: ProofFlags,
    /// Let the checks alone decide; every item must be a contract with a check for each criterion
    #[arg(long, help_heading = "Proof")]
    no_review: bool,
}

impl Run {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        self.night.run.reports.covering_errors(|| self.begin(format))
    }

    fn begin(&self, format: Format) -> Result<ExitCode> {
        let (home, workspace) = (surroundings::home()?, surroundings::workspace(self.cwd.as_deref())?);
        let listed = self.items(&home, &workspace)?;
        // Only a worker knows its grants.
        let grants = match self.temporal {
            Some(_) => Grants { command: true, ..Grants::default() },
            None => self.night.grants(&home, &workspace)?,
        };
        items::vet(&listed, &grants)?;
        if self.temporal.is_none() {
            self.night.vet(listed.iter().map(|it| it.item.request()), &home, &workspace)?;
        }
        let temporal = self.temporal.clone().map(|server| Temporal {
            server,
            task_queue: self.task_queue.clone(),
            heartbeat: self.heartbeat,
        });
        let place = Place {
            workspace,
            branch: self.land.clone(),
            pull_requests: self.pull_requests,
            temporal,
            withheld: items::withheld(&listed),
        };
        let (backlog, cancel) = (Backlog::open(&home, place)?, signals::cancel_on_signal()?);
        let busy =
            || CliError::Usage(format!("a backlog is already running for {}; see `jeden backlog status`", self.land));
        let hands = self.night.hands(&backlog, &cancel)?.ok_or_else(busy)?;
        let made_at = backlog.begin_night(listed, self.night.budget())?;
        text::announce(&backlog, made_at)?;
        self.night.see_through(&backlog, hands, cancel, format)
    }

    fn items(&self, home: &Home, workspace: &Path) -> Result<Vec<Listed>> {
        let shared = GivenTerms { no_review: self.no_review, ..self.proof.clone().into() };
        let (mut listed, mut warnings) =
            self.folder.as_ref().map(|folder| items::read_folder(folder, &shared)).transpose()?.unwrap_or_default();
        if let Some(label) = &self.issues {
            let issues = items::read_issues(home, workspace, label, &shared)?;
            warnings.extend(issues.is_empty().then(|| format!("no open issue has the label {label}")));
            listed.extend(issues);
        }
        output::view::warn(&warnings);
        Ok(listed)
    }
}
