//! From an errand to the run that carries it out.

use std::path::Path;

use jeden_commands::slash::{Errand, ProofWishes};
use jeden_contracts::completion::{Mode, Usage};
use jeden_contracts::job::{Job, Limits, NewRequest, Operation, RunOptions};
use jeden_contracts::terms::GivenTerms;
use jeden_engine::{CancellationToken, Frontend, Purpose, Runner, Spending};
use jeden_home::validation::validate;
use jeden_home::{Home, OperationError, routing};
use jeden_judging::{Answer, Question};
use jeden_ledger::Session;

use crate::enclosures::{Enclosure, put_in_tray};
use crate::mentions;
use crate::outcome::Outcome;

type Result<T> = std::result::Result<T, OperationError>;

/// What a front end holds its turns to.
pub struct Setting<'a> {
    pub home: &'a Home,
    pub workspace: &'a Path,
    pub options: RunOptions,
    pub given: GivenTerms,
    /// The one that the turn will go on in, unless it gets a new one.
    pub session: Option<&'a Session>,
}

/// A turn whose settings have been read and found sound.
pub struct Turn {
    runner: Runner,
    work: Work,
    enclosures: Vec<Enclosure>,
}

enum Work {
    Pursuit(Operation),
    Ask(Box<NewRequest>),
    Compact { focus: String },
    Prove(Box<Question>),
}

/// Finds the faults that would refuse every turn, whatever its model. Gives the warnings that each would bring.
pub fn check_settings(home: &Home, workspace: &Path, options: RunOptions) -> Result<Vec<String>> {
    Ok(Runner::new(home, workspace, options, Purpose { asks_a_model: false, only_judges: false })?.warnings)
}

impl Turn {
    pub fn prepare(setting: Setting<'_>, errand: Errand) -> Result<Self> {
        let request = |prompt| Box::new(NewRequest { prompt, mode: Mode::Turn, given: setting.given.clone() });
        match errand {
            Errand::Request(prompt) => Self::of_operation(&setting, Operation::Request(request(prompt))),
            Errand::Plan(prompt) => Self::of_operation(&setting, Operation::Plan(request(prompt))),
            Errand::Continue => Self::of_operation(&setting, Operation::Continue),
            Errand::Ask(prompt) => {
                let given = GivenTerms { hidden_dir: setting.given.hidden_dir.clone(), ..GivenTerms::default() };
                let question = NewRequest { prompt, mode: Mode::Turn, given };
                validate(&question, &setting.options.grants)?;
                Self::aside(setting, Work::Ask(question.into()))
            }
            Errand::Compact { focus } => Self::aside(setting, Work::Compact { focus }),
            Errand::Prove(wishes) => Self::proof(setting, wishes),
        }
    }

    /// A request brings its own terms, so those of the setting play no part.
    pub fn of_operation(setting: &Setting<'_>, operation: Operation) -> Result<Self> {
        let job = Job { operation, options: setting.options.clone() };
        let runner = Runner::prepare(setting.home, setting.workspace, &job, setting.session)?;
        Ok(Self { runner, work: Work::Pursuit(job.operation), enclosures: Vec::new() })
    }

    fn aside(Setting { home, workspace, options, session, .. }: Setting<'_>, work: Work) -> Result<Self> {
        let (options, purpose) =
            (routing::in_session(options, session), Purpose { asks_a_model: true, only_judges: false });
        Ok(Self { runner: Runner::new(home, workspace, options, purpose)?, work, enclosures: Vec::new() })
    }

    fn proof(Setting { home, workspace, options, mut given, .. }: Setting<'_>, wishes: ProofWishes) -> Result<Self> {
        let RunOptions { confinement, limits, reports, .. } = options;
        let limits = Limits { timeout: limits.timeout, ..Limits::default() };
        let options = RunOptions { confinement, limits, reports, ..RunOptions::default() };
        let runner = Runner::new(home, workspace, options, Purpose { asks_a_model: false, only_judges: true })?;
        // Only a model could write an exam.
        (given.exam, given.keep_exam) = (None, false);
        given.checks.extend(wishes.checks);
        given.may_change.extend(wishes.may_change);
        let question = Question { base: wishes.base, given, ..Question::default() };
        Ok(Self { runner, work: Work::Prove(question.into()), enclosures: Vec::new() })
    }

