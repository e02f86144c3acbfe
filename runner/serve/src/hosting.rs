//! A session that a server keeps for its clients, with at most one job at a time.
//!
//! The ledger is opened afresh for each call, so what other processes do to the session is never missed.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use jeden_commands::slash::{self, ModelChoice, Scope, View};
use jeden_contracts::completion::{Mode, Summary};
use jeden_contracts::job::Job;
use jeden_engine::{CancellationToken, Frontend};
use jeden_home::operator::{self, Intervention};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;
use jeden_turns::{Enclosure, Setting, Turn};

use crate::events::{Ending, Filter};
use crate::finished::{Finished, Product};
use crate::locked;

pub struct Hosted {
    home: Home,
    id: String,
    workspace: PathBuf,
    active: Mutex<Option<Active>>,
    /// By `/model`, which outranks the one that the client started with.
    has_chosen_model: AtomicBool,
}

struct Active {
    request_id: String,
    cancel: CancellationToken,
}

impl Hosted {
    pub fn create(home: &Home, workspace: &Path) -> Result<Arc<Self>, OperationError> {
        Ok(Self::new(home, &home.sessions().create(&Home::workspace(workspace)?)?))
    }

    /// A torn session, or one that is to work in another folder, goes on as a child with an id of its own.
    pub fn open(home: &Home, id: &str, workspace: Option<&Path>) -> Result<Arc<Self>, OperationError> {
        let session = home.sessions().open(id)?;
        let workspace = match workspace {
            Some(named) => Home::workspace(jeden_home::sessions::workplace(&session, Some(named))?)?,
            None => session.state().cwd.clone(),
        };
        Ok(Self::new(home, &home.continuable(session, &workspace)?))
    }

    fn new(home: &Home, session: &Session) -> Arc<Self> {
        let (id, workspace) = (session.id().to_owned(), session.state().cwd.clone());
        Arc::new(Self { home: home.clone(), id, workspace, active: Mutex::default(), has_chosen_model: false.into() })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// The session's folder.
    pub fn path(&self) -> PathBuf {
        self.home.sessions().path().join(&self.id)
    }

    pub fn session(&self) -> Result<Session, OperationError> {
        Ok(self.home.sessions().open(&self.id)?)
    }

    pub fn summary(&self) -> Result<Summary, OperationError> {
        Ok(self.session()?.current_summary()?)
    }

    pub fn intervene(&self, intervention: &Intervention) -> Result<Summary, OperationError> {
        operator::intervene(&mut self.session()?, intervention)
    }

    /// Retains a request without working on it.
    pub fn add(&self, prompt: &str) -> Result<Summary, OperationError> {
        operator::add(&mut self.session()?, prompt)
    }

    /// Carries out a turn that is a slash command.
    fn command(&self, session: &mut Session, line: &str, model: Option<&str>) -> Result<View, OperationError> {
        let view =
            slash::run(Scope { home: &self.home, workspace: &self.workspace, session: Some(session), model }, line)?;
        if let View::Model(ModelChoice { changed: true, .. }) = view {
            self.has_chosen_model.store(true, Ordering::Relaxed);
        }
        Ok(view)
    }

    /// The request id of the job under way.
    pub fn active(&self) -> Option<String> {
        locked(&self.active).as_ref().map(|active| active.request_id.clone())
    }

    /// Interrupts the job with this request id, or else any, and says whether there was one. The work stays retained.
    pub fn cancel(&self, request_id: Option<&str>) -> bool {
        let active = locked(&self.active);
        let job = active.as_ref().filter(|active| request_id.is_none_or(|id| id == active.request_id));
        job.inspect(|job| job.cancel.cancel()).is_some()
    }

    /// Reserves the session at once, so that a cancellation which follows finds the job. `stop` interrupts it too.
    pub fn begin(
        self: &Arc<Self>,
        request_id: String,
        job: Job,
        stop: &CancellationToken,
    ) -> Result<HostedJob, OperationError> {
        let mut active = locked(&self.active);
        if let Some(Active { request_id, .. }) = &*active {
            let id = &self.id;
            return Err(OperationError::Usage(format!(
                "session {id} is busy with {request_id}; wait for it or cancel it"
            )));
        }
        let cancel = stop.child_token();
        *active = Some(Active { request_id: request_id.clone(), cancel: cancel.clone() });
        let deadline = job.options.limits.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let reservation = Reservation(self.clone());
        Ok(HostedJob {
            request_id,
            wait_limit: WaitLimit { cancel, deadline },
            enclosures: Vec::new(),
            job,
            reservation,
        })
    }
}

/// One job on a hosted session. The session is free again once this has run or is dropped.
pub struct HostedJob {
    pub request_id: String,
    pub wait_limit: WaitLimit,
    /// What came with the prompt.
    pub enclosures: Vec<Enclosure>,
    job: Job,
    reservation: Reservation,
}

struct Reservation(Arc<Hosted>);

impl Drop for Reservation {
    fn drop(&mut self) {
        *locked(&self.0.active) = None;
    }
}

/// How long a job may wait for its client.
#[derive(Clone)]
pub struct WaitLimit {
    cancel: CancellationToken,
    deadline: Option<Instant>,
}

impl WaitLimit {
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub fn is_over(&self) -> bool {
        self.cancel.is_cancelled() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl HostedJob {
    pub fn hosted(&self) -> Arc<Hosted> {
        self.reservation.0.clone()
    }

    /// Blocks until the work ends. The settings are read now, so a change to them holds from the next job on.
    pub fn run(self, frontend: &dyn Frontend) -> Ending {
        self.perform(frontend).map_or_else(Ending::error, Ending::from)
    }

    /// The same, for a front end that tells endings apart.
    pub fn perform(self, frontend: &dyn Frontend) -> Result<Finished, OperationError> {
        let Self { job, enclosures, reservation, wait_limit, .. } = self;
        let work = || {
            let mut session = reservation.0.session()?;
            let product = reservation.0.take_turn(&mut session, job, enclosures, frontend, &wait_limit.cancel)?;
            Ok(Finished { product, retained: session.current_summary()?.into() })
        };
        // One job's panic spares the server and its other sessions.
        panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
            Err(OperationError::machine(
                "jeden crashed, and its stderr says where; the work is retained, so continue it",
            ))
        })
    }
}

impl Hosted {
    fn take_turn(
        &self,
        session: &mut Session,
        Job { operation, mut options }: Job,
        enclosures: Vec<Enclosure>,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Result<Product, OperationError> {
        options.model.take_if(|_| self.has_chosen_model.load(Ordering::Relaxed));
        let line = operation.request().filter(|it| it.mode == Mode::Turn && slash::is_command(&it.prompt));
        let errand = match line.map(|line| self.command(session, &line.prompt, options.model.as_deref())).transpose()? {
            Some(View::Errand(errand)) => Some(errand),
            Some(view) => return Ok(Product::View(view.into())),
            None => None,
        };
        let given = line.map(|line| line.given.clone()).unwrap_or_default();
        let setting = Setting { home: &self.home, workspace: &self.workspace, options, given, session: Some(session) };
        let turn = match errand {
            Some(errand) => Turn::prepare(setting, errand)?,
            None => Turn::of_operation(&setting, operation)?,
        };
        let mut turn = turn.enclosing(enclosures);
        let mut filter = Filter::new(turn.runner(), frontend);
        filter.is_about_another_session = !turn.needs_session();
        Ok(Product::Outcome(turn.run(Some(session), &filter, cancel)?))
    }
}
