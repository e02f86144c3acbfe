//! One invocation: what its stages share, and the loop that drives them.

mod budget;
mod delegation;
mod halt;
mod handover;
mod hooks;
mod host;
mod kept_exam;
mod proving;
mod question;
mod receipt;
mod record;
pub mod secrets;
mod stint;
mod watch;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use jeden_contracts::change::Change;
use jeden_contracts::completion::{Blocker, Status, Summary};
use jeden_contracts::terms::Orders;
use jeden_ledger::Session;
use jeden_proof::Prover;
use jeden_secrets::{DotenvWatch, Redactor};
use jeden_tools::{Registry, Setup};
use jeden_verifier::controller::{has_runnable_work, unreachable_assurance};
use jeden_workspace::jail::Jail;
use jeden_workspace::{Handover, Policy, Sandbox, TemporaryFolder, Tracker};
use tokio_util::sync::CancellationToken;

use self::budget::Budget;
pub use self::budget::Spending;
use self::delegation::Parent;
pub use self::halt::{During, Flow, Halt};

use crate::stages::execution::Executor;
use crate::stages::outside::Outsider;
use crate::stages::{planning, surroundings, verification};
use crate::tidy::Chore;
use crate::{EngineError, Frontend, NewRequest, Operation, Runner, confinement, grace, isolation, vouching};

pub struct Run<'a> {
    pub runner: &'a Runner,
    pub frontend: &'a dyn Frontend,
    /// Ends whatever is under way: on an interrupt, and when the time is up.
    pub cancel: CancellationToken,
    pub budget: Budget,
    pub tracker: Arc<Tracker>,
    pub sandbox: Arc<Sandbox>,
    pub prover: Prover,
    pub tools: Registry,
    pub redactor: Redactor,
    /// Where the exam's author may not read the workspace itself.
    exam_tools: Option<Registry>,
    logs: Vec<PathBuf>,
    env_files: Option<Mutex<DotenvWatch>>,
    interrupt: &'a CancellationToken,
    session: Mutex<&'a mut Session>,
    missing_grants: Mutex<BTreeSet<String>>,
    notes: Mutex<Vec<String>>,
    /// What waits to be put to the operator, and to the executor.
    questions: Mutex<Vec<String>>,
    hook_context: Mutex<Vec<String>>,
    /// The last final answer's files as git would store them, under isolation.
    handover: Mutex<Option<Arc<Handover>>>,
    parent: Option<Parent<'a>>,
    warned: Mutex<BTreeSet<String>>,
    git_state: OnceLock<String>,
    watch: watch::Watch,
    trail: stint::Trail,
    /// If this process is killed, the next one finds the session by this.
    _chore: Option<TemporaryFolder>,
}

impl<'a> Run<'a> {
    pub fn new(
        runner: &'a Runner,
        session: &'a mut Session,
        operation: &Operation,
        frontend: &'a dyn Frontend,
        interrupt: &'a CancellationToken,
    ) -> Result<Self, EngineError> {
        Self::under(None, runner, session, operation, frontend, interrupt)
    }

