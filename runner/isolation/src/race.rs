//! Several isolated attempts at one frozen contract, on one budget. The first to be verified wins.

use std::sync::OnceLock;
use std::thread;

use jeden_contracts::blocker::{Blocker, Cause};
use jeden_contracts::change::{Change, Control};
use jeden_contracts::completion::{Status, Summary, Usage};
use jeden_contracts::event::Event;
use jeden_contracts::job::{NewRequest, Operation};
use jeden_contracts::transcript::Record;
use jeden_engine::{Frontend, Runner, Spending};
use jeden_home::OperationError;
use jeden_home::operator::{self, Act, Intervention};
use jeden_ledger::Session;
use jeden_verifier::controller::has_runnable_work;
use tokio_util::sync::CancellationToken;

use crate::isolator::Isolator;

struct Entrant {
    number: usize,
    runner: Runner,
    session: Session,
}

/// A race whose first attempt has its worktree and its session.
pub struct Race<'r> {
    track: Track<'r>,
    first: Entrant,
    request: NewRequest,
    count: usize,
}

/// What all attempts start from.
struct Track<'r> {
    isolator: Isolator<'r>,
    spending: Spending,
}

impl Track<'_> {
    fn enter(&self, number: usize, parent: Option<&Session>) -> Result<Entrant, OperationError> {
        let (mut runner, isolation) = self.isolator.isolate(Some(number))?;
        (runner.attempt, runner.spending) = (Some(number), Some(self.spending.clone()));
        let session = runner.home().sessions().create_isolated(runner.workspace(), isolation, parent)?;
        Ok(Entrant { number, runner, session })
    }
}

impl<'r> Race<'r> {
    pub fn new(runner: &'r Runner, request: NewRequest, count: usize) -> Result<Self, OperationError> {
        let track = Track { isolator: Isolator::new(runner, &request)?, spending: Spending::begin() };
        Ok(Self { first: track.enter(1, None)?, track, request, count })
    }

    /// The session that plans for all.
    pub fn first_session(&self) -> &Session {
        &self.first.session
    }

    /// Returns the winner's summary, or else the last attempt's, with the usage of all.
    pub fn run(self, frontend: &dyn Frontend, cancel: &CancellationToken) -> Result<Summary, OperationError> {
        let Self { track, mut first, request, count } = self;
        let planned = first.runner.run(&mut first.session, Operation::Plan(Box::new(request)), frontend, cancel)?;
        if !planned.completion.is_only_planned() {
            track.isolator.keep();
            return Ok(planned);
        }
        let mut entrants =
            (2..=count).map(|number| track.enter(number, Some(&first.session))).collect::<Result<Vec<_>, _>>()?;
        entrants.insert(0, first);
        track.isolator.keep();

        let (winner, mut endings) = run_all(&mut entrants, frontend, cancel);
        let usage = total_usage(&planned.usage, entrants.iter().map(|entrant| &entrant.session.projection().usage));
        for (entrant, ending) in entrants.iter_mut().zip(&endings) {
            let branch = entrant.session.state().isolation.as_ref().map_or("", |isolation| &isolation.branch);
            let message = match (ending, winner) {
                (_, Some(winner)) if winner == entrant.number => format!("attempt {winner} wins, on {branch}"),
                (Err(error), _) => format!("attempt {} failed: {error}", entrant.number),
                (Ok(_), Some(_)) => format!("attempt {} is stopped, on {branch}", entrant.number),
                (Ok(ended), None) => format!(
                    "attempt {} is {}, on {branch}, in session {}",
                    entrant.number, ended.completion.status, ended.session
                ),
            };
            frontend.event(Event::Status { message });
            if let Some(winner) = winner.filter(|winner| *winner != entrant.number)
                && let Err(error) = entrant.retire(&track.isolator, winner)
            {
                frontend.event(Event::Warning { message: error.to_string() });
            }
        }
        Ok(Summary { usage, ..endings.swap_remove(winner.unwrap_or(count) - 1)? })
    }
}

fn run_all(
    entrants: &mut [Entrant],
    frontend: &dyn Frontend,
    cancel: &CancellationToken,
) -> (Option<usize>, Vec<Result<Summary, OperationError>>) {
    let (winner, over) = (OnceLock::new(), cancel.child_token());
    let run = |Entrant { number, runner, session }: &mut Entrant| {
        let summary = runner.run(session, Operation::Continue, &Numbered { number: *number, frontend }, &over)?;
        if summary.completion.complete && winner.set(*number).is_ok() {
            over.cancel();
        }
        Ok(summary)
    };
    let endings = thread::scope(|scope| {
        let threads: Vec<_> = entrants.iter_mut().map(|entrant| scope.spawn(|| run(entrant))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    (winner.into_inner(), endings)
}

impl Entrant {
    fn retire(&mut self, isolator: &Isolator<'_>, winner: usize) -> Result<(), OperationError> {
        let reason = format!("attempt {winner} was verified first");
        if has_runnable_work(self.session.work()) {
            let act = Act::Control { action: Control::Cancel, reason: reason.clone() };
            operator::intervene(&mut self.session, &Intervention { target: None, revision: None, act })?;
        }
        operator::disown(&mut self.session, &reason)?;
        let lost = Change::Stopped { status: Status::Cancelled, blocker: Blocker::new(Cause::LostRace, reason) };
        self.session.append(Record::CompletionChanged(lost))?;
        self.session.state().isolation.iter().try_for_each(|isolation| isolator.discard(isolation))
    }
}

/// Every session begins with the calls that planned them all, which were paid for once.
fn total_usage<'u>(planning: &Usage, sessions: impl Iterator<Item = &'u Usage>) -> Usage {
    let mut total = planning.clone();
    for usage in sessions {
        total.add_since(usage, planning);
    }
    total
}

/// Says whose news it is, and drops what cannot be read when interleaved.
struct Numbered<'f> {
    number: usize,
    frontend: &'f dyn Frontend,
}

impl Frontend for Numbered<'_> {
    fn event(&self, event: Event) {
        let numbered = |message: &str| format!("attempt {}: {message}", self.number);
        self.frontend.event(match event {
            Event::Stage { stage } => Event::Status { message: numbered(stage.as_str()) },
            Event::Status { message } => Event::Status { message: numbered(&message) },
            Event::Warning { message } => Event::Warning { message: numbered(&message) },
            _ => return,
        });
    }
}
