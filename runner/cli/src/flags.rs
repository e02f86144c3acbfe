//! Flags that several commands share.

use std::path::{self, PathBuf};

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use jeden_contracts::job::{Job, Operation, RunOptions};
use jeden_contracts::rules::Requirement;
use jeden_contracts::terms::GivenTerms;
use jeden_home::Home;
pub use jeden_launch::flags::{LimitFlags, WorkFlags, duration, folder};
use jeden_ledger::Session;

use crate::error::{CliError, Result};
use crate::output::reports::Reports;
use crate::surroundings;

// What holds for one invocation.
#[derive(Debug, Clone, Default, PartialEq, Args)]
pub struct RunFlags {
    #[command(flatten)]
    pub work: WorkFlags,
    // Before `reports`, whose parsing takes the values away.
    #[command(flatten)]
    report_words: ReportWords,
    #[command(flatten)]
    pub reports: Reports,
}

/// For the help of a command that refuses them.
pub fn hide_report_flag(flag: clap::Arg) -> clap::Arg {
    let is_one = Reports::augment_args(Command::new("reports")).get_arguments().any(|it| it.get_id() == flag.get_id());
    if is_one { flag.hide(true) } else { flag }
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
        RunOptions { reports: self.reports.real_paths(), ..self.work.options() }
    }

    pub fn job(&self, operation: Operation) -> Job {
        Job { operation, options: self.options() }
    }

    /// These flags as words, for a later invocation: it remembers none of them.
    pub fn to_repeat(&self) -> Vec<String> {
        [self.work.to_repeat(), self.report_words.0.clone()].concat()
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

// What a new request is held to.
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

// Which session a command is about.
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
            Some(id) => home.sessions().follow(home.sessions().open(id)?)?,
            None => home.sessions().latest(&surroundings::workspace(self.cwd.as_deref())?)?,
        })
    }
}

fn requirement() -> impl TypedValueParser<Value = Requirement> {
    PossibleValuesParser::new(["checked", "tested", "untested", "reviewed"]).map(|word| match word.as_str() {
        "checked" => Requirement::Checked,
        "tested" => Requirement::Tested,
        _ => Requirement::Reviewed,
    })
}
