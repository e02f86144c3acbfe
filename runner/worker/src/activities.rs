//! The activities. Each runs one blocking call of the backlog, and beats for as long as that takes.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use jeden_backlog::{Address, Backlog, Crew, Fence, News, Standing, Step, Survey};
use jeden_contracts::job::RunOptions;
use jeden_contracts::text::clip;
use jeden_engine::{Purpose, Runner};
use jeden_home::{Home, OperationError};
use jeden_launch::news::NewsPrinter;
use serde::{Deserialize, Serialize};
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio_util::sync::CancellationToken;

use crate::connection::private_files;

const BEAT: Duration = Duration::from_millis(500);
const FAILURE_BYTES: usize = 1000;

/// What this worker brings to every backlog.
pub struct Machine {
    home: Home,
    folder: PathBuf,
    options: RunOptions,
    /// For this machine's settings, whatever the workspace.
    runner: Runner,
    printer: NewsPrinter,
    /// It has the records that were fetched so far.
    last_backlog: Mutex<Option<(Address, Arc<Backlog>)>>,
}

/// An activity's input.
#[derive(Debug, Serialize, Deserialize)]
pub struct For<T> {
    pub backlog: Address,
    pub what: T,
}

#[derive(Clone)]
pub struct Steps(Arc<Machine>);

impl Machine {
    /// Finds the faults of the settings now, rather than in the night's first item.
    pub fn new(mut home: Home, folder: PathBuf, options: RunOptions) -> Result<Self, OperationError> {
        home.withheld = private_files(&home)?;
        let purpose = Purpose { asks_a_model: options.executor.is_none(), only_judges: true };
        let runner = Runner::new(&home, &folder, options.clone(), purpose)?;
        let printer = NewsPrinter::default();
        jeden_changes::tidy(&home).iter().for_each(|warning| printer.print("", News::Warning(warning)));
        Ok(Self { home, folder, options, runner, printer, last_backlog: Mutex::default() })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    fn backlog(&self, address: Address) -> Result<Arc<Backlog>, OperationError> {
        let mut last = self.last_backlog.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, backlog)) = last.as_ref().filter(|(known, _)| *known == address) {
            return Ok(backlog.clone());
        }
        let backlog = Arc::new(Backlog::open(&self.home, address.place(&self.home, &self.folder)?)?);
        Ok(last.insert((address, backlog)).1.clone())
    }
}

#[activities]
impl Steps {
    #[activity]
    pub async fn survey(self: Arc<Self>, context: ActivityContext, backlog: Address) -> Result<Survey, ActivityError> {
        self.beating(&context, backlog, |backlog, _| backlog.survey()).await
    }

    #[activity]
    pub async fn take(self: Arc<Self>, context: ActivityContext, step: For<Step>) -> Result<Standing, ActivityError> {
        let scheduled = context.info().scheduled_time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let fence =
            Fence { scheduled: scheduled.unwrap_or_default().as_millis() as u64, attempt: context.info().attempt };
        self.beating(&context, step.backlog, move |backlog, crew| backlog.take(&step.what, Some(fence), crew)).await
    }

    #[activity]
    pub async fn give_up(
        self: Arc<Self>,
        context: ActivityContext,
        item: For<(String, String)>,
    ) -> Result<Standing, ActivityError> {
        let (name, cause) = item.what;
        self.beating(&context, item.backlog, move |backlog, _| backlog.give_up(&name, &cause)).await
    }

    #[activity]
    pub async fn end_night(
        self: Arc<Self>,
        context: ActivityContext,
        revision: For<u64>,
    ) -> Result<bool, ActivityError> {
        self.beating(&context, revision.backlog, move |backlog, _| backlog.end_night(revision.what)).await
    }
}

impl Steps {
    pub fn new(machine: Machine) -> Self {
        Self(Arc::new(machine))
    }

    pub fn tell(&self, news: News<'_>) {
        self.0.printer.print("", news);
    }

    /// A cancellation, a lost heartbeat and a shutdown all cancel the crew's token, which ends the work's processes.
    async fn beating<T: Send + 'static>(
        &self,
        context: &ActivityContext,
        address: Address,
        call: impl FnOnce(&Backlog, &Crew<'_>) -> Result<T, OperationError> + Send + 'static,
    ) -> Result<T, ActivityError> {
        let (machine, cancel) = (self.0.clone(), CancellationToken::new());
        let token = cancel.clone();
        let mut work = tokio::task::spawn_blocking(move || {
            let listener = |item: &str, news: News<'_>| machine.printer.print(item, news);
            call(&*machine.backlog(address)?, &Crew { options: &machine.options, listener: &listener, cancel: token })
        });
        let outcome = loop {
            context.record_heartbeat(()).await?;
            if context.is_cancelled() {
                cancel.cancel();
            }
            if let Ok(outcome) = tokio::time::timeout(BEAT, &mut work).await {
                break outcome?;
            }
        };
        outcome.map_err(|error| self.failure(&error))
    }

    /// Its message enters the workflow's history.
    fn failure(&self, error: &OperationError) -> ActivityError {
        let message = clip(&self.0.runner.redactor().redact(&error.to_string()), FAILURE_BYTES).into_owned();
        self.tell(News::Warning(&message));
        ActivityError::application(ApplicationFailure::new(OperationError::Machine(message)))
    }
}
