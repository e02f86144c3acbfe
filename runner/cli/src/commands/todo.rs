//! `jeden todo`

use std::process::ExitCode;

use clap::{Args, Subcommand};
use jeden_contracts::CheckId;
use jeden_contracts::change::{Control, Target};
use jeden_contracts::completion::Summary;
use jeden_contracts::terms::Check;
use jeden_home::Home;
use jeden_home::operator::{self, Act, Amendment, Intervention};
use jeden_ledger::Session;

use crate::error::{CliError, Result};
use crate::flags::{RunFlags, SessionFlags};
use crate::invocation::Outlet;
use crate::output::Format;
use crate::output::redaction::RedactFlags;
use crate::output::summary::SummaryText;
use crate::sharing::ShareFlags;
use crate::{invocation, surroundings};

#[derive(Debug, Args)]
pub struct Todo {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Show requests, criteria, verdicts and what blocks them; this is the default
    List {
        #[command(flatten)]
        which: SessionFlags,
        #[command(flatten)]
        redact: RedactFlags,
    },
    /// Take up the open work again; grants, restrictions and limits must be given anew
    Continue {
        #[command(flatten)]
        which: SessionFlags,
        /// Print each event as a line of JSON, in place of the progress and the summary
        #[arg(long, conflicts_with = "json")]
        events: bool,
        #[command(flatten)]
        flags: RunFlags,
        #[command(flatten)]
        share: ShareFlags,
    },
    /// Hold a request or task; a running pursuit stops at its next step
    Pause(Steer),
    /// Lift a pause, so that `todo continue` may go on
    Resume(Steer),
    /// Give up a request or task for good
    Cancel(Steer),
    /// Supply what blocked work is waiting for
    Answer(Answer),
    /// Replace a wrong criterion or check, or allow an exception
    Amend(Amend),
}

#[derive(Debug, Args)]
struct Aim {
    #[command(flatten)]
    which: SessionFlags,
    /// Refuse unless the session is still at this revision
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
}

#[derive(Debug, Args)]
struct Steer {
    /// A request (r1) or a task (t1) [default: every request that it fits]
    id: Option<Target>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    aim: Aim,
}

#[derive(Debug, Args)]
#[command(allow_missing_positional = true)]
struct Answer {
    /// A request (r1) or a task (t1) [default: the latest unfinished request]
    id: Option<Target>,
    /// What the executor and the review are told
    text: String,
    #[command(flatten)]
    aim: Aim,
}

#[derive(Debug, Args)]
struct Amend {
    /// A request (r1), a task (t1) or a check (c1) [default: the latest unfinished request]
    #[arg(value_parser = subject)]
    id: Option<Subject>,
    /// Which criterion of the task, counting from 1
    #[arg(long, value_name = "N")]
    criterion: Option<usize>,
    /// The criterion's new text
    #[arg(long, requires = "criterion")]
    text: Option<String>,
    /// The new command of the check, or of the criterion
    #[arg(long, value_name = "CMD", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    check: Option<String>,
    /// Drop the check, or the criterion's check
    #[arg(long, conflicts_with = "check")]
    no_check: bool,
    /// Tests or test settings that the work may change
    #[arg(long, value_name = "GLOB")]
    may_edit: Vec<String>,
    /// An earlier test that the work may change or remove
    #[arg(long, value_name = "TEST", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    may_change: Vec<String>,
    /// A test that may keep failing
    #[arg(long, value_name = "TEST")]
    known_failing: Vec<String>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    aim: Aim,
}

#[derive(Debug, Clone, Copy)]
enum Subject {
    Work(Target),
    Check(CheckId),
}

fn subject(text: &str) -> Result<Subject, &'static str> {
    let subject = text.parse().map(Subject::Work).or_else(|_| text.parse().map(Subject::Check));
    subject.map_err(|_| "give an id such as r1, t1 or c1")
}

impl Todo {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let home = surroundings::home()?;
        let steer = |steer: Steer, action| {
            steer.aim.intervene(&home, steer.id, Act::Control { action, reason: steer.reason.unwrap_or_default() })
        };
        let action = self
            .action
            .unwrap_or_else(|| Action::List { which: SessionFlags::default(), redact: RedactFlags::default() });
        let redact = if let Action::List { redact, .. } = action { redact } else { RedactFlags::default() };
        let (session, summary) = match action {
            Action::Continue { which, events, flags, share } => {
                let outlet = Outlet::of(events, format);
                let go_on =
                    || invocation::carry_on(&home, which.open(&home)?, which.cwd.as_deref(), &flags, &share, outlet);
                return flags.reports.covering_errors(go_on);
            }
            Action::List { which, .. } => {
                let mut session = which.open(&home)?;
                let summary = jeden_changes::vouching::present_summary(&home, &mut session)?;
                (session, summary)
            }
            Action::Pause(what) => steer(what, Control::Pause)?,
            Action::Resume(what) => steer(what, Control::Resume)?,
            Action::Cancel(what) => steer(what, Control::Cancel)?,
            Action::Answer(Answer { id, text, aim }) => aim.intervene(&home, id, Act::Answer { text })?,
            Action::Amend(amend) => amend.run(&home)?,
        };
        let summary = redact.of(&home, &session).all(summary)?;
        // Broken settings must not keep an operator from seeing or stopping work.
        let settings = home.sources(&session.state().cwd).load().unwrap_or_default().settings;
        let mut shown = settings.communication.effective();
        shown.progress = true;
        SummaryText { summary: &summary, shown, flags: &RunFlags::default() }.print(format)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Aim {
    fn intervene(&self, home: &Home, target: Option<Target>, act: Act) -> Result<(Session, Summary)> {
        let mut session = home.writable(self.which.open(home)?)?;
        let summary = operator::intervene(&mut session, &Intervention { target, revision: self.revision, act })?;
        Ok((session, summary))
    }
}

impl Amend {
    fn run(self, home: &Home) -> Result<(Session, Summary)> {
        let check =
            (self.check.is_some() || self.no_check).then(|| self.check.map(|command| Check::Command { command }));
        let mut amendments = match (self.id, self.criterion, check) {
            (Some(Subject::Work(Target::Task(task))), Some(index), check) if check.is_some() || self.text.is_some() => {
                vec![Amendment::Criterion { task, index, text: self.text, check }]
            }
            (Some(Subject::Check(id)), None, Some(with)) => vec![Amendment::Check { id, with }],
            (_, None, None) => Vec::new(),
            _ => return Err(CliError::Usage(AMEND_FORMS.into())),
        };
        amendments.extend(self.may_edit.into_iter().map(Amendment::MayEdit));
        amendments.extend(self.may_change.into_iter().map(Amendment::MayChange));
        amendments.extend(self.known_failing.into_iter().map(Amendment::KnownFailing));
        if amendments.is_empty() {
            return Err(CliError::Usage(AMEND_FORMS.into()));
        }
        let target = match self.id {
            Some(Subject::Work(target)) => Some(target),
            _ => None,
        };
        self.aim.intervene(home, target, Act::Amend { amendments, reason: self.reason.unwrap_or_default() })
    }
}

const AMEND_FORMS: &str = "say what to amend, in one of these forms:
  jeden todo amend t1 --criterion 2 --text TEXT [--check CMD | --no-check]
  jeden todo amend c1 --check CMD | --no-check
  jeden todo amend --may-edit GLOB | --may-change TEST | --known-failing TEST";
