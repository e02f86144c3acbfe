//! The session's side of the executor's tools.

use jeden_contracts::TaskId;
use jeden_tools::{Approval, ApprovalRequest, Artifact, Host, HostResult, MemoryRequest};
use jeden_verifier::controller;

use super::{Run, locked};

impl Host for Run<'_> {
    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        self.wait_for_operator(|| self.frontend.approve(request))
    }

    fn warn_once(&self, warning: &str) {
        if locked(&self.warned).insert(warning.to_owned()) {
            self.warn(warning);
        }
    }

    fn list_tasks(&self) -> HostResult<String> {
        let mut lines: Vec<String> = self.read(|state| {
            state.open_tasks().map(|task| format!("{} ({}): {}", task.id, task.status, task.text)).collect()
        });
        lines.extend(locked(&self.notes).iter().map(|note| format!("note: {note}")));
        Ok(lines.join("\n"))
    }

    fn add_notes(&self, items: &[String]) -> HostResult<String> {
        locked(&self.notes).extend_from_slice(items);
        self.list_tasks()
    }

    fn request_verification(&self, task: Option<&str>) -> HostResult<String> {
        let tasks: Vec<TaskId> = match task.map(str::trim) {
            Some(text) if locked(&self.notes).extract_if(.., |note| note == text).count() > 0 => {
                return self.list_tasks();
            }
            Some(id) => vec![id.parse()?],
            None => self.read(|state| state.open_tasks().map(|task| task.id).collect()),
        };
        for task in tasks {
            self.decide(|state| controller::request_verification(state, task))??;
        }
        Ok("Verification is requested. Nothing is done until your final answer has been checked.".into())
    }

    fn save_artifact(&self, name: &str, content: &[u8]) -> HostResult<String> {
        Ok(self.session().artifacts().save(name, content)?)
    }

    fn read_skill(&self, name: &str, file: Option<&str>) -> HostResult<String> {
        Ok(self.runner.engine.sources(&self.runner.workspace).skills(self.tools.masked()).read(name, file)?)
    }

    fn memory(&self, request: MemoryRequest<'_>) -> HostResult<String> {
        self.use_memory(request)
    }

    fn recall_conversation(&self, session: Option<&str>) -> HostResult<String> {
        self.recall_dialogue(session)
    }

    fn list_artifacts(&self) -> HostResult<Vec<Artifact>> {
        let artifacts = self.session().artifacts().list()?;
        Ok(artifacts.into_iter().map(|stored| Artifact { name: stored.name, bytes: stored.bytes }).collect())
    }

    fn read_artifact(&self, name: &str) -> HostResult<Vec<u8>> {
        Ok(self.session().artifacts().read(name)?)
    }

    fn ask_user(&self, question: &str, options: &[String]) -> HostResult<String> {
        self.wait_for_operator(|| self.put_question(question, options))
    }

    fn delegate(&self, task: &str) -> HostResult<String> {
        self.delegate_to_child(task)
    }
}
