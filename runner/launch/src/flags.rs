//! The flags that say how work may be done: grants, limits and models.

use std::path::{self, PathBuf};
use std::time::Duration;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use jeden_contracts::chat::Effort;
use jeden_contracts::job::{Confinement, Limits, RunOptions};
use jeden_contracts::tool::Grants;

/// The Temporal task queue that backlogs and workers meet at, unless they name another.
pub const TASK_QUEUE: &str = "jeden";

// What holds for one invocation.
#[derive(Debug, Clone, Default, PartialEq, Args)]
pub struct WorkFlags {
    /// Let the model change files in the workspace
    #[arg(long, help_heading = "Grants")]
    pub allow_write: bool,
    /// Let the model run commands, and propose checks that do
    #[arg(long, help_heading = "Grants")]
    pub allow_command: bool,
    /// Let the fetch and SSH tools reach this host
    #[arg(long, value_name = "HOST[:PORT]", value_parser = host, help_heading = "Grants")]
    pub allow_host: Vec<String>,
    /// Let commands write this folder too
    #[arg(long, value_name = "DIR", value_parser = folder, help_heading = "Grants")]
    pub writable: Vec<PathBuf>,
    /// Keep commands and checks off the network
    #[arg(long, help_heading = "Grants")]
    pub no_network: bool,
    /// Refuse to start on a machine that offers no sandbox
    #[arg(long, help_heading = "Grants")]
    pub require_sandbox: bool,
    /// Let another agent do the work: a shell line that reads the brief on its input
    #[arg(long, value_name = "CMD", value_parser = NonEmptyStringValueParser::new(), help_heading = "Grants")]
    pub executor: Option<String>,

    #[command(flatten)]
    pub limits: LimitFlags,
    /// Wait up to this long for a quota or a rate limit to lift, instead of failing
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Limits")]
    pub wait_for_quota: Option<Duration>,

    /// The model to use, instead of JEDEN_MODEL
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    pub model: Option<String>,
    /// Another model for the review
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    pub review_model: Option<String>,
    /// How much the model reasons: none, minimal, low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL", help_heading = "Model")]
    pub effort: Option<Effort>,
    /// The output budget of one execution step
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Model")]
    pub max_tokens: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Args)]
pub struct LimitFlags {
    /// Pause after this many execution model calls
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Limits")]
    pub max_steps: Option<u64>,
    /// Pause after this many final answers
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Limits")]
    pub max_rounds: Option<u64>,
    /// Pause before spending more than this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Limits")]
    pub max_cost: Option<f64>,
    /// Pause after this long, such as 90m or 2h
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Limits")]
    pub timeout: Option<Duration>,
}

impl From<LimitFlags> for Limits {
    fn from(LimitFlags { max_steps, max_rounds, max_cost, timeout }: LimitFlags) -> Self {
        Self { max_steps, max_rounds, max_cost, timeout }
    }
}

impl WorkFlags {
    pub fn options(&self) -> RunOptions {
        RunOptions {
            grants: Grants { write: self.allow_write, command: self.allow_command, hosts: self.allow_host.clone() },
            limits: self.limits.into(),
            confinement: Confinement {
                writable: self.writable.clone(),
                no_network: self.no_network,
                required: self.require_sandbox,
            },
            model: self.model.clone(),
            review_model: self.review_model.clone(),
            effort: self.effort,
            max_output_tokens: self.max_tokens,
            executor: self.executor.clone(),
            wait_for_quota: self.wait_for_quota,
            reports: Vec::new(),
            attended: false,
        }
    }

    /// These flags as words, for a later invocation: it remembers none of them.
    pub fn to_repeat(&self) -> Vec<String> {
        let switches = [
            ("--allow-write", self.allow_write),
            ("--allow-command", self.allow_command),
            ("--no-network", self.no_network),
            ("--require-sandbox", self.require_sandbox),
        ];
        let mut words: Vec<String> = switches.iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_string()).collect();
        words.extend(self.allow_host.iter().flat_map(|host| ["--allow-host".to_owned(), host.clone()]));
        let span = |duration| humantime::format_duration(duration).to_string().replace(' ', "");
        let values = [
            ("--model", self.model.clone()),
            ("--review-model", self.review_model.clone()),
            ("--effort", self.effort.map(|level| level.as_str().to_owned())),
            ("--max-tokens", self.max_tokens.map(|tokens| tokens.to_string())),
            ("--executor", self.executor.clone()),
            ("--max-steps", self.limits.max_steps.map(|steps| steps.to_string())),
            ("--max-rounds", self.limits.max_rounds.map(|rounds| rounds.to_string())),
            ("--max-cost", self.limits.max_cost.map(|dollars| dollars.to_string())),
            ("--timeout", self.limits.timeout.map(span)),
            ("--wait-for-quota", self.wait_for_quota.map(span)),
        ];
        let folders = self.writable.iter().map(|folder| ("--writable", Some(folder.display().to_string())));
        for (flag, value) in values.into_iter().chain(folders) {
            words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        words
    }
}

pub fn folder(text: &str) -> Result<PathBuf, String> {
    let path = path::Path::new(text).canonicalize().map_err(|error| format!("{error}; name an existing folder"))?;
    if path.is_dir() { Ok(path) } else { Err("it is not a folder".into()) }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let duration = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text)).ok();
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| "give a duration such as 45s, 90m or 2h".into())
}

fn host(text: &str) -> Result<String, String> {
    text.parse::<jeden_tools::HostRule>().map(|_| text.to_owned())
}

pub fn jobs(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|count| (1..=256).contains(count)).ok_or("give a whole number from 1 to 256")
}

fn count(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("give a whole number, 1 or more")
}

pub fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount.filter(|amount| amount.is_finite() && *amount > 0.0).ok_or("give an amount above zero, such as 2.50")
}
