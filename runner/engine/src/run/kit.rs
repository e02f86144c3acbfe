//! What a run works with. None of it changes while the run lasts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeden_changes::chores::Chore;
use jeden_contracts::chat::Stage;
use jeden_contracts::job::NewRequest;
use jeden_contracts::transcript::Isolation;
use jeden_home::{OperationError, grace};
use jeden_ledger::Session;
use jeden_prompts::data;
use jeden_proof::Prover;
use jeden_secrets::Redactor;
use jeden_tools::{ExtensionSources, Registry, SessionFacts, Setup};
use jeden_workspace::jail::Jail;
use jeden_workspace::{Origin, Policy, Sandbox, TemporaryFolder, Tracker};
use tokio_util::sync::CancellationToken;

use super::reporter::Reporter;
use crate::frontend::Frontend;
use crate::runner::Runner;

pub struct Kit<'a> {
    pub runner: &'a Runner,
    pub reporter: Reporter<'a>,
    pub redactor: Redactor,
    pub tracker: Arc<Tracker>,
    pub sandbox: Arc<Sandbox>,
    pub prover: Prover,
    pub tools: Registry,
    /// Where the exam's author may not read the workspace itself.
    pub exam_tools: Option<Registry>,
    /// Ends whatever is under way: on an interrupt, and when the time is up.
    pub cancel: CancellationToken,
    pub(crate) interrupt: &'a CancellationToken,
    logs: Vec<PathBuf>,
    /// Last, because the fields above still write into the session as they are dropped.
    _note: Option<TemporaryFolder>,
}

/// What a delegate shares with its parent.
struct Shared {
    redactor: Redactor,
    sandbox: Arc<Sandbox>,
    tools: Registry,
    logs: Vec<PathBuf>,
}

impl<'a> Kit<'a> {
    /// `request` is the one that the run is about to add.
    pub fn new(
        runner: &'a Runner,
        session: &Session,
        request: Option<&NewRequest>,
        frontend: &'a dyn Frontend,
        interrupt: &'a CancellationToken,
    ) -> Result<Self, OperationError> {
        let (home, note) = (runner.home(), note_running(runner, session));
        let mut masked = home.masked_paths(session.work());
        masked.extend(request.and_then(|request| request.given.hidden_dir.clone()));
        let origin = session.state().isolation.as_ref().and_then(|isolation| origin(isolation, runner.workspace()));
        let sandbox = Arc::new(Sandbox::new(Policy { origin, ..runner.sandbox_policy(masked) }));
        let (logs, redactor) = ((home.find_logs)(), runner.redactor());
        let tools = load_tools(runner, session, &sandbox, &redactor, interrupt)?;
        Self::assemble(runner, session, note, Shared { redactor, sandbox, tools, logs }, frontend, interrupt)
    }

    pub(crate) fn for_delegate(
        &'a self,
        session: &Session,
        frontend: &'a dyn Frontend,
    ) -> Result<Self, OperationError> {
        let (redactor, sandbox) = (self.redactor.clone(), self.sandbox.clone());
        let shared = Shared { redactor, sandbox, tools: self.tools.clone(), logs: self.logs.clone() };
        Self::assemble(self.runner, session, note_running(self.runner, session), shared, frontend, &self.cancel)
    }

    fn assemble(
        runner: &'a Runner,
        session: &Session,
        note: Option<TemporaryFolder>,
        Shared { redactor, sandbox, tools, logs }: Shared,
        frontend: &'a dyn Frontend,
        interrupt: &'a CancellationToken,
    ) -> Result<Self, OperationError> {
        let cancel = interrupt.child_token();
        let tracker = Tracker::open(runner.workspace(), session.store_path()).map_err(OperationError::machine)?;
        let tracker = tracker.excluding(sandbox.policy().masked.iter().chain(&logs));
        let tracker = Arc::new(tracker.cancelled_by(grace::is_over(&cancel)));
        let prover = Prover::new(tracker.clone(), sandbox.clone(), &session.views_path());
        let prover = prover.against_commits(runner.only_judges()).taking(runner.shortcuts());
        let reporter = Reporter::new(frontend, redactor.clone(), runner.settings().communication.effective());
        Ok(Self {
            runner,
            reporter,
            redactor,
            tracker,
            sandbox,
            prover,
            tools,
            exam_tools: None,
            cancel,
            interrupt,
            logs,
            _note: note,
        })
    }

    /// What may lie in the checkout without being a part of the work.
    pub fn withheld_paths(&self) -> Vec<PathBuf> {
        [&self.sandbox.policy().masked[..], &self.runner.options().reports, &self.logs].concat()
    }

    /// What an inspection reads with.
    pub(crate) fn tools_of(&self, stage: Stage) -> &Registry {
        self.exam_tools.as_ref().filter(|_| stage == Stage::Exam).unwrap_or(&self.tools)
    }

    pub(crate) fn clip(&self, text: &str, budget: usize) -> String {
        data::clip(&self.redactor, text, budget)
    }

    /// Clipped, and marked as data.
    pub(crate) fn quote(&self, text: &str, budget: usize) -> String {
        data::quote(&self.redactor, text, budget)
    }
}

/// If this process is killed, the next one finds the session by the note, and tidies it.
fn note_running(runner: &Runner, session: &Session) -> Option<TemporaryFolder> {
    Chore::Session { folder: session.path().to_owned() }.note(runner.home()).ok()
}

fn load_tools(
    runner: &Runner,
    session: &Session,
    sandbox: &Arc<Sandbox>,
    redactor: &Redactor,
    cancel: &CancellationToken,
) -> Result<Registry, OperationError> {
    let jail = Jail::new(runner.workspace(), &sandbox.policy().masked).map_err(OperationError::machine)?;
    let setup = |sandbox| Setup::new(jail, sandbox, redactor.clone()).with_parser(runner.home().parser.clone());
    if runner.only_judges() {
        // The review's git tools must leave no trace in the checkout.
        let mut policy = sandbox.policy().clone();
        policy.read_only.push(policy.workspace.clone());
        return Ok(Registry::load(setup(Arc::new(Sandbox::new(policy))), &ExtensionSources::default(), cancel)?);
    }
    let (id, transcript, pins) = (session.id().to_owned(), session.transcript_path(), session.extensions_path());
    let mut sources = runner.home().extension_sources(runner.settings(), runner.options().grants.command);
    sources.session = Some(SessionFacts { id, transcript, pins });
    Ok(Registry::load_keeping(setup(sandbox.clone()), &sources, runner.home().kept_servers.as_ref(), cancel)?)
}

/// What leads the commands of an isolated workspace away from the user's checkout.
fn origin(isolation: &Isolation, workspace: &Path) -> Option<Origin> {
    let depth = workspace.strip_prefix(&isolation.worktree).ok()?.iter().count();
    Some(Origin {
        checkout: isolation.origin.ancestors().nth(depth)?.into(),
        worktree: isolation.worktree.clone(),
        signposts: isolation.folder().join(".jeden/signposts"),
    })
}
