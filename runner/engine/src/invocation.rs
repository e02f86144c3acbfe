//! The way in: puts a run together, and hands it to the pursuit.

use jeden_changes::finish_pending;
use jeden_contracts::completion::Summary;
use jeden_contracts::job::Operation;
use jeden_home::OperationError;
use jeden_home::sessions::refuse_if_only_proved;
use jeden_ledger::Session;
use tokio_util::sync::CancellationToken;

use crate::executor::claim::Executor;
use crate::executor::engineer::ModelExecutor;
use crate::executor::outside::OutsideExecutor;
use crate::frontend::Frontend;
use crate::run::kit::Kit;
use crate::run::state::Run;
use crate::runner::Runner;
use crate::{delegation, pursuit};

impl Runner {
    /// Works until all is verified or something stops it. Cancelling the token records `interrupted`.
    pub fn run(
        &self,
        session: &mut Session,
        operation: Operation,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Result<Summary, OperationError> {
        refuse_if_only_proved(session, "continued")?;
        let _lease = session.lease()?;
        finish_pending(self.home(), session)?;
        let kit = Kit::new(self, session, operation.request(), frontend, cancel)?;
        let mut summary = run_with(&kit, session, operation, &mut *self.executor())?;
        summary.completion.text = self.settings().communication.effective().present(&summary.completion.text);
        Ok(summary)
    }

    /// The one that the options name.
    pub fn executor(&self) -> Box<dyn Executor + '_> {
        match &self.options().executor {
            Some(command) => Box::new(OutsideExecutor::new(command)),
            None => Box::new(ModelExecutor::default()),
        }
    }
}

/// For a caller that brings its own executor. It holds the session's lease.
pub fn run_with(
    kit: &Kit<'_>,
    session: &mut Session,
    operation: Operation,
    executor: &mut dyn Executor,
) -> Result<Summary, OperationError> {
    // It only serves a warning to the operator, so a full disk is left for the ledger to report.
    let _ = session.set_conditions(&kit.runner.conditions());
    pursuit::perform(Run::new(kit, session, delegation::delegate), operation, executor)
}
