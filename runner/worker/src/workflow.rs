//! The workflow of one backlog. It follows the schedule, and holds nothing but names and stages: the rest is in git.
//!
//! Running workflows replay this code, so a change to the order of its commands needs `ctx.patched`.

use std::collections::BTreeMap;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, poll_fn};
use jeden_backlog::{Address, Schedule, Stage, Standing, Step, Task};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, ContinueAsNewOptions, SyncWorkflowContext,
    WorkflowCancellationToken, WorkflowContext, WorkflowResult, WorkflowTermination,
};

use crate::activities::{For, Steps};

/// Heartbeats find a dead worker, and budgets end a long pursuit. Temporal only insists on some limit.
const LONGEST_STEP: Duration = Duration::from_hours(7 * 24);
const MOST_ATTEMPTS: u32 = 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

#[workflow]
#[derive(Default)]
pub struct BacklogNight {
    /// The operator has changed the records since the last survey.
    must_look_again: bool,
}

#[workflow_methods]
impl BacklogNight {
    #[run]
    pub async fn run(context: &mut WorkflowContext<Self>, backlog: Address) -> WorkflowResult<()> {
        Night { context, backlog, schedule: Schedule::default(), running: BTreeMap::new() }.conduct().await
    }

    #[signal]
    pub fn look_again(&mut self, _context: &mut SyncWorkflowContext<Self>, _nothing: ()) {
        self.must_look_again = true;
    }
}

/// Landings have a queue of their own, so that none waits behind hours of pursuits.
pub fn landing_queue(queue: &str) -> String {
    format!("{queue}-landing")
}

type Outcome = Result<Standing, ActivityExecutionError>;

struct Night<'c> {
    context: &'c WorkflowContext<BacklogNight>,
    backlog: Address,
    schedule: Schedule,
    running: BTreeMap<String, (WorkflowCancellationToken, LocalBoxFuture<'c, Outcome>)>,
}

impl Night<'_> {
    async fn conduct(mut self) -> WorkflowResult<()> {
        self.survey().await?;
        let mut has_taken_a_step = false;
        loop {
            // Running activities would not outlast the change to a new history, so they are waited for.
            let needs_a_new_history = has_taken_a_step && self.context.continue_as_new_suggested();
            let is_cancelled = self.context.cancellation_token().is_cancelled();
            if !needs_a_new_history && !is_cancelled {
                self.schedule.start().into_iter().for_each(|step| self.start(step));
            }
            if !self.schedule.is_idle() {
                match self.next_ending().await {
                    Some((name, outcome)) => self.finish(name, outcome).await,
                    None => self.survey().await?,
                }
                has_taken_a_step = true;
            } else if is_cancelled {
                self.end().await?;
                return Err(WorkflowTermination::cancelled());
            } else if needs_a_new_history {
                self.context.continue_as_new(self.backlog.clone(), ContinueAsNewOptions::default())?;
            } else if self.end().await? && !self.context.state(|state| state.must_look_again) {
                return Ok(());
            } else {
                self.survey().await?;
            }
        }
    }

    async fn survey(&mut self) -> WorkflowResult<()> {
        self.context.state_mut(|state| state.must_look_again = false);
        let survey = self.context.execute_activity(Steps::survey, self.backlog.clone(), self.bookkeeping()).await?;
        for name in self.schedule.adopt(survey) {
            self.running.get(&name).inspect(|(stopper, _)| stopper.cancel());
        }
        Ok(())
    }

    async fn end(&self) -> WorkflowResult<bool> {
        Ok(self
            .context
            .execute_activity(Steps::end_night, self.input(self.schedule.revision()), self.bookkeeping())
            .await?)
    }

    fn start(&mut self, step: Step) {
        let (name, stopper) = (step.name.clone(), self.context.cancellation_token().child_token());
        let mut options = self.options(stopper.clone());
        match step.task {
            Task::Pursue { .. } => (options.task_queue, options.summary) = (None, Some(format!("pursue {name}"))),
            Task::Land => options.summary = Some(format!("land {name}")),
        }
        let outcome = self.context.execute_activity(Steps::take, self.input(step), options);
        self.running.insert(name, (stopper, outcome.boxed_local()));
    }

    /// `None` if the operator's signal comes first. Everything is polled in one order, so a replay sees the same.
    async fn next_ending(&mut self) -> Option<(String, Outcome)> {
        let mut signal = pin!(self.context.wait_condition(|state| state.must_look_again));
        let mut is_listening = true;
        let ending = poll_fn(|task| {
            for (name, (_, outcome)) in &mut self.running {
                if let Poll::Ready(outcome) = outcome.poll_unpin(task) {
                    return Poll::Ready(Some((name.clone(), outcome)));
                }
            }
            match is_listening.then(|| signal.poll_unpin(task)) {
                Some(Poll::Ready(Ok(()))) => return Poll::Ready(None),
                // The workflow is cancelled, and so are its activities. Only their ends are still awaited.
                Some(Poll::Ready(Err(_))) => is_listening = false,
                _ => {}
            }
            Poll::Pending
        });
        ending.await.inspect(|(name, _)| drop(self.running.remove(name)))
    }

    async fn finish(&mut self, name: String, outcome: Outcome) {
        let error = match outcome {
            Ok(standing) => return self.schedule.finish(standing),
            Err(ActivityExecutionError::Cancelled(_)) => {
                self.context.state_mut(|state| state.must_look_again = true);
                return self.schedule.finish_as(&name, Stage::Cancelled);
            }
            Err(error) => error,
        };
        let cause = error
            .failure()
            .and_then(|failure| failure.cause.as_ref())
            .map_or_else(|| error.to_string(), |it| it.message.clone());
        let input = self.input((name.clone(), format!("no worker could take it further: {cause}")));
        match self.context.execute_activity(Steps::give_up, input, self.bookkeeping()).await {
            Ok(standing) => self.schedule.finish(standing),
            Err(_) => self.schedule.finish_as(&name, Stage::Failed),
        }
    }

    fn input<T>(&self, what: T) -> For<T> {
        For { backlog: self.backlog.clone(), what }
    }

    /// It is done even when the workflow is cancelled.
    fn bookkeeping(&self) -> ActivityOptions {
        self.options(WorkflowCancellationToken::new())
    }

    fn options(&self, stopper: WorkflowCancellationToken) -> ActivityOptions {
        ActivityOptions::with_start_to_close_timeout(LONGEST_STEP)
            .task_queue(landing_queue(&self.backlog.temporal.task_queue))
            .heartbeat_timeout(self.backlog.temporal.heartbeat)
            .retry_policy(
                RetryPolicy::builder().maximum_attempts(MOST_ATTEMPTS).maximum_interval(LONGEST_PAUSE).build(),
            )
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .cancellation_token(stopper)
            .do_not_eagerly_execute(true)
            .build()
    }
}
