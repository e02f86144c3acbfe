//! The operator's changes to retained work. They need no endpoint, and a running session takes them in at its next step.

use jeden_contracts::change::{Change, Control, Target};
use jeden_contracts::completion::{Mode, RequestStatus, Summary};
use jeden_contracts::job::NewRequest;
use jeden_contracts::tool::Grants;
use jeden_ledger::Session;
pub use jeden_verifier::controller::Amendment;
use jeden_verifier::controller::{self, OperatorError};
use jeden_verifier::work::WorkState;

use crate::error::OperationError;
use crate::validation::validate;

#[derive(Debug, Clone)]
pub struct Intervention {
    /// Without one, whatever is unfinished.
    pub target: Option<Target>,
    /// The revision that the operator was looking at; any other is refused.
    pub revision: Option<u64>,
    pub act: Act,
}

#[derive(Debug, Clone)]
pub enum Act {
    Control { action: Control, reason: String },
    Answer { text: String },
    Amend { amendments: Vec<Amendment>, reason: String },
}

pub fn intervene(session: &mut Session, intervention: &Intervention) -> Result<Summary, OperationError> {
    session.change(|state| intervention.decide(state))??;
    Ok(session.current_summary()?)
}

/// The controls that would be taken for this target now.
pub fn controls_for(session: &Session, target: Target) -> Vec<Control> {
    let is_taken = |action: &Control| controller::control(session.work(), Some(target), *action, "").is_ok();
    [Control::Pause, Control::Resume, Control::Cancel].into_iter().filter(is_taken).collect()
}

/// Whether continuing it would find anything to do.
pub fn has_runnable_work(session: &Session) -> bool {
    controller::has_runnable_work(session.work())
}

/// Retains a request for a later run. A run under way has made its plan, so none may be.
pub fn add(session: &mut Session, prompt: &str) -> Result<Summary, OperationError> {
    let request = NewRequest { prompt: prompt.to_owned(), mode: Mode::Turn, ..NewRequest::default() };
    validate(&request, &Grants::default())?;
    let _lease = session.lease()?;
    let (workspace, NewRequest { prompt, mode, given, .. }) = (session.state().cwd.clone(), request);
    session.change(|_| Ok::<_, OperatorError>(Change::Requested { prompt, workspace, mode, given }))??;
    Ok(session.summary())
}

/// Cancels the requests that were verified, because their work is no longer there. No other act reaches those.
pub fn disown(session: &mut Session, reason: &str) -> Result<(), OperationError> {
    let cancellation = |state: &WorkState| {
        let done = state.requests.iter().filter(|request| request.status == RequestStatus::Done);
        let targets: Vec<_> = done.map(|request| Target::Request(request.id)).collect();
        if targets.is_empty() {
            return Err(());
        }
        Ok(Change::Controlled { targets, action: Control::Cancel, reason: reason.to_owned() })
    };
    Ok(session.change(cancellation).map(drop)?)
}

impl Intervention {
    fn decide(&self, state: &WorkState) -> Result<Change, OperatorError> {
        controller::expect_revision(state, self.revision)?;
        match &self.act {
            Act::Control { action, reason } => controller::control(state, self.target, *action, reason),
            Act::Answer { text } => controller::answer(state, self.target, text),
            Act::Amend { amendments, reason } => controller::amend(state, self.target, amendments, reason),
        }
    }
}
