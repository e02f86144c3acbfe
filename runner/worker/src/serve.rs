//! Polls the two queues until a signal comes.

use std::time::Duration;

use jeden_backlog::News;
use jeden_home::OperationError;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use crate::activities::{Machine, Steps};
use crate::connection::{connect, in_full};
use crate::workflow::{BacklogNight, landing_queue};

/// Each backlog lands one item at a time, and several backlogs may share a worker.
const LANDINGS_AT_ONCE: usize = 4;
const WORKFLOW_TASKS_AT_ONCE: usize = 8;
/// A cancellation reaches an activity only in the answer to a heartbeat.
const LONGEST_SILENCE: Duration = Duration::from_secs(2);
/// How long a workflow waits for the worker that ran it last, which may be dead.
const STICKINESS: Duration = Duration::from_secs(2);

pub async fn serve(machine: Machine, server: Option<String>, queue: &str, jobs: usize) -> Result<(), OperationError> {
    let failed = |error: &dyn std::error::Error| OperationError::Machine(in_full(error));
    let stop = jeden_launch::signals::cancel_on_signal().map_err(OperationError::machine)?;
    let client = connect(machine.home(), server).await?;
    let runtime = Runtime::from_current_tokio(Default::default()).map_err(|error| failed(&error))?;
    let steps = Steps::new(machine);
    let options = |queue: &str, slots| {
        WorkerOptions::new(queue)
            .tuner(tuner(slots))
            .max_heartbeat_throttle_interval(LONGEST_SILENCE)
            .sticky_queue_schedule_to_start_timeout(STICKINESS)
            .graceful_shutdown_period(Duration::ZERO)
            .register_activities(steps.clone())
    };
    let pursuing = options(queue, jobs).register_workflow::<BacklogNight>().map_err(|error| failed(&error))?.build();
    let mut pursuing = Worker::new(&runtime, client.clone(), pursuing).map_err(|error| failed(&error))?;
    let landing = options(&landing_queue(queue), LANDINGS_AT_ONCE).build();
    let mut landing = Worker::new(&runtime, client, landing).map_err(|error| failed(&error))?;

    let shutdowns = [pursuing.shutdown_handle(), landing.shutdown_handle()];
    steps.tell(News::Moved(&format!("serving the queue {queue}, with room for {jobs} at once")));
    let stopping = async {
        stop.cancelled().await;
        shutdowns.iter().for_each(|shut_down| shut_down());
        std::future::pending().await
    };
    tokio::select! {
        ended = async { tokio::try_join!(pursuing.run(), landing.run()) } => ended.map(drop).map_err(|error| failed(&error)),
        never = stopping => never,
    }
}

fn tuner(activities: usize) -> TunerHolder {
    TunerHolder::builder()
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_TASKS_AT_ONCE))
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(activities))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .build()
}
