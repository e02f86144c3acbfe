//! A part of the work, pursued and verified in a child session.

use jeden_changes::Recorder;
use jeden_contracts::event::Event;
use jeden_contracts::job::NewRequest;
use jeden_contracts::terms::GivenTerms;
use jeden_contracts::transcript::Record;
use jeden_home::validation::validate;
use jeden_tools::HostResult;

use crate::executor::engineer::ModelExecutor;
use crate::frontend::{Approval, ApprovalRequest, Frontend};
use crate::pursuit;
use crate::run::state::{Parent, Run};

const DEEPEST: usize = 2;

/// The grants are the runner's, which both share.
pub fn delegate(run: &mut Run<'_>, task: &str) -> HostResult<String> {
    let (runner, depth) = (run.kit.runner, 1 + run.parent.as_ref().map_or(0, |parent| parent.depth));
    if depth > DEEPEST {
        return Err("this work has been delegated twice already; do it yourself".into());
    }
    let (mode, exam) = run.state().open_requests().last().map(|open| (open.mode, open.given.exam)).unwrap_or_default();
    // The parent's checks judge the whole, so the child is held only to its own part.
    let given = GivenTerms { exam: exam.filter(|wanted| !wanted), ..GivenTerms::default() };
    let request = NewRequest { prompt: task.to_owned(), mode, given };
    validate(&request, &runner.options().grants)?;

    let mut session = runner.home().sessions().delegate(run.journal.session.id(), runner.workspace())?;
    let _lease = session.lease()?;
    run.kit.reporter.status(format!("delegating to session {}", session.id()));
    let relay = Relay(&run.kit.reporter);
    let kit = run.kit.for_delegate(&session, &relay)?;
    let mut child = Run::new(&kit, &mut session, delegate);
    child.budget = run.budget.share();
    child.recorder.invocation.clone_from(&run.recorder.invocation);
    let mut is_waiting = || run.is_wanted();
    child.parent = Some(Parent { depth, is_waiting: &mut is_waiting });
    let summary = pursuit::perform(child, request.into(), &mut ModelExecutor::default())?;

    Recorder::note_what_disturbed(run.journal.session, &session)?;
    let (id, state) = (summary.session, summary.completion);
    run.journal.record(Record::Delegated { session: id.clone(), usage: summary.usage })?;
    if state.complete {
        return Ok(format!("Session {id} did it, and its work is verified. It says:\n{}", state.text));
    }
    let (cause, missing_grants) = state.blocker.map(|it| (it.message, it.missing_grants)).unwrap_or_default();
    run.inbox.missing_grants.extend(missing_grants);
    let ending = format!("the work of session {id} was not verified, and it ended {}: {cause}", state.status);
    Err(format!("{ending}\nWhatever it changed is still there.").into())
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
