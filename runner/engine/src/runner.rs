//! An invocation that is ready to start: its settings are read and its endpoint is known.

use std::path::{Path, PathBuf};

use jeden_config::{ApprovalMode, Settings};
use jeden_contracts::chat::Stage;
use jeden_contracts::conditions::Conditions;
use jeden_contracts::job::{Job, Operation, RunOptions};
use jeden_contracts::rules::Requirement;
use jeden_contracts::terms::GivenTerms;
use jeden_home::validation::validate;
use jeden_home::{Home, OperationError, routing, sandbox, secrets};
use jeden_ledger::Session;
use jeden_model::Client;
use jeden_prompts::window::Window;
use jeden_proof::Shortcuts;
use jeden_secrets::Redactor;
use jeden_workspace::{Level, Policy};

use crate::run::budget::Spending;

pub struct Runner {
    /// What the operator should hear when a run begins.
    pub warnings: Vec<String>,
    /// Its number in a race, from 1.
    pub attempt: Option<usize>,
    /// Where its use of the limits is counted, if a caller wants to share or see that.
    pub spending: Option<Spending>,
    home: Home,
    workspace: PathBuf,
    options: RunOptions,
    purpose: Purpose,
    settings: Settings,
    /// `None` when no stage will ask a model.
    client: Option<Client>,
    ceiling: Level,
    model: String,
    review_model: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Purpose {
    /// If not, there need be no endpoint.
    pub asks_a_model: bool,
    /// The workspace is somebody's change, to be judged and left as it is. Its own settings and extensions count for
    /// nothing, and neither does any hook.
    pub only_judges: bool,
}

impl Runner {
    /// Finds every fault in the settings and the job before anything is started. `session` is the one that the job
    /// will go on in, unless it gets a new one.
    pub fn prepare(
        home: &Home,
        workspace: &Path,
        job: &Job,
        session: Option<&Session>,
    ) -> Result<Self, OperationError> {
        let purpose = Purpose { asks_a_model: asks_a_model(job, session), only_judges: false };
        let options = routing::in_session(job.options.clone(), session);
        let runner = Self::new(home, workspace, options, purpose).map_err(|error| match error {
            OperationError::Endpoint(_) if job.options.executor.is_none() && session.is_some_and(is_unreviewed) => {
                OperationError::Usage(format!("{error}\nOr give --executor again: this work then needs no model"))
            }
            error => error,
        })?;
        job.operation.request().map_or(Ok(()), |request| validate(request, &runner.options.grants))?;
        Ok(runner)
    }

    pub fn new(
        home: &Home,
        workspace: &Path,
        mut options: RunOptions,
        purpose: Purpose,
    ) -> Result<Self, OperationError> {
        let (home, workspace) = (home.clone(), Home::workspace(workspace)?);
        let config = if purpose.only_judges { home.user_sources() } else { home.sources(&workspace) }.load()?;
        let (settings, warnings) = (config.settings, config.warnings);
        options.grants.write |= settings.tools.approval_mode != ApprovalMode::AlwaysAsk;
        options.grants.command |= settings.tools.approval_mode == ApprovalMode::Yolo;
        if !purpose.only_judges {
            home.extension_sources(&settings, options.grants.command).check(&workspace)?;
        }

        let policy = routing::policy(&settings, &options)?;
        let (mut client, mut model) = (None, String::new());
        if purpose.asks_a_model {
            client = Some(Client::new(routing::endpoint(&home, &settings)?, policy));
            model = routing::model(options.model.as_ref(), &settings)?;
        }
        let review_model = options.review_model.as_ref().or(settings.review_model.as_ref()).unwrap_or(&model).clone();
        if let Some(client) = client.as_ref().filter(|_| options.limits.max_cost.is_some()) {
            routing::require_prices(client, [&model, &review_model])?;
        }

        let (ceiling, needs_sandbox) =
            (sandbox::ceiling(&home)?, options.confinement.required || settings.sandbox.require);
        let runner = Self {
            warnings,
            attempt: None,
            spending: None,
            home,
            workspace,
            options,
            purpose,
            settings,
            client,
            ceiling,
            model,
            review_model,
        };
        sandbox::vet(runner.sandbox_policy(Vec::new()), needs_sandbox)?;
        Ok(runner)
    }

    /// The same invocation in another folder, under that folder's settings.
    pub fn moved_to(&self, workspace: &Path) -> Result<Self, OperationError> {
        Self::new(&self.home, workspace, self.options.clone(), self.purpose)
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn options(&self) -> &RunOptions {
        &self.options
    }

    pub fn conditions(&self) -> Conditions {
        Conditions::new(&self.options, &self.model, &self.review_model)
    }

    /// For text that leaves the session, such as a report.
    pub fn redactor(&self) -> Redactor {
        secrets::current(&self.settings.secrets, &self.home, &self.workspace)
    }

    pub fn sandbox_policy(&self, masked: Vec<PathBuf>) -> Policy {
        let Self { home, workspace, settings, options, .. } = self;
        Policy {
            ceiling: self.ceiling,
            ..sandbox::policy(home, workspace, &settings.sandbox, &options.confinement, masked)
        }
    }

    pub fn shortcuts(&self) -> Shortcuts {
        let memory = self.settings.proof.remember_base.then(|| self.home.baselines_folder());
        Shortcuts { side_by_side: self.settings.proof.side_by_side, memory }
    }

    pub(crate) fn only_judges(&self) -> bool {
        self.purpose.only_judges
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        self.client.as_ref()
    }

    pub(crate) fn window(&self, stage: Stage) -> Window {
        let model = self.client().map(|client| client.describe(self.model(stage))).unwrap_or_default();
        Window::new(&self.settings, &model, self.options.max_output_tokens.filter(|_| stage == Stage::Execution))
    }

    pub(crate) fn model(&self, stage: Stage) -> &str {
        if stage == Stage::Review { &self.review_model } else { &self.model }
    }
}

fn is_unreviewed(session: &Session) -> bool {
    session.work().open_requests().last().is_some_and(|request| request.given.no_review)
}

fn asks_a_model(Job { operation, options }: &Job, session: Option<&Session>) -> bool {
    let open = session.into_iter().flat_map(|session| session.work().open_requests()).map(|request| &request.given);
    let mut terms = open.chain(operation.request().map(|request| &request.given));
    let is_settled_by_code =
        |given: &GivenTerms| options.executor.is_some() && given.no_review && given.exam != Some(true);
    // A contract leaves a model nothing to plan but an exam.
    let is_planned_already = |given: &GivenTerms| {
        let may_need_exam = given.require == Some(Requirement::Checked) && options.grants.command;
        given.tasks.is_some() && !given.exam.unwrap_or(may_need_exam)
    };
    match operation {
        Operation::Plan(_) => !terms.all(|given| is_planned_already(given) || is_settled_by_code(given)),
        _ => options.executor.is_none() || !terms.all(is_settled_by_code),
    }
}
