//! Runs a night on this machine: a thread for each step of the schedule.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use jeden_home::OperationError;
use jeden_ledger::files::Lock;

use crate::board::{Backlog, Result};
use crate::schedule::{Schedule, Standing, Step};
use crate::work::{Crew, News};

const TRIES: u32 = 3;
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_secs(1);
/// How soon a cancellation or a retry from another terminal is noticed.
const GLANCE: Duration = Duration::from_millis(250);
/// A look at the lease takes it for a moment, and so does a runner that is just ending.
const GLANCES_AT_THE_LEASE: usize = 3;

/// The right to run a backlog on this machine.
pub struct Lease {
    _lock: Lock,
}

impl Lease {
    /// `None` while another process runs the backlog.
    pub fn take(backlog: &Backlog) -> Result<Option<Self>> {
        for _ in 0..GLANCES_AT_THE_LEASE {
            match backlog.try_lease()? {
                Some(lock) => return Ok(Some(Self { _lock: lock })),
                None => thread::sleep(GLANCE),
            }
        }
        Ok(None)
    }
}

/// Returns when nothing more can be done, or when the crew's token is cancelled and all steps have stopped.
pub fn run(backlog: &Backlog, _lease: &Lease, crew: &Crew<'_>) -> Result<()> {
    let (mut schedule, mut stoppers) = (Schedule::default(), HashMap::new());
    schedule.adopt(backlog.survey()?);
    let (sender, endings) = mpsc::channel();
    thread::scope(|scope| {
        let all_steps = crew.cancel.child_token();
        // An error here must not wait for the steps to end by themselves.
        let _stop_on_return = all_steps.clone().drop_guard();
        while !crew.cancel.is_cancelled() {
            for step in schedule.start() {
                let (crew, sender) = (Crew { cancel: all_steps.child_token(), ..crew.clone() }, sender.clone());
                stoppers.insert(step.name.clone(), crew.cancel.clone());
                scope.spawn(move || sender.send(take_with_retries(backlog, &step, &crew)));
            }
            if schedule.is_idle() && backlog.end_night(schedule.revision())? {
                break;
            }
            if let Ok(standing) = endings.recv_timeout(GLANCE) {
                schedule.finish(standing?);
            }
            if backlog.night()?.revision != schedule.revision() {
                schedule
                    .adopt(backlog.survey()?)
                    .iter()
                    .filter_map(|name| stoppers.get(name))
                    .for_each(|it| it.cancel());
            }
        }
        Ok(())
    })
}

fn take_with_retries(backlog: &Backlog, step: &Step, crew: &Crew<'_>) -> Result<Standing> {
    let mut tries = 1;
    loop {
        // One item's panic must not leave the night waiting for its step.
        let error = match catch_unwind(AssertUnwindSafe(|| backlog.take(step, None, crew))) {
            Ok(Ok(standing)) => return Ok(standing),
            Ok(Err(error)) => error,
            Err(_) => OperationError::machine("jeden has a bug, which it printed above"),
        };
        crew.tell(&step.name, News::Warning(&error.to_string()));
        if tries == TRIES {
            return backlog.give_up(&step.name, &error.to_string());
        }
        thread::sleep(PAUSE_BETWEEN_TRIES * tries);
        tries += 1;
    }
}
