//! Flags that several commands share.

use std::path::{self, PathBuf};
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use jeden_contracts::chat::Effort;
use jeden_contracts::job::{Confinement, Job, Limits, Operation, RunOptions};
use jeden_contracts::rules::Requirement;
use jeden_contracts::terms::GivenTerms;
use jeden_contracts::tool::Grants;
use jeden_home::Home;
use jeden_ledger::Session;

use crate::error::{CliError, Result};
use crate::output::reports::Reports;
use crate::surroundings;

/// What holds for one invocation.
#[derive(Debug, Clone, Default, PartialEq, Args)]
pub struct RunFlags {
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

    // Before `reports`, whose parsing takes the values away.
    #[command(flatten)]
    report_words: ReportWords,
    #[command(flatten)]
    pub reports: Reports,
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

impl RunFlags {
    /// For a front end that runs many times, and so has no one ending to report.
    pub fn refuse_reports(&self) -> Result<()> {
        if self.reports == Reports::default() {
            return Ok(());
        }
        Err(CliError::Usage("a report describes one run; ask `jeden run` or `jeden pursue` for it".into()))
    }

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
            reports: self.reports.real_paths(),
            attended: false,
        }
    }

    pub fn job(&self, operation: Operation) -> Job {
        Job { operation, options: self.options() }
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
        words.extend_from_slice(&self.report_words.0);
        words
    }
}

/// The flags of [`Reports`] that were given, with paths that hold from any folder. It adds no flag of its own.
#[derive(Debug, Clone, Default, PartialEq)]
struct ReportWords(Vec<String>);

impl FromArgMatches for ReportWords {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let words = |flag: &clap::Arg| {
            let path = path::absolute(matches.get_raw(flag.get_id().as_str())?.next()?).ok()?;
            Some([format!("--{}", flag.get_long()?), path.display().to_string()])
        };
        Ok(Self(Reports::augment_args(Command::new("reports")).get_arguments().filter_map(words).flatten().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|words| *self = words)
    }
}

impl Args for ReportWords {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

/// What a new request is held to.
#[derive(Debug, Clone, Default, PartialEq, Args)]
#[command(next_help_heading = "Proof")]
pub struct ProofFlags {
    /// A shell command that must exit 0; jeden runs it itself
    #[arg(long, value_name = "CMD")]
    pub check: Vec<String>,
    /// A check whose command and output the executor never sees
    #[arg(long, value_name = "CMD")]
    pub hidden_check: Vec<String>,
    /// Files that only hidden checks see, laid over the workspace
    #[arg(long, value_name = "DIR", value_parser = folder)]
    pub hidden_dir: Option<PathBuf>,
    /// Tests or test settings that the work may change
    #[arg(long, value_name = "GLOB", value_parser = NonEmptyStringValueParser::new())]
    pub may_edit: Vec<String>,
    /// An earlier test that the work may change or remove
    #[arg(long, value_name = "TEST", value_parser = NonEmptyStringValueParser::new())]
    pub may_change: Vec<String>,
    /// More files that the checks must pass with unchanged
    #[arg(long, value_name = "GLOB", value_parser = NonEmptyStringValueParser::new())]
    pub protect: Vec<String>,
    /// A test that fails today and may keep failing
    #[arg(long, value_name = "TEST", value_parser = NonEmptyStringValueParser::new())]
    pub known_failing: Vec<String>,
    /// Have hidden tests written from the request before any work
    #[arg(long, conflicts_with = "no_exam")]
    pub exam: bool,
    /// Write no hidden tests, even if intake asks for them
    #[arg(long)]
    pub no_exam: bool,
    /// Have an exam written, and add it to the project's tests once it passes
    #[arg(long, conflicts_with = "no_exam")]
    pub keep_exam: bool,
    /// Accept no lower grade
    #[arg(long, value_name = "GRADE", value_parser = requirement())]
    pub require: Option<Requirement>,
}

impl From<ProofFlags> for GivenTerms {
    fn from(flags: ProofFlags) -> Self {
        Self {
            checks: flags.check,
            hidden_checks: flags.hidden_check,
            hidden_dir: flags.hidden_dir,
            may_edit: flags.may_edit,
            may_change: flags.may_change,
            protect: flags.protect,
            known_failing: flags.known_failing,
            exam: (flags.exam || flags.keep_exam || flags.no_exam).then_some(!flags.no_exam),
            keep_exam: flags.keep_exam,
            require: flags.require,
            ..Self::default()
        }
    }
}

/// Which session a command is about.
#[derive(Debug, Clone, Default, Args)]
pub struct SessionFlags {
    /// The session's id or its unique start [default: the workspace's latest]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// The workspace [default: the session's, else the current folder]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
}

impl SessionFlags {
    pub fn open(&self, home: &Home) -> Result<Session> {
        Ok(match &self.session {
            Some(id) => home.sessions().open(id)?,
            None => home.sessions().latest(&surroundings::workspace(self.cwd.as_deref())?)?,
        })
    }
}

pub fn folder(text: &str) -> Result<PathBuf, String> {
    let path = path::Path::new(text).canonicalize().map_err(|error| format!("{error}; name an existing folder"))?;
    if path.is_dir() { Ok(path) } else { Err("it is not a folder".into()) }
}

fn requirement() -> impl TypedValueParser<Value = Requirement> {
    PossibleValuesParser::new(["checked", "tested", "untested", "reviewed"]).map(|word| match word.as_str() {
        "checked" => Requirement::Checked,
        "tested" => Requirement::Tested,
        _ => Requirement::Reviewed,
    })
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let duration = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text)).ok();
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| "give a duration such as 45s, 90m or 2h".into())
}

fn host(text: &str) -> Result<String, String> {
    text.parse::<jeden_tools::HostRule>().map(|_| text.to_owned())
}

fn count(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("give a whole number, 1 or more")
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount.filter(|amount| amount.is_finite() && *amount > 0.0).ok_or("give an amount above zero, such as 2.50")
}
