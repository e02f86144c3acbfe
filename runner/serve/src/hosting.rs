//! A session that a server keeps for its clients, with at most one job at a time.
//!
//! The ledger is opened afresh for each call, so what other processes do to the session is never missed.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use jeden_commands::slash::{self, Scope, View};
use jeden_contracts::completion::{Mode, Summary};
use jeden_contracts::job::{Job, Operation};
use jeden_contracts::transcript::Attachment;
use jeden_engine::{CancellationToken, Frontend, Runner};
use jeden_home::operator::{self, Intervention};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;

use crate::events::{Ending, Filter};
use crate::locked;

pub struct Hosted {
    home: Home,
    id: String,
    workspace: PathBuf,
    active: Mutex<Option<Active>>,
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
        Arc::new(Self { home: home.clone(), id, workspace, active: Mutex::default() })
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
    fn command(&self, session: &mut Session, operation: &Operation) -> Result<Option<View>, OperationError> {
        match operation {
            Operation::Request(request) if request.mode == Mode::Turn && slash::is_command(&request.prompt) => {
                let scope = Scope { home: &self.home, workspace: &self.workspace, session: Some(session) };
                slash::run(scope, &request.prompt).map(Some)
            }
            _ => Ok(None),
        }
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
            attachments: Vec::new(),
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
    pub attachments: Vec<Attachment>,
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
        let (hosted, cancel) = (&self.reservation.0, &self.wait_limit.cancel);
        let work = || -> Result<Ending, OperationError> {
            let mut session = hosted.session()?;
            let operation = match hosted.command(&mut session, &self.job.operation)? {
                None => self.job.operation,
                Some(View::Continue) => Operation::Continue,
                Some(view) => {
                    return Ok(Ending::Result {
                        text: view.to_string(),
                        completion: session.current_summary()?.into(),
                    });
                }
            };
            let job = Job { operation, options: self.job.options };
            let runner = Runner::prepare(&hosted.home, &hosted.workspace, &job, Some(&session))?;
            if job.operation.request().is_some() {
                jeden_home::attachments::attach(&mut session, self.attachments)?;
            }
            Ok(runner.run(&mut session, job.operation, &Filter::new(&runner, frontend), cancel)?.into())
        };
        // One job's panic spares the server and its other sessions.
        match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(ending) => ending.unwrap_or_else(Ending::error),
            Err(_) => Ending::error("jeden crashed, and its stderr says where; the work is retained, so continue it"),
        }
    }
}