    fn under(
        parent: Option<Parent<'a>>,
        runner: &'a Runner,
        session: &'a mut Session,
        operation: &Operation,
        frontend: &'a dyn Frontend,
        interrupt: &'a CancellationToken,
    ) -> Result<Self, EngineError> {
        let mut masked = match &parent {
            Some(parent) => parent.tools.masked().to_vec(),
            None => runner.engine.masked_paths(session.completion()),
        };
        masked.extend(operation.request().and_then(|request| request.orders.hidden_dir.clone()));

        let tracker = Tracker::open(&runner.workspace, session.store_path()).map_err(EngineError::machine)?;
        let logs = match &parent {
            Some(parent) => parent.logs.clone(),
            None => runner.options.logs.map_or_else(Vec::new, |find| find()),
        };
        let cancel = interrupt.child_token();
        let tracker = Arc::new(tracker.excluding(masked.iter().chain(&logs)).cancelled_by(grace::is_over(&cancel)));
        let origin = match &parent {
            Some(parent) => parent.origin.clone(),
            None => session.state().isolation.as_ref().and_then(|own| isolation::origin(own, &runner.workspace)),
        };
        let sandbox = Arc::new(Sandbox::new(Policy { origin, ..runner.sandbox_policy(masked.clone()) }));
        let known = || secrets::known(&runner.settings.secrets, runner.engine.environment());
        let redactor = parent.as_ref().map_or_else(known, |parent| parent.redactor.clone());
        let env_files = secrets::watch_env_files(&runner.settings.secrets, &runner.workspace, &redactor);
        let (tools, budget) = match &parent {
            Some(parent) => (parent.tools.clone(), parent.budget.share()),
            None => {
                let jail = Jail::new(&runner.workspace, &masked).map_err(EngineError::machine)?;
                let for_tools = if runner.options.only_proves { proving::read_only(&sandbox) } else { sandbox.clone() };
                let setup = Setup::new(jail, for_tools, redactor.clone());
                let shared = runner.options.attempt.as_ref().map(|attempt| attempt.spending.clone());
                (runner.tools(setup, session, interrupt)?, Budget::new(runner.options.limits, shared))
            }
        };
        Ok(Self {
            runner,
            frontend,
            cancel,
            sandbox: sandbox.clone(),
            budget,
            watch: watch::Watch::new(session),
            trail: stint::Trail::new(parent.as_ref().map(|parent| parent.invocation.clone())),
            _chore: runner.engine.note(&Chore::Session { folder: session.path().to_owned() }).ok(),
            prover: Prover::new(tracker.clone(), sandbox.clone(), &session.path().join("views"))
                .against_commits(runner.options.only_proves),
            tracker,
            tools,
            redactor,
            exam_tools: None,
            logs,
            env_files: env_files.map(Mutex::new),
            interrupt,
            session: Mutex::new(session),
            missing_grants: Mutex::default(),
            notes: Mutex::default(),
            questions: Mutex::default(),
            hook_context: Mutex::default(),
            handover: Mutex::default(),
            parent,
            warned: Mutex::default(),
            git_state: OnceLock::new(),
        })
    }

    pub fn perform(self, operation: Operation) -> Result<Summary, EngineError> {
        self.runner.warnings.iter().for_each(|warning| self.warn(warning));
        let only_plan = matches!(operation, Operation::Plan(_));
        match operation {
            Operation::Request(request) | Operation::Plan(request) => {
                self.budget.watching_the_clock(&self.cancel, || self.add(*request))?;
            }
            Operation::Continue if self.read(|state| state.requests.is_empty()) => {
                return Err(EngineError::Usage("this session has no request to continue; give it one".into()));
            }
            Operation::Continue => {}
        }
        let had_verdict = self.read(|state| state.complete);
        match self.budget.watching_the_clock(&self.cancel, || self.conclude(self.work(only_plan))) {
            Ok(()) | Err(Halt::Settled) => {}
            Err(Halt::Stop { status, blocker }) => self.stop(status, blocker)?,
            Err(Halt::Error(error)) => {
                // If the ledger is what failed, this fails too, and the first error says more.
                let _ = self.stop(Status::Failed, Blocker::new("session", &error));
                return Err(error);
            }
        }
        let mut summary = self.summary();
        // An earlier verdict may be out of date, and isolated work is about to be committed under this one.
        if had_verdict || summary.isolation.is_some() {
            let changed = vouching::changed_since_verdict(&summary.completion, &self.tracker)?;
            if !changed.is_empty() {
                vouching::withhold_verdict(&mut summary.completion, changed);
            }
        }
        self.commit(&summary)?;
        Ok(summary)
    }

    fn add(&self, NewRequest { prompt, mode, mut orders }: NewRequest) -> Result<(), EngineError> {
        if let Some(folder) = &orders.hidden_dir {
            orders.hidden_files = Some(self.tracker.import(folder).map_err(EngineError::machine)?.id());
        }
        let prompt = self.naming_attachments(prompt);
        Ok(self.change(Change::Requested { prompt, workspace: self.runner.workspace.clone(), mode, orders })?)
    }

    fn work(&self, only_plan: bool) -> Flow<()> {
        let ending = thread::scope(|scope| {
            // Finding the sandbox's level takes a few milliseconds, which the first model call need not wait for.
            if self.may_run_commands() {
                scope.spawn(|| confinement::warning(&self.sandbox).map(|warning| self.warn(warning)));
            }
            // So does git, whose word only the executor needs.
            if !only_plan && !self.runner.options.only_proves && self.runner.options.executor.is_none() {
                scope.spawn(|| self.git_state());
            }
            self.drive(only_plan)
        });
        self.tools.stop_background_processes();
        if ending.is_ok() {
            self.keep_exams();
        }
        self.end_stint();
        ending
    }