    pub fn runner(&self) -> &Runner {
        &self.runner
    }

    /// A proof makes one of its own.
    pub fn needs_session(&self) -> bool {
        !matches!(self.work, Work::Prove(_))
    }

    /// Whether anybody will be there to take what the operator says meanwhile.
    pub fn has_executor(&self) -> bool {
        matches!(self.work, Work::Pursuit(Operation::Request(_) | Operation::Continue))
    }

    /// They go along if the turn is a request or a question.
    #[must_use]
    pub fn enclosing(mut self, files: impl IntoIterator<Item = Enclosure>) -> Self {
        self.enclosures.extend(files);
        self
    }

    /// With the files that its words name as `@path`.
    #[must_use]
    pub fn with_mentions(self) -> Self {
        let mentioned = self.request().map(|request| mentions::files_in(&request.prompt, self.runner.workspace()));
        self.enclosing(mentioned.into_iter().flatten().map(Enclosure::File))
    }

    fn request(&self) -> Option<&NewRequest> {
        match &self.work {
            Work::Pursuit(operation) => operation.request(),
            Work::Ask(question) => Some(question),
            Work::Compact { .. } | Work::Prove(_) => None,
        }
    }

    /// Blocks until it ends.
    pub fn run(
        &mut self,
        mut session: Option<&mut Session>,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        if let Some(session) = session.as_deref_mut() {
            self.fill_tray(session)?;
        }
        let spending = self.runner.spending.insert(Spending::begin()).clone();
        let stopped = |stop| Outcome::Stopped { stop: Box::new(stop), limit: spending.limit_reached() };
        let runner = &self.runner;
        Ok(match (&self.work, session) {
            (Work::Prove(question), _) => match jeden_judging::prove(runner, (**question).clone(), frontend, cancel)? {
                Answer::Judged(judged) => Outcome::Proved(judged.summary.into()),
                Answer::Unchanged { base } => {
                    return Err(OperationError::Usage(format!(
                        "nothing has changed since {base}; `/prove --base HEAD~1` judges the last commit"
                    )));
                }
            },
            (_, None) => return Err(OperationError::usage("that needs a session, and there is none yet")),
            (Work::Pursuit(operation), Some(session)) => {
                let summary = Box::new(runner.run(session, operation.clone(), frontend, cancel)?);
                match matches!(operation, Operation::Plan(_)) && summary.completion.is_only_planned() {
                    true => Outcome::Planned(summary),
                    false => Outcome::Worked { summary, limit: spending.limit_reached() },
                }
            }
            (Work::Ask(question), Some(session)) => {
                let (before, mut usage) = (session.projection().usage.clone(), Usage::default());
                let answered = runner.ask(session, question, frontend, cancel)?;
                usage.add_since(&session.projection().usage, &before);
                answered.map_or_else(stopped, |text| Outcome::Answered { session: session.id().into(), text, usage })
            }
            (Work::Compact { focus }, Some(session)) => {
                runner.compact(session, focus, frontend, cancel)?.map_or_else(stopped, Outcome::compacted)
            }
        })
    }

    fn fill_tray(&mut self, session: &mut Session) -> Result<()> {
        let enclosures = std::mem::take(&mut self.enclosures);
        let Some(request) = self.request().filter(|_| !enclosures.is_empty()) else { return Ok(()) };
        let mut home = self.runner.home().clone();
        home.withheld = home.masked_paths(session.work());
        home.withheld.extend(request.given.hidden_dir.clone());
        let warnings = put_in_tray(enclosures, &home, self.runner.workspace(), session)?;
        self.runner.warnings.extend(warnings);
        Ok(())
    }
}
