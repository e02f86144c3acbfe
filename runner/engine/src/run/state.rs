//! The one owner of all that changes during an invocation. A stage borrows it for as long as the stage lasts.

use std::collections::BTreeSet;

use jeden_changes::Recorder;
use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::change::Change;
use jeden_contracts::completion::Status;
use jeden_contracts::terms::GivenTerms;
use jeden_home::{OperationError, secrets};
use jeden_ledger::Session;
use jeden_secrets::DotenvWatch;
use jeden_tools::HostResult;
use jeden_verifier::controller::has_runnable_work;
use jeden_verifier::work::WorkState;
use jeden_workspace::{Level, Snapshot};

use super::budget::Budget;
use super::halt::{During, Flow, Halt, Stop};
use super::journal::Journal;
use super::kit::Kit;

/// The most that hooks may say at once.
pub const HOOK_BYTES: usize = 16 * 1024;

/// Pursues a task in a child session.
pub type Delegate = fn(&mut Run<'_>, &str) -> HostResult<String>;

pub struct Run<'a> {
    pub kit: &'a Kit<'a>,
    pub(crate) journal: Journal<'a>,
    pub(crate) budget: Budget,
    pub(crate) recorder: Recorder,
    pub(crate) inbox: Inbox,
    pub(crate) env_files: Option<DotenvWatch>,
    pub(crate) parent: Option<Parent<'a>>,
    pub(crate) delegate: Delegate,
    /// It works on no request, and leaves retained work as it is.
    pub(crate) is_aside: bool,
}

/// What tools and hooks have left for a later step.
#[derive(Default)]
pub struct Inbox {
    /// The flags for lack of which calls were refused.
    pub missing_grants: BTreeSet<String>,
    /// The executor's own to-do list.
    pub notes: Vec<String>,
    /// For the operator.
    pub questions: Vec<String>,
    /// For the executor.
    pub hook_context: Vec<String>,
    /// All that the operator has said to the executor during this invocation.
    pub interjections: Vec<String>,
    pub warnings_given: BTreeSet<String>,
}

/// The run that delegated to this one.
pub struct Parent<'a> {
    pub depth: usize,
    /// False once the operator has paused or cancelled its work.
    pub is_waiting: &'a mut (dyn FnMut() -> bool + Send),
}

impl<'a> Run<'a> {
    pub(crate) fn new(kit: &'a Kit<'a>, session: &'a mut Session, delegate: Delegate) -> Self {
        let (runner, tools) = (kit.runner, kit.tools.clone());
        Self {
            kit,
            journal: Journal::new(session, kit),
            budget: Budget::new(runner.options().limits, runner.spending.clone()),
            recorder: Recorder::new(kit.tracker.clone(), move || tools.has_background_processes()),
            inbox: Inbox::default(),
            env_files: secrets::watch_env_files(&runner.settings().secrets, runner.workspace(), &kit.redactor),
            parent: None,
            delegate,
            is_aside: false,
        }
    }

    pub fn state(&self) -> &WorkState {
        self.journal.session.work()
    }

    /// Does something that may write the workspace. Only what changes meanwhile counts as the session's work.
    pub fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Flow<T> {
        self.step_writing(work, |_| Vec::new())
    }