    /// In words for a model. Git is asked once.
    pub fn git_state(&self) -> &str {
        self.git_state.get_or_init(|| surroundings::ask_git(self))
    }

    pub fn may_run_commands(&self) -> bool {
        let has_checks =
            |orders: &Orders| !orders.checks.is_empty() || !orders.hidden_checks.is_empty() || orders.tasks.is_some();
        let options = &self.runner.options;
        options.grants.command
            || options.executor.is_some()
            || self.read(|state| state.open_requests().any(|request| has_checks(&request.orders)))
    }

    fn drive(&self, only_plan: bool) -> Flow<()> {
        self.begin()?;
        if self.runner.options.only_proves {
            return self.prove_the_change();
        }
        self.begin_stint()?;
        if let Some(executor) = &self.runner.options.executor {
            confinement::make_room_for(executor, &self.sandbox).inspect(|warning| self.warn(warning));
        }
        self.open_with_hooks()?;
        planning::plan_open_requests(self)?;
        if let Some(blocker) = self.read(unreachable_assurance) {
            return Err(Halt::Stop { status: Status::Blocked, blocker });
        }
        if only_plan {
            return Err(Halt::stop(
                Status::Paused,
                Blocker::PLAN,
                "the contract is frozen, and the work has not begun",
            ));
        }
        if let Some(executor) = &self.runner.options.executor {
            return Outsider::new(self, executor).drive();
        }
        let mut executor = Executor::resume(self)?;
        let mut rounds = verification::Rounds::default();
        loop {
            let claim = executor.work()?;
            match rounds.verify(self, &claim)? {
                Some(feedback) => executor.send_back(&feedback)?,
                None => return Ok(()),
            }
        }
    }

    fn begin(&self) -> Flow<()> {
        self.decide(|state| if has_runnable_work(state) { Ok(Change::Started) } else { Err(Halt::Settled) })?
    }

    /// Passed before anything that costs time or money. This is where an operator's pause takes effect.
    pub fn gate(&self, operation: &str) -> Flow<()> {
        self.session().refresh()?;
        if !self.read(|state| state.status == Status::Running && has_runnable_work(state)) {
            self.begin()?;
        }
        self.obey_hooks()?;
        if self.parent.as_ref().is_some_and(|parent| !(parent.is_waiting)()) {
            return Err(Halt::stop(Status::Paused, operation, "the operator stopped the work that this is a part of"));
        }
        if self.cancel.is_cancelled() { Err(self.cancellation(operation)) } else { self.await_answers() }
    }

    /// Why the token is cancelled.
    pub fn cancellation(&self, operation: &str) -> Halt {
        match self.interrupt.is_cancelled() {
            true => Halt::stop(Status::Interrupted, operation, format!("interrupted during {operation}")),
            false => self.limit(operation, &self.budget.time_is_up()),
        }
    }

    /// A pause that keeps the last real cause in sight.
    pub fn limit(&self, operation: &str, reached: &str) -> Halt {
        let blocker = match self.read(|state| state.blocker.clone()) {
            Some(cause) => Blocker { message: format!("{reached}. Last cause: {}", cause.message), ..cause },
            None => Blocker::new(operation, reached),
        };
        Halt::Stop { status: Status::Paused, blocker }
    }

    pub fn note_missing_grant(&self, flag: &str) {
        locked(&self.missing_grants).insert(flag.to_owned());
    }

    pub fn lacks_a_grant(&self) -> bool {
        !locked(&self.missing_grants).is_empty()
    }

    fn stop(&self, status: Status, mut blocker: Blocker) -> Result<(), EngineError> {
        blocker.missing_grants = locked(&self.missing_grants).iter().cloned().collect();
        if !blocker.missing_grants.is_empty() {
            blocker.message += &format!("\nCalls were refused for lack of {}.", blocker.missing_grants.join(" and "));
        }
        // If the operator has settled the work meanwhile, theirs is the last word.
        let stopped =
            self.decide(|state| has_runnable_work(state).then_some(Change::Stopped { status, blocker }).ok_or(()));
        Ok(stopped.map(drop)?)
    }
}

/// Nothing behind these locks is left half-changed by a panic.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
