//! The session's side of the executor's tools.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jeden_contracts::TaskId;
use jeden_home::OperationError;
use jeden_tools::{Approval, ApprovalRequest, Artifact, Host, HostResult, MemoryRequest};
use jeden_verifier::controller;

use super::recall;
use crate::frontend::Frontend;
use crate::run::state::Run;

/// The run, lent to one batch of calls. They may run side by side, and take turns with it.
pub struct ToolHost<'r, 'a>(Mutex<&'r mut Run<'a>>);

impl<'r, 'a> ToolHost<'r, 'a> {
    pub fn lend(run: &'r mut Run<'a>) -> Self {
        Self(Mutex::new(run))
    }

    fn run(&self) -> MutexGuard<'_, &'r mut Run<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The operator may well edit files before they answer, and that is no part of the step.
    fn wait_for_operator<T>(&self, wait: impl FnOnce(&mut Run<'a>) -> T) -> T {
        let run = &mut **self.run();
        let answer = wait(run);
        // The step's own look at the workspace meets the same failure, and reports it.
        let _ = run.recorder.note_touches_between_steps(run.journal.session);
        answer
    }
}

impl Host for ToolHost<'_, '_> {
    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        self.wait_for_operator(|run| run.kit.reporter.approve(request))
    }

    /// An answer is stored with the request, so that the review sees it too.
    fn ask_user(&self, question: &str, options: &[String]) -> HostResult<String> {
        self.wait_for_operator(|run| {
            if let Some(answer) = run.kit.reporter.ask(question, options).filter(|answer| !answer.trim().is_empty()) {
                let stored = format!("{answer} (asked: {question})");
                run.journal.decide(|state| controller::answer(state, None, &stored))?.map_err(OperationError::from)?;
                return Ok(format!("The operator answers: {answer}"));
            }
            let choices = if options.is_empty() { String::new() } else { format!(" ({})", options.join(" | ")) };
            run.inbox.questions.push(format!("{question}{choices}"));
            Ok("Nobody is there now. The work stops until the operator has answered or lets it go on.".into())
        })
    }

    fn warn_once(&self, warning: &str) {
        self.run().warn_once(warning);
    }

    fn list_tasks(&self) -> HostResult<String> {
        let run = self.run();
        let tasks = run.state().open_tasks().map(|task| format!("{} ({}): {}", task.id, task.status, task.text));
        let notes = run.inbox.notes.iter().map(|note| format!("note: {note}"));
        Ok(tasks.chain(notes).collect::<Vec<_>>().join("\n"))
    }

    fn add_notes(&self, items: &[String]) -> HostResult<String> {
        self.run().inbox.notes.extend_from_slice(items);
        self.list_tasks()
    }

    fn request_verification(&self, task: Option<&str>) -> HostResult<String> {
        let task = task.map(str::trim);
        let was_a_note = self.run().inbox.notes.extract_if(.., |note| Some(note.as_str()) == task).count() > 0;
        if was_a_note {
            return self.list_tasks();
        }
        let mut run = self.run();
        let tasks: Vec<TaskId> = match task {
            Some(id) => vec![id.parse()?],
            None => run.state().open_tasks().map(|task| task.id).collect(),
        };
        for task in tasks {
            if !run.journal.offer(|state| controller::request_verification(state, task))? {
                return Err(format!("{task} is not an open task").into());
            }
        }
        Ok("Verification is requested. Nothing is done until your final answer has been checked.".into())
    }

    fn save_artifact(&self, name: &str, content: &[u8]) -> HostResult<String> {
        Ok(self.run().journal.session.artifacts().save(name, content)?)
    }

    fn list_artifacts(&self) -> HostResult<Vec<Artifact>> {
        let artifacts = self.run().journal.session.artifacts().list()?;
        Ok(artifacts.into_iter().map(|stored| Artifact { name: stored.name, bytes: stored.bytes }).collect())
    }

    fn read_artifact(&self, name: &str) -> HostResult<Vec<u8>> {
        Ok(self.run().journal.session.artifacts().read(name)?)
    }

    fn read_skill(&self, name: &str, file: Option<&str>) -> HostResult<String> {
        let kit = self.run().kit;
        Ok(kit.runner.home().sources(kit.runner.workspace()).skills(kit.tools.masked()).read(name, file)?)
    }

    fn memory(&self, request: MemoryRequest<'_>) -> HostResult<String> {
        recall::use_memory(self.run().kit.runner, request)
    }

    fn recall_conversation(&self, session: Option<&str>) -> HostResult<String> {
        let run = self.run();
        recall::dialogue(run.kit, run.journal.session.id(), session)
    }

    fn delegate(&self, task: &str) -> HostResult<String> {
        let run = &mut **self.run();
        (run.delegate)(run, task)
    }
}
