//! A part of the work, pursued and verified in a child session.

use std::path::PathBuf;

use jeden_contracts::event::Event;
use jeden_contracts::terms::Orders;
use jeden_contracts::transcript::Record;
use jeden_secrets::Redactor;
use jeden_tools::{Approval, ApprovalRequest, HostResult, Registry};
use jeden_verifier::controller::has_runnable_work;

use super::budget::Budget;
use super::{Run, locked};
use crate::{Frontend, NewRequest, Operation};

const DEEPEST: usize = 2;

/// What a child takes over from the run that delegated to it. The grants are the runner's, which both share.
pub struct Parent<'a> {
    pub budget: Budget,
    /// With the parent's jail, sandbox and extensions.
    pub tools: Registry,
    pub redactor: Redactor,
    pub logs: Vec<PathBuf>,
    pub origin: Option<jeden_workspace::Origin>,
    pub invocation: String,
    depth: usize,
    /// False once the operator has paused or cancelled the parent's work.
    pub is_waiting: &'a (dyn Fn() -> bool + Sync),
}

impl Run<'_> {
    pub(super) fn delegate_to_child(&self, task: &str) -> HostResult<String> {
        let depth = 1 + self.parent.as_ref().map_or(0, |parent| parent.depth);
        if depth > DEEPEST {
            return Err("this work has been delegated twice already; do it yourself".into());
        }
        let latest = self.read(|state| state.open_requests().last().map(|open| (open.mode, open.orders.exam)));
        let (mode, exam) = latest.unwrap_or_default();
        // The parent's checks judge the whole, so the child is held only to its own part.
        let orders = Orders { exam: exam.filter(|wanted| !wanted), ..Orders::default() };
        let request = NewRequest { prompt: task.to_owned(), mode, orders };
        request.validate(&self.runner.options.grants)?;

        let own_id = self.session().id().to_owned();
        let mut session = self.runner.engine.sessions().delegate(&own_id, &self.runner.workspace)?;
        let _lease = session.lease()?;
        self.status(format!("delegating to session {}", session.id()));
        let is_waiting = || {
            let is_readable = self.session().refresh().is_ok();
            is_readable && self.read(has_runnable_work) && self.parent.as_ref().is_none_or(|above| (above.is_waiting)())
        };
        let (budget, tools, redactor) = (self.budget.share(), self.tools.clone(), self.redactor.clone());
        let (logs, invocation) = (self.logs.clone(), self.trail.invocation.clone());
        let origin = self.sandbox.policy().origin.clone();
        let parent = Parent { budget, tools, redactor, logs, origin, invocation, depth, is_waiting: &is_waiting };
        let (operation, frontend) = (Operation::from(request), Relay(self.frontend));
        let child = Run::under(Some(parent), self.runner, &mut session, &operation, &frontend, &self.cancel)?;
        let summary = child.perform(operation)?;
        self.note_what_disturbed(&session)?;

        let (id, state) = (summary.session, summary.completion);
        self.record(Record::Delegated { session: id.clone(), usage: summary.usage })?;
        if state.complete {
            return Ok(format!("Session {id} did it, and its work is verified. It says:\n{}", state.text));
        }
        let blocker = state.blocker.unwrap_or_default();
        locked(&self.missing_grants).extend(blocker.missing_grants);
        Err(format!(
            "the work of session {id} was not verified, and it ended {}: {}\nWhatever it changed is still there.",
            state.status, blocker.message
        )
        .into())
    }
}

/// Shows what a child does, but not its state or its answer, which a front end would take for the parent's.
struct Relay<'a>(&'a dyn Frontend);

impl Frontend for Relay<'_> {
    fn event(&self, event: Event) {
        match event {
            Event::Status { .. } | Event::Warning { .. } | Event::ToolCall { .. } | Event::ToolResult { .. } => {
                self.0.event(event)
            }
            _ => {}
        }
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        self.0.approve(request)
    }

    fn ask(&self, question: &str, options: &[String]) -> Option<String> {
        self.0.ask(question, options)
    }
}