    /// The same for work whose result says which files it wrote.
    pub(crate) fn step_writing<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> T,
        written: fn(&T) -> Vec<String>,
    ) -> Flow<T> {
        let activity =
            if self.journal.session.projection().is_at_work() { Activity::Execution } else { Activity::Baseline };
        let step = recording(self.recorder.begin_step(self.journal.session), activity)?;
        let value = work(self);
        recording(self.recorder.end_step(self.journal.session, step, written(&value)), activity)?;
        Ok(value)
    }

    pub(crate) fn begin(&mut self) -> Flow<()> {
        self.journal.decide(|state| if has_runnable_work(state) { Ok(Change::Started) } else { Err(Halt::Settled) })?
    }

    pub(crate) fn begin_period(&mut self) -> Flow<()> {
        recording(self.recorder.begin_period(self.journal.session), Activity::Baseline)
    }

    /// Passed before anything that costs time or money. This is where an operator's pause takes effect.
    pub(crate) fn gate(&mut self, activity: impl Into<Activity>) -> Flow<()> {
        let activity = activity.into();
        self.journal.session.refresh()?;
        if !self.is_aside && (self.state().status != Status::Running || !has_runnable_work(self.state())) {
            self.begin()?;
        }
        self.obey_hooks()?;
        if !self.is_awaited() {
            return Err(Halt::stop(Status::Paused, activity, "the operator stopped the work that this is a part of"));
        }
        if self.kit.cancel.is_cancelled() {
            return Err(Halt::Cancelled(activity));
        }
        if self.inbox.questions.is_empty() {
            return Ok(());
        }
        let message = format!("the executor asks: {}", std::mem::take(&mut self.inbox.questions).join("\n"));
        Err(Halt::awaiting_answer(Blocker::new(Activity::AskUser, message)))
    }

    /// Stops the work if a hook has answered `"continue": false`.
    pub(crate) fn obey_hooks(&self) -> Flow<()> {
        let halt = |reason| Halt::stop(Status::Blocked, Activity::Hook, self.kit.clip(reason, HOOK_BYTES));
        self.kit.tools.halted_by_hook().map(halt).map_or(Ok(()), Err)
    }

    /// False once the operator has paused or cancelled the work, or the work that it is a part of.
    pub(crate) fn is_wanted(&mut self) -> bool {
        self.journal.session.refresh().is_ok() && has_runnable_work(self.state()) && self.is_awaited()
    }

    fn is_awaited(&mut self) -> bool {
        self.parent.as_mut().is_none_or(|parent| (parent.is_waiting)())
    }

    /// Without a sandbox a command can reach the record. This notices afterwards if one did.
    pub(crate) fn audit(&mut self) -> Result<Option<Stop>, jeden_ledger::LedgerError> {
        if self.kit.sandbox.level() > Level::None {
            return Ok(None);
        }
        let Some(sign) = self.journal.tampering()? else { return Ok(None) };
        let message = format!(
            "the session's record was changed during the run ({sign}), and without a sandbox a command may have done \
             it. Read `jeden todo list`; go on only if the change was yours"
        );
        let stop = Stop::blocked(Blocker::new(Activity::Record, message));
        // Stored even if the record now claims that the work is done.
        self.journal.change(|_| Change::Stopped { status: stop.status, blocker: stop.blocker.clone() })?;
        Ok(Some(stop))
    }

    /// What is to be recorded of a halt. `None` if the ledger has it already.
    pub(crate) fn stop_for(&self, halt: Halt) -> Result<Option<Stop>, OperationError> {
        let (status, blocker) = match halt {
            Halt::Settled => return Ok(None),
            Halt::Error(error) => return Err(error),
            Halt::Stop(stop) => return Ok(Some(stop)),
            Halt::Limit(activity, reached) => (Status::Paused, self.at_limit(activity, &reached)),
            Halt::Failed(activity, error) if !self.kit.cancel.is_cancelled() => {
                (Status::Failed, Blocker::new(activity, error))
            }
            Halt::Failed(activity, _) | Halt::Cancelled(activity) => match self.kit.interrupt.is_cancelled() {
                true => (Status::Interrupted, Blocker::new(activity, format!("interrupted during {activity}"))),
                false => (Status::Paused, self.at_limit(activity, &self.budget.time_is_up())),
            },
        };
        Ok(Some(Stop { status, blocker }))
    }

    fn at_limit(&self, activity: Activity, reached: &str) -> Blocker {
        self.budget.note_limit();
        match self.state().blocker.clone().filter(|_| !self.is_aside) {
            Some(last) => Blocker { message: format!("{reached}. Last cause: {}", last.message), ..last },
            None => Blocker::new(activity, reached),
        }
    }

    /// The workspace as it is now. The secrets of its `.env` files are known from here on.
    pub(crate) fn snapshot(&mut self, activity: impl Into<Activity>) -> Flow<Snapshot> {
        let tree = self.kit.tracker.snapshot().during(activity)?;
        if let Some(files) = &mut self.env_files {
            files.notice(tree.entries().iter().map(|entry| &entry.path));
        }
        Ok(tree)
    }

    pub(crate) fn may_run_commands(&self) -> bool {
        let has_checks =
            |given: &GivenTerms| !given.checks.is_empty() || !given.hidden_checks.is_empty() || given.tasks.is_some();
        let options = self.kit.runner.options();
        options.grants.command
            || options.executor.is_some()
            || self.state().open_requests().any(|it| has_checks(&it.given))
    }

    pub(crate) fn warn_once(&mut self, warning: &str) {
        if self.inbox.warnings_given.insert(warning.to_owned()) {
            self.kit.reporter.warn(warning);
        }
    }
}

/// A ledger that cannot be written ends the run with an error. A workspace that cannot be read fails the activity.
fn recording<T>(outcome: Result<T, OperationError>, activity: Activity) -> Flow<T> {
    match outcome {
        Err(OperationError::Ledger(error)) => Err(error.into()),
        outcome => outcome.during(activity),
    }
}
