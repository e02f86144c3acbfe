//! What a model does in a session without working on a request. Retained work stays as it is.

use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::job::NewRequest;
use jeden_home::OperationError;
use jeden_ledger::Session;
use tokio_util::sync::CancellationToken;

use crate::delegation;
use crate::executor::compaction::{self, Compacted};
use crate::frontend::Frontend;
use crate::run::budget::watching_the_clock;
use crate::run::halt::{Flow, Stop};
use crate::run::kit::Kit;
use crate::run::state::Run;
use crate::runner::Runner;
use crate::stages::ask;

/// The inner error says why it ended early.
type Outcome<T> = Result<Result<T, Stop>, OperationError>;

impl Runner {
    /// Answers a question by reading alone. Nothing verifies the answer. The terms say only what stays hidden.
    pub fn ask(
        &self,
        session: &mut Session,
        question: &NewRequest,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Outcome<String> {
        self.aside(session, Some(question), frontend, cancel, |run| ask::answer(run, &question.prompt))
    }

    /// Replaces the executor's conversation with a summary of it.
    pub fn compact(
        &self,
        session: &mut Session,
        focus: &str,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Outcome<Compacted> {
        self.aside(session, None, frontend, cancel, |run| compaction::on_request(run, focus))
    }

    fn aside<T>(
        &self,
        session: &mut Session,
        request: Option<&NewRequest>,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
        work: impl FnOnce(&mut Run<'_>) -> Flow<T>,
    ) -> Outcome<T> {
        let _lease = session.lease()?;
        let kit = Kit::new(self, session, request, frontend, cancel)?;
        self.warnings.iter().for_each(|warning| kit.reporter.warn(warning));
        let mut run = Run::new(&kit, session, delegation::delegate);
        run.is_aside = true;
        match watching_the_clock(run.budget.time_left(), &kit.cancel, || work(&mut run)) {
            Ok(value) => Ok(Ok(value)),
            Err(halt) => {
                let settled = || Stop::blocked(Blocker::new(Activity::Run, "nothing is left to run"));
                Ok(Err(run.stop_for(halt)?.unwrap_or_else(settled)))
            }
        }
    }
}
